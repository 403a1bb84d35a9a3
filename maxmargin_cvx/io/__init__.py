"""Files: data to learn from, the catalogue of problems, and saved models.

A data file goes: bytes → formats/ → Table → cells → encoding and labels → Examples.
"""

"""Files: data to learn from, the catalogue of problems, and saved models.

bytes → formats/ → Table → cells (numbers, categories) → encoding, labels → Examples
"""

"""Rows that stay where Dask keeps them. Only a working set and d-sized sums travel.

Every pass is a pure function of a block and a few hyperplanes. No state lives on a worker, so one
that is lost costs only the time to redo its tasks.
"""

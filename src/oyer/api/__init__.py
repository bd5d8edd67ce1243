"""Oyer from Python: `fit`, `load` and the two estimators."""

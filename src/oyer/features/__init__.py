"""Encoders from clean columns to matrices, and the feature sets made of them."""

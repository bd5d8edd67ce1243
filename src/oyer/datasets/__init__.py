"""Declarations, the catalog of built-in ones, downloads, and raw files as clean tables."""

"""Bytes to a table of raw cells, one file for each format. No cell gets a meaning here."""

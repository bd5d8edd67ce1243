"""Metrics, splits, calibration, decisions and statistics."""

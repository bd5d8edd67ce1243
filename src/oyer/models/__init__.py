"""Fitted models as plain arrays. They answer without the library that trained them, and outlive its versions."""

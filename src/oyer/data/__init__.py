"""Dataset declarations, readers, cleaning, splits and the audit."""

"""Clean columns as matrices. Each module here that defines ENCODER is one, under the module's name."""

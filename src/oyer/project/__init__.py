"""The project folder: its settings, its scaffold, the DVC stages, and migrations."""

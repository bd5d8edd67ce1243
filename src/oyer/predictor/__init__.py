"""The one object that answers."""

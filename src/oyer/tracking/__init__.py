"""The only code that imports MLflow: the store, runs, the registry and the served wrapper."""

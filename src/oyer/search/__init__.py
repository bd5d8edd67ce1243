"""Studies, the time budget, executors and the ensemble."""

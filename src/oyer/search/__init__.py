"""Studies, their schedule, executors, the ensemble and the champion rule."""

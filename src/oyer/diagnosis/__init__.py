"""What a reader of the scores should know: the audit, drift, subgroups, and what drives the answers."""

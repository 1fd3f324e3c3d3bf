"""MLflow, as a view of the journals. Only a helper process loads it."""

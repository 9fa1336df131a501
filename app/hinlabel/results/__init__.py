"""Results: how a run's tables are stored, searched and shown."""

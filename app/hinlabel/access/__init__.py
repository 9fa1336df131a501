"""API keys: how they are stored, and what each one may do."""

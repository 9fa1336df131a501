"""The Python client. It imports only httpx and pydantic; Polars, SciPy and networkx load when they are used."""

"""Spreads one run over the workers of a Dask cluster. Only this package imports Dask."""

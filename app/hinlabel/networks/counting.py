"""Counts what a change did to the rows of a sheet."""

import polars as pl

from hinlabel.networks.schemas import Counts


def count_changes(before: pl.Series, after: pl.Series | None) -> Counts:
    """Compare values row by row, where null means that there is no row."""
    n_were_there = len(before) - before.null_count()
    if after is None:
        return Counts(n_removed=n_were_there, n_ignored=before.null_count())
    n_stayed = int((before.is_not_null() & after.is_not_null()).sum())
    n_unchanged = int((before == after).sum()) if n_stayed else 0
    n_removed = n_were_there - n_stayed
    return Counts(
        n_added=len(after) - after.null_count() - n_stayed,
        n_changed=n_stayed - n_unchanged,
        n_unchanged=n_unchanged,
        n_removed=n_removed,
        n_ignored=after.null_count() - n_removed,
    )

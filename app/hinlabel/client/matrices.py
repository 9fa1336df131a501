"""Relations as SciPy matrices, with the ids of their rows and columns."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from hinlabel.errors import InvalidDataError

if TYPE_CHECKING:
    import polars as pl
    from scipy.sparse import csr_array


class Matrix(NamedTuple):
    weights: "csr_array"
    source_ids: list[str]
    target_ids: list[str]

    @classmethod
    def checked(
        cls, matrix: Any, source_ids: Iterable[Any] | None, target_ids: Iterable[Any] | None, *, is_within_type: bool
    ) -> "Matrix":
        from scipy.sparse import csr_array

        weights = csr_array(matrix, dtype=float, copy=True)
        weights.sum_duplicates()
        if weights.ndim != 2 or not ((weights.data >= 0) & (weights.data < float("inf"))).all():
            raise InvalidDataError("The matrix must have two dimensions, and weights that are finite and not negative.")
        sources = _ids(source_ids, weights.shape[0], "source_ids")
        targets = _ids(sources if is_within_type and target_ids is None else target_ids, weights.shape[1], "target_ids")
        if is_within_type and sources != targets:
            raise InvalidDataError("A matrix within one type must have the same ids for its rows and its columns.")
        return cls(weights, sources, targets)

    @classmethod
    def of_links(
        cls, links: "pl.DataFrame", source_ids: "pl.Series", target_ids: "pl.Series", *, is_within_type: bool
    ) -> "Matrix":
        import polars as pl
        from scipy.sparse import csr_array

        ends = ((links["source"], source_ids), (links["target"], target_ids))
        places = tuple(column.cast(pl.Enum(ids)).to_physical().to_numpy() for column, ids in ends)
        weights = csr_array((links["weight"].to_numpy(), places), shape=(len(source_ids), len(target_ids)))
        return cls(weights + weights.T if is_within_type else weights, source_ids.to_list(), target_ids.to_list())

    def links(self, *, is_within_type: bool) -> "pl.DataFrame":
        """Within a type, each pair comes once, with the larger of its two directions' weights."""
        import polars as pl
        from scipy.sparse import triu

        entries = triu(self.weights.maximum(self.weights.T)) if is_within_type else self.weights.tocoo()
        sources, targets = (pl.Series(ids, dtype=pl.String) for ids in (self.source_ids, self.target_ids))
        return pl.DataFrame({"source": sources[entries.row], "target": targets[entries.col], "weight": entries.data})


def _ids(given: Iterable[Any] | None, n_ids: int, option: str) -> list[str]:
    ids = list(map(str, range(n_ids) if given is None else given))
    if not len(ids) == len(set(ids)) == n_ids:
        raise InvalidDataError(f"{option} must be {n_ids} different ids, to match the matrix.")
    return ids

"""A Matrix Market file as one relation, parsed by SciPy. Ids are the file's own numbers, from 1."""

import io
from dataclasses import asdict

import polars as pl
from scipy.io import mminfo, mmread
from scipy.sparse import coo_array

from hinlabel.errors import InvalidDataError, InvalidRequestError, TooLargeError
from hinlabel.formats.contents import Contents
from hinlabel.formats.graphs.links import check_weights, edge_warnings, turned, undirected
from hinlabel.formats.graphs.options import DEFAULT_TYPE, ImportOptions
from hinlabel.formats.shaping import object_table
from hinlabel.formats.upload import Upload

MAX_UNLINKED = 10_000_000
"""Each row and column is an object, so a size line may exceed what the entries can reach by no more than this."""

_NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)"


def read(upload: Upload, options: ImportOptions) -> Contents:
    if given := [name for name, value in asdict(options).items() if name.endswith("_attribute") and value is not None]:
        raise InvalidRequestError(f"A matrix has no attributes; leave out {', '.join(given)}.")
    with upload.open_text() as file:
        matrix, n_entries = _matrix(file.read().strip().encode() + b"\n")
    source_type, target_type = _types(matrix.shape, options)
    edges = pl.DataFrame({"source": matrix.row + 1, "target": matrix.col + 1, "weight": matrix.data.astype(float)})
    edges = edges.with_row_index("row", offset=1)
    check_weights(edges)
    is_square = source_type == target_type
    edges = turned(edges, (pl.col("source") > pl.col("target")) & is_square, is_directed=True)
    links, n_parallel = undirected(edges, source_type, target_type)
    sizes = dict(zip((source_type, target_type), matrix.shape, strict=True))
    return Contents(
        objects={type: _numbered(size) for type, size in sizes.items()},
        links={options.relation or f"{source_type}-{target_type}": links},
        n_records=n_entries,
        warnings=edge_warnings(is_directed=is_square and (matrix != matrix.T).nnz > 0, n_parallel=n_parallel),
    )


def _matrix(content: bytes) -> tuple[coo_array, int]:
    try:
        n_rows, n_columns, n_entries, layout, field, _ = mminfo(io.BytesIO(content))
        if field == "complex":
            raise ValueError("its entries are complex, and weights are real")
        if not 0 < n_entries <= len(content):
            raise ValueError(f"its size line promises {n_entries} entries")
        if max(n_rows, n_columns) > 2 * n_entries + MAX_UNLINKED:
            raise TooLargeError(
                f"The matrix is {n_rows} by {n_columns} with {n_entries} entries, which leaves over {MAX_UNLINKED:,} "
                "objects unlinked. Send the links as a table."
            )
        _check_entries(content, layout, field)
        return coo_array(mmread(io.BytesIO(content), spmatrix=False)), n_entries
    except (ValueError, OverflowError) as error:
        raise InvalidDataError(f"The file is not a usable Matrix Market file: {str(error).rstrip('.')}.") from None


def _check_entries(content: bytes, layout: str, field: str) -> None:
    """SciPy stops at the first character that it does not expect, and would read 1,5 as 1."""
    value = {"pattern": [], "real": [_NUMBER], "double": [_NUMBER]}.get(field, [r"[+-]?\d+"])
    entry = r"[ \t]+".join([r"\d+"] * (2 if layout == "coordinate" else 0) + value)
    lines = pl.Series("line", [content.decode()]).str.split("\n").explode().to_frame().with_row_index(offset=1)
    entries = lines.filter(~pl.col("line").str.contains(r"^[ \t]*(?:%|$)")).slice(1)
    for number, line in entries.filter(~pl.col("line").str.contains(rf"(?i-u)^[ \t]*{entry}[ \t]*$")).head(1).rows():
        raise ValueError(f"line {number}, {line[:50]!r}, is no entry of a {layout} {field} matrix")


def _types(shape: tuple[int, int], options: ImportOptions) -> tuple[str, str]:
    if shape[0] == shape[1]:
        source_type = options.source_type or options.target_type or DEFAULT_TYPE
        return source_type, options.target_type or source_type
    source_type, target_type = options.source_type or "row", options.target_type or "column"
    if source_type == target_type:
        raise InvalidRequestError(
            f"The matrix is {shape[0]} by {shape[1]}, so source_type and target_type must differ."
        )
    return source_type, target_type


def _numbered(size: int) -> pl.DataFrame:
    return object_table(pl.select(row=pl.int_range(1, size + 1)).with_columns(id="row"))

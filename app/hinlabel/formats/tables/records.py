"""JSON arrays and JSON Lines. Values are taken exactly as they are, and each must have its field's type."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import polars as pl

from hinlabel.errors import InvalidDataError, TooLargeError
from hinlabel.formats.tables.batch import Batch, cell_error, place
from hinlabel.formats.tables.columns import Fields, Header, listed, shown
from hinlabel.formats.upload import Upload

MAX_JSON_CHARS = 512 * 2**20
"""An array is parsed whole, into about ten times its size."""
BLOCK_CHARS = 16 * 2**20


@dataclass(frozen=True)
class _Kind:
    """The JSON values that a field takes, and how they become a column."""

    types: tuple[type, ...]
    dtype: pl.DataType
    convert: Callable[[Any], Any]
    wanted: str

    def column(self, name: str, values: Sequence[Any]) -> pl.Series:
        types = set(map(type, values)) - {type(None)}
        if not types <= set(self.types):
            raise TypeError
        if not types <= {self.convert}:
            values = [None if value is None else self.convert(value) for value in values]
        return pl.Series(name, values, dtype=self.dtype)


def _floats(values: list[Any]) -> list[float]:
    if not set(map(type, values)) <= {int, float}:
        raise TypeError
    return list(map(float, values))


def _object_text(value: dict[str, Any]) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


_TEXT = _Kind((str, int), pl.String(), str, "valid text or an integer")
_NUMBER = _Kind((int, float), pl.Float64(), float, "a finite JSON number, without quotes")
_KINDS = {
    "weight": _NUMBER,
    "vector": _Kind((list,), pl.List(pl.Float64()), _floats, "an array of finite numbers"),
    "attributes": _Kind((dict,), pl.String(), _object_text, "a JSON object, without NaN or Infinity"),
}
_BAD_VALUE = (TypeError, ValueError, OverflowError, RecursionError)


def read_json(upload: Upload, fields: Fields) -> Iterator[Batch]:
    with upload.open_text() as text:
        blocks = []
        while block := text.read(BLOCK_CHARS):
            blocks.append(block)
            if sum(map(len, blocks)) > MAX_JSON_CHARS:
                raise TooLargeError(f"The JSON is over {MAX_JSON_CHARS // 2**20} MiB. Send CSV, Parquet or JSON Lines.")
    try:
        rows = json.loads("".join(blocks))
    except (ValueError, RecursionError) as error:
        raise InvalidDataError(f"The body is not valid JSON: {error}. Send an array of rows.") from None
    yield batch_of_rows(rows, fields)


def batch_of_rows(rows: Any, fields: Fields) -> Batch:
    """Rows that use the fields' own names, and no others."""
    if not isinstance(rows, list):
        example = json.dumps([dict.fromkeys(fields.required, "...")])
        raise InvalidDataError(f"The rows must be a JSON array, such as {example}.")
    records = _Records(rows)
    names, known = records.names(), (*fields.required, *fields.optional, *fields.ignored)
    for name in names:
        if name not in known:
            where = records.place(next(index for index, row in enumerate(rows) if name in row))
            raise InvalidDataError(f"In {where}, the field {shown(name)} is unknown. The fields are {listed(known)}.")
    for field in fields.required:
        index = next((index for index, row in enumerate(rows) if field not in row), None)
        if index is not None:
            raise InvalidDataError(f"In {records.place(index)}, the field {field!r} is missing. Add it.")
    return records.batch({field: field for field in (*fields.required, *fields.optional)}, fields, names)


def read_ndjson(upload: Upload, fields: Fields) -> Iterator[Batch]:
    """As in any file, the names may be spelled in other ways, and there may be more of them."""
    first_row, first_line = 1, 1
    names: list[str] = []
    with upload.open_text() as text:
        while block := text.read(BLOCK_CHARS) + (rest := text.readline(BLOCK_CHARS)):
            if len(rest) == BLOCK_CHARS:
                raise TooLargeError(f"A line is longer than {BLOCK_CHARS:,} characters. Put each row on its own line.")
            lines = {number: line for number, line in enumerate(block.split("\n"), first_line) if line.strip()}
            if lines:
                records = _Records([_parse_line(*line) for line in lines.items()], first_row, list(lines))
                names = list(dict.fromkeys([*names, *records.names()]))
                columns = {field: names[index] for field, index in Header(names, fields).places().items()}
                yield records.batch(columns, fields, names)
            first_row, first_line = first_row + len(lines), first_line + block.count("\n")
    if first_row == 1:
        raise InvalidDataError("The file is empty. Check the export that made it.")


def _parse_line(number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise InvalidDataError(f"Line {number} is not valid JSON ({reason}). Put one whole row on each line.") from None


def attribute_texts(batch: Batch, column: pl.Series) -> pl.Series:
    """Check a column whose cells are JSON objects as text."""
    return _parsed_cells(batch, column, _KINDS["attributes"])


def vector_lists(batch: Batch, column: pl.Series) -> pl.Series:
    """Read a column whose cells are JSON arrays as text."""
    return _parsed_cells(batch, column, _KINDS["vector"])


def _parsed_cells(batch: Batch, column: pl.Series, kind: _Kind) -> pl.Series:
    values = []
    for index, cell in enumerate(column):
        try:
            values.append(json.loads(cell) if cell else None)
        except _BAD_VALUE:
            raise batch.error(index, column.name, cell, f"is not {kind.wanted}. Correct it.") from None
    return _column(column.name, values, kind, batch.place)


def _column(name: str, values: Sequence[Any], kind: _Kind, place_of: Callable[[int], str]) -> pl.Series:
    """Convert all at once; if that fails, halve the values until the first bad one is left."""
    try:
        return kind.column(name, values)
    except _BAD_VALUE:
        start, stop = 0, len(values)
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            kind.column(name, values[start:middle])
            start = middle
        except _BAD_VALUE:
            stop = middle
    raise cell_error(place_of(start), name, values[start], f"is not {kind.wanted}. Correct it.")


@dataclass(frozen=True)
class _Records:
    rows: Sequence[Any]
    first_row: int = 1
    lines: Sequence[int] | None = None

    def place(self, index: int) -> str:
        return place(self.first_row + index, None if self.lines is None else self.lines[index])

    def names(self) -> list[str]:
        if not set(map(type, self.rows)) <= {dict}:
            index = next(index for index, row in enumerate(self.rows) if type(row) is not dict)
            raise InvalidDataError(
                f"In {self.place(index)}, {shown(self.rows[index])} is not a JSON object. Give each value a field name."
            )
        names = list(dict.fromkeys(chain.from_iterable(self.rows)))
        _column("names", names, _TEXT, lambda _: "the file")
        return names

    def batch(self, columns: Mapping[str, str], fields: Fields, names: Sequence[str]) -> Batch:
        kinds = {name: _KINDS.get(field, _TEXT) for field, name in columns.items()}
        if fields.has_attributes:
            kinds |= {name: _NUMBER for name in names if name not in kinds and fields.is_vector_column(name)}
        cells = {
            name: _column(name, [row.get(name) for row in self.rows], kind, self.place) for name, kind in kinds.items()
        }
        if fields.has_attributes and not set(names) <= set(kinds):
            name = columns.get("attributes", "attributes")
            merged = [self._attributes(row, name, kinds) for row in self.rows]
            cells[name], columns = (
                _column(name, merged, _KINDS["attributes"], self.place),
                {**columns, "attributes": name},
            )
        lines = None if self.lines is None else pl.Series(self.lines)
        return Batch(pl.DataFrame(cells), columns, names, self.first_row, lines)

    @staticmethod
    def _attributes(row: dict[str, Any], name: str, read: Mapping[str, _Kind]) -> dict[str, Any] | None:
        others = {key: value for key, value in row.items() if key not in read and value is not None}
        return {**(row.get(name) or {}), **others} if others else row.get(name)

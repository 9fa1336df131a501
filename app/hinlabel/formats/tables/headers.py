"""Where the header is in a file that does not say: below a title, in the first row, or nowhere.

A row that names the fields is the header. Failing that, the first row is weighed against those below it, and the
file is refused if that does not settle it: a guess would lose a row or invent one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise, zip_longest

from hinlabel.errors import InvalidDataError
from hinlabel.formats.tables.columns import Fields, Header, listed, plain_name

MAX_TITLE_ROWS = 30
_MIN_CONTRASTING_ROWS = 3
_N_COMPARED_CELLS = 50
_HEADER_WORDS = re.compile(
    "(id|key|name|title|code|number|no|index|doi|node|vertex|object|entity|item|col|column|field|var|source|target|"
    "src|dst|dest|destination|origin|from|to|start|end|head|tail|left|right|parent|child|citing|cited|sender|"
    "receiver|recipient|follower|followee|paper|article|document|doc|publication|author|venue|conference|journal|"
    "term|keyword|word|user|person|product|movie|actor|label|class|category|type|group|area|topic|subject|genre|"
    "community|cluster|department|research|true|known|full|weight|count|value|score|strength|rating)s?"
)
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?")
_COMMENT = re.compile(r"[#%]+(\s|$)|%%")


class UnclearHeaderError(InvalidDataError):
    """The first row could be column names or data."""


@dataclass(frozen=True)
class Row:
    """A row near the top of a file, with at least one cell filled."""

    line: int
    last_line: int
    cells: Sequence[str]
    is_comment: bool = False

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))


class _Sign(Enum):
    DATA = auto()
    ALIKE = auto()
    """Written like the cells below, as ``KDD`` above ``SIGIR``; but so is a column name in capitals."""
    NAME = auto()
    """Words that name columns."""
    CONTRAST = auto()
    """A word above a column of numbers or codes."""
    NONE = auto()


def naming_row(rows: Sequence[Row], fields: Fields) -> Row | None:
    """The first row that has every required field by name."""
    top = rows[:MAX_TITLE_ROWS]
    for row, below in zip_longest(top, top[1:]):
        if _names_fields(row, fields, is_first=row is top[0]):
            # The title "Papers" names the one field that a table of papers needs.
            is_title = row.n_filled == 1 and below and below.n_filled > 1 and _names_fields(below, fields)
            return below if is_title else row
    return None


def _names_fields(row: Row, fields: Fields, *, is_first: bool = False) -> bool:
    places = Header(row.cells, fields).spelled_out()
    if places is None:
        return False
    if row.is_comment:  # It may mention the types in passing.
        return all(place in places or plain_name(cell) in ("", "weight") for place, cell in enumerate(row.cells))
    # One word among others is as likely a value, as in the row "p1,paper".
    return is_first or len(places) > 1 or not any(row.cells[: places[0]]) or plain_name(row.cells[places[0]]) == "id"


def find_header(rows: Sequence[Row], fields: Fields, *, stated: bool | None, is_edge_list: bool) -> Row | None:
    """The header, or None if the data starts at once. Only titles and comments lie above it."""
    if stated is False:
        return None
    plain = without_comments(rows)
    header = naming_row(rows, fields)
    if header is not None:
        if stated is None:
            _refuse_data_above(header, plain)
        return header
    below_title = _without_title(plain)
    if not below_title or stated:
        return next(iter(below_title), None)
    first, *others = below_title
    verdict = _is_header(first, others, fields, is_edge_list=is_edge_list)
    if verdict is None:
        raise UnclearHeaderError(
            f"Line {first.line} ({listed(first.cells)}) could be a header or data. Pass `header=true` or "
            f"`header=false`, or start the file with the header {','.join(fields.required)}."
        )
    if not verdict and first is not plain[0] and first.line > plain[0].last_line + 1 and not fields.is_links:
        raise UnclearHeaderError(
            f"Line {plain[0].line} ({listed(plain[0].cells)}) could be a title or data. "
            "Remove it, or pass `header=false` to keep it."
        )
    return first if verdict else None


def without_comments(rows: Sequence[Row]) -> list[Row]:
    """Drop comment lines. Where the format has none, ``# text`` still counts as one at the top of the file."""
    kept = [row for row in rows if not row.is_comment]
    return kept[next((i for i, row in enumerate(kept) if not _COMMENT.match(row.cells[0])), len(kept)) :]


def _without_title(rows: list[Row]) -> list[Row]:
    return rows[next((i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if row.n_filled > 1), 0) :]


def _refuse_data_above(header: Row, rows: Sequence[Row]) -> None:
    """Whatever an empty line sets apart is a title, and so is a lone cell above a wider header."""
    below = [row.line for row in rows if row.line > header.line]
    is_double_spaced = len(below) > 1 and all(upper + 1 < lower for upper, lower in pairwise(below))
    line = header.line
    for row in reversed([row for row in rows if row.line < header.line]):
        if row.last_line + 1 < line and not is_double_spaced:
            return
        if row.n_filled >= min(header.n_filled, 2):
            raise UnclearHeaderError(
                f"Line {header.line} looks like the header, but line {row.line} above it ({listed(row.cells)}) could "
                "be data. Pass `header=true` to skip the lines above the header, or `header=false` if all are data."
            )
        line = row.line


def _is_header(first: Row, others: Sequence[Row], fields: Fields, *, is_edge_list: bool) -> bool | None:
    """None if the signs are missing or at odds."""
    signs = _signs(first, others, fields)
    if list(first.cells[:2]) == ["0", "1"] and others and not any(_NUMBER.fullmatch(row.cells[0]) for row in others):
        return None  # pandas numbers the columns that have no name.
    if _Sign.DATA in signs:
        return None if signs[0] is _Sign.NAME else False
    names = [plain_name(cell) for cell in first.cells]
    if names[0] in fields.own_names or {"weight", *fields.own_names}.intersection(names[2:]):
        return True
    if _Sign.ALIKE in signs:
        return None if _Sign.CONTRAST in signs or signs[0] is _Sign.NAME else False
    if set(signs) == {_Sign.NONE}:
        # A lone row is sent for its data, and edge lists have no header by custom.
        return False if not others or (is_edge_list and not _has_digit(names[0])) else None
    return True if _Sign.NONE not in signs and signs != [_Sign.CONTRAST] else None


def _signs(first: Row, others: Sequence[Row], fields: Fields) -> list[_Sign]:
    places = [place for place, cell in enumerate(first.cells) if cell][:2]
    columns = [[row.cells[place] for row in others if place < len(row.cells) and row.cells[place]] for place in places]
    seen = {_without_digits(cell) for column in columns for cell in column}
    return [_sign(first.cells[place], column, seen, fields) for place, column in zip(places, columns, strict=True)]


def _sign(cell: str, below: Sequence[str], seen: set[str], fields: Fields) -> _Sign:
    if _NUMBER.fullmatch(cell) or _without_digits(cell) in seen:
        return _Sign.DATA
    pattern, *patterns = map(_pattern, [cell, *below[:_N_COMPARED_CELLS]])
    is_alike = 2 * patterns.count(pattern) > len(patterns)
    is_name = _is_name(cell, fields)
    if _has_digit(cell):
        if not below or re.search("[/:@]", cell) or (is_alike and not is_name):
            return _Sign.DATA
        return _Sign.NAME if (is_name or re.fullmatch(r"[VX]\d", cell)) and not is_alike else _Sign.NONE
    if is_name:
        return _Sign.NAME
    # Column names look like one word, or end in one such as "name"; "Ang Li" above "Bo Xu" does neither.
    if is_alike and pattern not in ("a", "Aa") and not _is_name(re.split(r"[ _]", cell)[-1], fields):
        return _Sign.ALIKE
    return _Sign.CONTRAST if len(below) >= _MIN_CONTRASTING_ROWS and all(map(_has_digit, below)) else _Sign.NONE


def _is_name(cell: str, fields: Fields) -> bool:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold())
    if len(words) > 1 and words[-1] in ("a", "b"):
        words.pop()
    known = [word in fields.own_names or _HEADER_WORDS.fullmatch(word) for word in words]
    return bool(words) and (all(known) or plain_name(cell) in fields.own_names or words[-1] == "id")


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


def _without_digits(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _pattern(cell: str) -> str:
    """``Ang Li`` is ``Aa Aa``, ``KDD`` is ``AA``, ``p17`` is ``a0``, and a lone letter is ``x``."""
    if len(cell) == 1 and cell.isalpha():
        return "x"
    letters = "".join("A" if char.isupper() else "a" if char.isalpha() else char for char in cell[:40])
    return re.sub("AA+", "AA", re.sub("a+", "a", _without_digits(letters)))

"""Where the header is in a file that does not say: below a title, in the first row, or nowhere.

A row that names the fields is the header. Failing that, the first row is weighed against those below it, and the
file is refused if that does not settle it: a guess would lose a row or invent one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from hinlabel.errors import InvalidDataError
from hinlabel.formats.tables.columns import Fields, Header, listed, plain_name

MAX_TITLE_ROWS = 30
_MIN_CONTRASTING_ROWS = 3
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
    NAME = auto()
    """Words that name columns."""
    CONTRAST = auto()
    """A word above a column of numbers or codes."""
    NONE = auto()


def naming_row(rows: Sequence[Row], fields: Fields) -> Row | None:
    """The first row that has every required field by name."""
    for row in rows[:MAX_TITLE_ROWS]:
        places = Header(row.cells, fields).spelled_out()
        # A comment may mention the types in passing.
        if places and (not row.is_comment or max(places) < len(places) >= row.n_filled - 1):
            return row
    return None


def find_header(rows: Sequence[Row], fields: Fields, *, stated: bool | None, is_edge_list: bool) -> Row | None:
    """The header, or None if the data starts at once. Only titles and comments lie above it."""
    if stated is False:
        return None
    plain = without_comments(rows)
    header = naming_row(rows, fields)
    if header is not None:
        if stated is None:
            _refuse_data_above(header, [row for row in plain if row.line < header.line])
        return header
    below_title = _without_title(plain)
    if not below_title or stated:
        return next(iter(below_title), None)
    first, *others = below_title
    verdict = _is_header(first, others, fields)
    if verdict is None and not (is_edge_list and _has_no_signs(first, others, fields)):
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


def _refuse_data_above(header: Row, above: Sequence[Row]) -> None:
    """Whatever an empty line sets apart is a title, and so is a lone cell above a wider header."""
    line = header.line
    for row in reversed(above):
        if row.last_line + 1 < line:
            return
        if row.n_filled >= min(header.n_filled, 2):
            raise UnclearHeaderError(
                f"Line {header.line} looks like the header, but line {row.line} above it ({listed(row.cells)}) could "
                "be data. Pass `header=true` to skip the lines above the header, or `header=false` if all are data."
            )
        line = row.line


def _is_header(first: Row, others: Sequence[Row], fields: Fields) -> bool | None:
    """None if the signs are missing or at odds."""
    signs = _signs(first, others, fields)
    if list(first.cells[:2]) == ["0", "1"] and others and not any(_NUMBER.fullmatch(row.cells[0]) for row in others):
        return None  # pandas numbers the columns that have no name.
    if _Sign.DATA in signs:
        return None if signs[0] is _Sign.NAME else False
    own_names = {plain_name(name) for spelling in fields.spellings for name in spelling}
    names = [plain_name(cell) for cell in first.cells]
    if names[0] in own_names or "weight" in names[2:] or (_Sign.NONE not in signs and signs != [_Sign.CONTRAST]):
        return True
    return False if not others and _Sign.NAME not in signs else None


def _has_no_signs(first: Row, others: Sequence[Row], fields: Fields) -> bool:
    return set(_signs(first, others, fields)) == {_Sign.NONE}


def _signs(first: Row, others: Sequence[Row], fields: Fields) -> list[_Sign]:
    places = [place for place, cell in enumerate(first.cells) if cell][:2]
    columns = [[row.cells[place] for row in others if place < len(row.cells) and row.cells[place]] for place in places]
    seen = {_without_digits(cell) for column in columns for cell in column}
    return [_sign(first.cells[place], column, seen, fields) for place, column in zip(places, columns, strict=True)]


def _sign(cell: str, below: Sequence[str], seen: set[str], fields: Fields) -> _Sign:
    if _NUMBER.fullmatch(cell) or _without_digits(cell) in seen:
        return _Sign.DATA
    is_alike = _pattern(cell) in map(_pattern, below)
    if _has_digit(cell):
        if not (below and (_is_name(cell, fields) or re.fullmatch(r"[VX]\d", cell))):
            return _Sign.DATA
        return _Sign.NONE if is_alike else _Sign.NAME
    if _is_name(cell, fields):
        return _Sign.NAME
    # Column names look like one word, or end in one such as "name"; "Ang Li" above "Bo Xu" does neither.
    if is_alike and _pattern(cell) not in ("aa", "Aaa") and not _is_name(re.split(r"[ _]", cell)[-1], fields):
        return _Sign.DATA
    return _Sign.CONTRAST if len(below) >= _MIN_CONTRASTING_ROWS and all(map(_has_digit, below)) else _Sign.NONE


def _is_name(cell: str, fields: Fields) -> bool:
    own_names = {plain_name(name) for spelling in fields.spellings for name in spelling}
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold())
    if len(words) > 1 and words[-1] in ("a", "b"):
        words.pop()
    known = [word in own_names or _HEADER_WORDS.fullmatch(word) for word in words]
    return bool(words) and (all(known) or plain_name(cell) in own_names or words[-1] == "id")


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


def _without_digits(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _pattern(cell: str) -> str:
    """``Ang Li`` is ``Aaa Aa``, ``KDD`` is ``AA`` and ``p17`` is ``a0``."""
    letters = "".join("A" if char.isupper() else "a" if char.isalpha() else char for char in cell[:40])
    return re.sub(r"(a|A)\1+", r"\1\1", _without_digits(letters))

"""Works out a file's import format. The client uses this, so it needs the standard library alone."""

import gzip
import re
import zlib
from pathlib import Path
from typing import Literal

ImportFormat = Literal[
    "bibtex", "ris", "scopus", "wos", "openalex", "dblp", "graphml", "gml", "node-link", "matrix-market"
]

_N_HEAD_BYTES = 65_536

_SIGNATURES: list[tuple[ImportFormat, bytes]] = [
    ("matrix-market", rb"(?i)\A\s*%%MatrixMarket"),
    ("graphml", rb"(?s)\A\s*<.*(?<=<)(\w+:)?graphml[\s>]"),
    ("dblp", rb"(?s)\A\s*<.*(?<=<)(!DOCTYPE dblp|dblp(person)?[\s>])"),
    ("openalex", rb'(?s)\A\s*[\[{](?=.*openalex\.org\\?/W\d).*"(authorships|publication_year|referenced_works)"\s*:'),
    ("wos", rb"(?m)^PT [A-Z] *\n+[A-Z][A-Z0-9] "),
    ("ris", rb"(?m)^TY {1,2}- +\w+ *$"),
    ("bibtex", rb'(?m)^[ \t]*@\w+[ \t]*[{(]\s*([^,={}\n]*,\s*)?[\w-]+\s*=\s*[{"\w]'),
    ("gml", rb"(?m)^[ \t]*graph\s*\[\s*[A-Za-z#]"),
]
_SUFFIXES: dict[str, ImportFormat] = {
    ".bib": "bibtex",
    ".bibtex": "bibtex",
    ".ris": "ris",
    ".ciw": "wos",
    ".graphml": "graphml",
    ".gml": "gml",
    ".mtx": "matrix-market",
}


def detect_format(path: str | Path) -> ImportFormat | None:
    """The format of a bibliography or graph, or None for a plain table or anything unknown.

    The first 64 KiB decide, read through gzip; where they do not, the name's suffix does.
    """
    path = Path(path)
    head = _head(path)
    for format, signature in _SIGNATURES:
        if re.search(signature, head):
            return format
    if _is_node_link(head):
        return "node-link"
    return _csv_export(head) or _SUFFIXES.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _is_node_link(head: bytes) -> bool:
    """Whether the file starts an object with a list of nodes or links at its top level."""
    depth = 0
    for token in re.finditer(rb'("(?:nodes|links|edges)"(?=\s*:\s*\[))|"(?:[^"\\]|\\.)*"|\S', head):
        depth += {b"{": 1, b"}": -1}.get(token[0], 0)
        if depth < 1 or (depth == 1 and token[1]):
            return depth == 1
    return False


def _csv_export(head: bytes) -> ImportFormat | None:
    for line in head.lower().splitlines()[:20]:
        columns = {cell.strip(b'" ') for cell in re.split(rb"[,;\t|]", line)}
        if b"title" in columns and columns & {b"eid", b"source title", b"author(s) id"}:
            return "scopus"
        if any(
            re.match(rb"authorships[. ]|primary.location.(source|display)|host.venue.", column) for column in columns
        ):
            return "openalex"
    return None


def _head(path: Path) -> bytes:
    """The first bytes, with plain line ends and without a byte-order mark or UTF-16's zeros."""
    with path.open("rb") as file:
        try:
            head = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(_N_HEAD_BYTES)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return b""
    return head.replace(b"\0", b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n").lstrip(b"\xef\xbb\xbf\xff\xfe")

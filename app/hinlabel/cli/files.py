"""Works out what each file on a command line holds."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hinlabel.errors import HinlabelError, InvalidDataError
from hinlabel.exchange.archive import is_archive
from hinlabel.formats.detection import detect_format
from hinlabel.formats.media import TEXT, media_type_of
from hinlabel.formats.tables import link_columns
from hinlabel.formats.upload import Upload

# Header words that say which end a column is, or what it holds, but not of which type.
_END_WORDS = re.compile(
    r"(source|target|from|to|src|dst|dest|head|tail|start|end|left|right|citing|cited|node|vertex|id|col|column|[a-z])?"
    r"[\W_]*(node)?[\W_\d]*"
)
_PLAIN_STEMS = ("edge-list", "link-list")
_ID_SUFFIX = re.compile(r"([\W_]*\d+|[\W_]+(id|key|name))$")
_ROLE_PREFIX = re.compile(r"^(source|target|from|to|citing|cited)[\W_]+")


@dataclass(frozen=True)
class LinkFile:
    upload: Upload
    relation: str
    source_type: str
    target_type: str


@dataclass(frozen=True)
class WholeFile:
    """A bibliography, a graph or an archive."""

    upload: Upload
    query: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """The values of ``options.network_files``."""

    files: Sequence[tuple[str | None, Path]]
    labels: Sequence[tuple[str, Path]]
    objects: Sequence[tuple[str, Path]]
    type_attribute: str | None
    label_attribute: str | None
    vector_columns: str | None
    charset: str | None
    header: bool | None

    def upload(self, path: Path) -> Upload:
        return Upload(path, media_type_of(path.name) or TEXT, self.charset, self.header)

    def identify(self) -> Iterator[LinkFile | WholeFile]:
        for relation, path in self.files:
            with naming(path):
                yield self._identify(relation, path)

    def _identify(self, relation: str | None, path: Path) -> LinkFile | WholeFile:
        upload = self.upload(path)
        format = "archive" if is_archive(path) else detect_format(path)
        if format is None:
            return self._link_file(upload, relation)
        query = {"format": format, "charset": self.charset}
        if format in ("graphml", "gml", "node-link"):
            query |= {"type_attribute": self.type_attribute, "label_attribute": self.label_attribute}
        if relation is None and format == "matrix-market" and _types_in(_stem(path)):
            relation = _stem(path)
        if relation is not None:
            query |= {
                "relation": relation,
                **dict(zip(("source_type", "target_type"), _types_in(relation) or (), strict=False)),
            }
        return WholeFile(upload, query)

    def _link_file(self, upload: Upload, relation: str | None) -> LinkFile:
        """Types come from the name before "=", else the header, else the file's name, else the one labelled type."""
        stem = _stem(upload.path)
        labelled = list(dict.fromkeys(name for name, _ in self.labels))
        in_name = _types_in(stem) or _types_in(stem.replace("_", "-"), among=labelled)
        types = _types_in(relation or "") or _types_of_header(link_columns(upload) or [], in_name, labelled)
        if len(labelled) == 1 and stem.lower() in _PLAIN_STEMS:
            in_name = None
        types = types or in_name or (tuple(labelled * 2) if len(labelled) == 1 else None)
        if types is None:
            raise InvalidDataError(
                "Neither the header nor the name says which types these links join. "
                f"Name the file <type>-<type>.csv, or write paper-author={upload.path}."
            )
        usual = "-".join(types)
        return LinkFile(upload, relation or (stem if stem.startswith(f"{usual}-") else usual), *types)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any error about it."""
    try:
        yield
    except HinlabelError as error:
        raise type(error)(f"{path}: {error}") from error


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _types_in(name: str, *, among: Sequence[str] | None = None) -> tuple[str, ...] | None:
    """The two types of ``<type>-<type>``. With ``among``, one of them must be there."""
    parts = name.split("-")
    is_pair = len(parts) == 2 and all(part[:1].isalpha() for part in parts)
    return tuple(parts) if is_pair and (among is None or set(parts) & set(among)) else None


def _types_of_header(header: list[str], in_name: tuple[str, ...] | None, labelled: list[str]) -> tuple[str, ...] | None:
    """Read "Paper ID" or "cited_papers" as paper, in the spelling that the file's name or a label option has."""
    words = [name.strip().lower() for name in header]
    if len(words) < 2 or {"source", "target"} <= set(words):
        return None
    stems = [_ID_SUFFIX.sub("", _ROLE_PREFIX.sub("", word)) for word in words if word not in ("weight", "count")]
    spellings = {name.lower() + end: name for name in [*(in_name or ()), *labelled] for end in ("", "s", "id", "ids")}
    types = [spellings.get(stem, stem) for stem in stems]
    if in_name and (set(in_name) & set(types) or (set(in_name) & set(labelled) and not set(types) & set(labelled))):
        return in_name
    if len(types) < 2 or any(name not in labelled and _END_WORDS.fullmatch(name) for name in types[:2]):
        return None
    return tuple(types[:2])

"""The sheets that make up a network. Their names and columns are part of the storage format."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hinlabel.limits import DEFAULT_LIMITS, Limits
from hinlabel.networks.catalog import Catalog
from hinlabel.sheets import Sheet, Sheets

if TYPE_CHECKING:
    from hinlabel_core.team import Team


@dataclass(frozen=True)
class NetworkData:
    """One version of a network, stored or in memory. A write changes both parts together."""

    catalog: Catalog = field(default_factory=Catalog)
    sheets: Sheets = field(default_factory=Sheets)
    limits: Limits = DEFAULT_LIMITS
    matrices: dict[Hashable, Any] = field(default_factory=dict)
    """The relations that were last loaded. A worker hands them on from run to run."""
    team: "Team | None" = None
    """The processes that share a run on this version. Each loads only its own part."""


def _sheet(name: str, key: pl.DataType, value: pl.DataType, segment_rows: int) -> Sheet:
    return Sheet(name, pl.Schema({"key": key, "value": value}), segment_rows)


def keys_sheet(type_name: str) -> Sheet:
    """From an object's id to its key, the integer that stands for it in every other sheet."""
    return _sheet(f"keys/{type_name}", pl.String(), pl.UInt32(), 4096)


def ids_sheet(type_name: str) -> Sheet:
    return _sheet(f"ids/{type_name}", pl.UInt32(), pl.String(), 4096)


def labels_sheet(type_name: str) -> Sheet:
    return _sheet(f"labels/{type_name}", pl.UInt32(), pl.String(), 4096)


def detail_sheets(type_name: str) -> dict[str, Sheet]:
    """What an object may have besides its id, by field. Attributes are the text of a JSON object."""
    return {
        "name": _sheet(f"names/{type_name}", pl.UInt32(), pl.String(), 4096),
        "attributes": _sheet(f"attributes/{type_name}", pl.UInt32(), pl.String(), 2048),
        "vector": _sheet(f"vectors/{type_name}", pl.UInt32(), pl.List(pl.Float64()), 512),
    }


def links_sheet(relation: str) -> Sheet:
    """From a link's key to its weight. In key order, the links are the rows of a sparse matrix."""
    return _sheet(f"links/{relation}", pl.UInt64(), pl.Float64(), 16384)


def link_keys(sources: NDArray[np.uint32], targets: NDArray[np.uint32], *, is_within_type: bool) -> NDArray[np.uint64]:
    """Pack the source's key above the target's. Within a type, the lower key is the source."""
    if is_within_type:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    halves = np.empty((len(sources), 2), dtype="<u4")
    halves[:, 1], halves[:, 0] = sources, targets
    return halves.view("<u8").ravel()


def link_ends(keys: pl.Series) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Unpack link keys into the keys of their sources and of their targets."""
    halves = keys.to_numpy().view("<u4").reshape(-1, 2)
    return halves[:, 1], halves[:, 0]


def link_key_of(source: int) -> int:
    """The least key that a link from this source can have."""
    return source << 32


def source_key_of(link_key: int) -> int:
    return link_key >> 32

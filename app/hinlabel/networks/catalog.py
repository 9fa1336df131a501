"""The small description of one version of a network: its types and relations, with their counts."""

import re
from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel, Field

from hinlabel.errors import (
    ConflictError,
    InvalidRequestError,
    RelationNotFoundError,
    TypeNotFoundError,
    require_names,
)
from hinlabel.validation import NAME_PATTERN, NAME_RULE

MAX_TYPES = 200
MAX_RELATIONS = 1_000


class TypeEntry(BaseModel):
    n_objects: int = 0
    n_keys: int = 0
    """Objects get the keys 0, 1, ... as they arrive. A deleted object's key is never used again."""
    n_dimensions: int | None = None
    class_counts: dict[str, int] = Field(default_factory=dict)


class RelationEntry(BaseModel):
    source_type: str
    target_type: str
    n_links: int = 0


class Catalog(BaseModel):
    types: dict[str, TypeEntry] = Field(default_factory=dict)
    relations: dict[str, RelationEntry] = Field(default_factory=dict)

    @property
    def classes(self) -> list[str]:
        return self.classes_of(self.types)

    def classes_of(self, types: Iterable[str]) -> list[str]:
        """The classes that some object of these types is known to have. A run numbers them in this order."""
        return sorted({name for type_name in types for name in self.types[type_name].class_counts})

    def type_entry(self, name: str) -> TypeEntry:
        require_names([name], self.types, "type", TypeNotFoundError)
        return self.types[name]

    def relation_entry(self, name: str) -> RelationEntry:
        require_names([name], self.relations, "relation", RelationNotFoundError)
        return self.relations[name]

    def add_type(self, name: str) -> TypeEntry:
        """Return the type's entry, which is made if need be."""
        if name not in self.types:
            _require_room(name, "type", len(self.types), MAX_TYPES)
            self.types[name] = TypeEntry()
        return self.types[name]

    def add_relation(self, name: str, source_type: str, target_type: str) -> RelationEntry:
        """Return the relation's entry, which is made if need be. Its two types may come in either order."""
        if name not in self.relations:
            _require_room(name, "relation", len(self.relations), MAX_RELATIONS)
            self.add_type(source_type)
            self.add_type(target_type)
            self.relations[name] = RelationEntry(source_type=source_type, target_type=target_type)
        entry = self.relations[name]
        if {entry.source_type, entry.target_type} != {source_type, target_type}:
            raise ConflictError(
                f"Relation {name!r} joins {entry.source_type!r} and {entry.target_type!r}, not {source_type!r} and "
                f"{target_type!r}. Choose another name for the new links, or delete the relation first."
            )
        return entry

    def recount_classes(self, type_name: str, *, lost: Counter[str], gained: Counter[str], limit: int) -> None:
        entry, n_before = self.types[type_name], len(self.classes)
        entry.class_counts = dict(Counter(entry.class_counts) + gained - lost)
        if len(self.classes) > max(limit, n_before):
            raise InvalidRequestError(
                f"These labels would give the network {len(self.classes):,} classes, and the limit is "
                f"{limit:,}. Check that the ids and the labels have not changed places."
            )


def _require_room(name: str, kind: str, n_present: int, limit: int) -> None:
    if len(name) > 100 or not re.fullmatch(NAME_PATTERN, name):
        raise InvalidRequestError(f"{name[:200]!r} cannot name a {kind}. A name has {NAME_RULE}.")
    if n_present >= limit:
        raise InvalidRequestError(f"The {kind} {name!r} is one too many: a network may have {limit:,}.")

"""The fields that each kind of table has, and which column of a file holds each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from hinlabel.errors import InvalidDataError

_OPTIONAL_NAMES = {"weight": ("weight", "edgeweight", "w"), "attributes": ("attribute",)}
_WEIGHT_STAND_INS = ("count", "value")
_CLASS_NAMES = ("label", "class", "category", "area", "group", "topic", "community", "cluster")
_NEVER_BY_PLACE = {
    "weight": ("source", "target", "label"),
    "count": ("source", "target"),
    "name": ("label",),
    "label": ("id",),
    "class": ("id",),
}
"""A column of such a name does not stand in for these fields."""


@dataclass(frozen=True)
class Fields:
    required: tuple[str, ...]
    spellings: tuple[tuple[str, ...], ...]
    """Ways to name all the required fields, the best first."""
    optional: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    """Allowed in a JSON row, and not read."""
    unnamed: tuple[str, ...] = ()
    """What follows the required fields in a file without a header."""
    vector_columns: str | None = None

    @property
    def is_links(self) -> bool:
        return "source" in self.required

    @property
    def has_attributes(self) -> bool:
        return "attributes" in self.optional

    @property
    def own_names(self) -> set[str]:
        return {plain_name(name) for spelling in self.spellings for name in spelling}

    def is_vector_column(self, name: str) -> bool:
        if self.vector_columns is None:
            return re.fullmatch(r"vector\.\d+", name) is not None
        return fnmatchcase(name.casefold(), self.vector_columns.casefold())


def link_fields(source_type: str = "", target_type: str = "", *, with_weights: bool = True) -> Fields:
    types = [(source_type, target_type)] if source_type != target_type else []
    spellings = (("source", "target"), *types, ("from", "to"), ("src", "dst"))
    fields = Fields(("source", "target"), spellings, unnamed=("weight",))
    return replace(fields, optional=("weight",)) if with_weights else replace(fields, ignored=("weight",))


def label_fields(type_name: str = "id") -> Fields:
    return Fields(("id", "label"), tuple((key, label) for label in _CLASS_NAMES for key in ("id", type_name)))


def object_fields(type_name: str = "id", *, vector_columns: str | None = None) -> Fields:
    optional = ("name", "attributes", "vector")
    return Fields(("id",), (("id",), (type_name,)), optional, unnamed=("name",), vector_columns=vector_columns)


def id_fields(type_name: str) -> Fields:
    return Fields(("id",), (("id",), (type_name,)), ignored=("label", "name", "attributes", "vector"))


def plain_name(name: str) -> str:
    """A column's name without case, word breaks, a comment mark or a unit in brackets."""
    return re.sub(r"^[#%]+|[\s_.-]+|\([^()]*\)$", "", name.casefold().strip())


class Header:
    """A row of column names, to be searched for fields."""

    def __init__(self, names: Sequence[str], fields: Fields) -> None:
        self._names, self._fields = names, fields
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._places.setdefault(plain_name(name), []).append(place)

    def spelled_out(self) -> tuple[int, ...] | None:
        """The places of the required fields, if every one is there by name."""
        for spelling in self._fields.spellings:
            places = tuple(place for name in spelling for place in self._find(name)[:1])
            if len(set(places)) == len(spelling):
                return places
        return None

    def places(self) -> dict[str, int]:
        """Each field's column: by name, or else by its place among the first two."""
        for name in self._names:
            if name.startswith("^") and name.endswith("$"):  # Polars would take it for a pattern.
                raise InvalidDataError(f"A column cannot be named {shown(name)}, from ^ to $. Rename it.")
        found = dict(zip(self._fields.required, self.spelled_out() or self._by_place(), strict=True))
        for field in self._fields.optional:
            places = [place for name in _OPTIONAL_NAMES.get(field, (field,)) for place in self._find(name, own=False)]
            if places and places[0] not in found.values():
                found[field] = places[0]
        if "weight" in self._fields.optional and "weight" not in found:
            found |= self._weight_stand_in(found)
        for place in found.values():
            self._refuse_twins(place, found)
        return found

    def _weight_stand_in(self, found: dict[str, int]) -> dict[str, int]:
        """Tallies call the weight ``count``, and charting tools call it ``value``."""
        named = (place for name in _WEIGHT_STAND_INS for place in self._find(name, own=False))
        places = sorted(set(named) - set(found.values()))
        if len(places) > 1:
            raise InvalidDataError(
                f"Any of the columns {listed([self._names[place] for place in places])} could be the weight. "
                "Name one of them 'weight' in the header."
            )
        return {"weight": places[0]} if places else {}

    def _find(self, name: str, *, own: bool = True) -> list[int]:
        """Columns called ``paper``, else ``papers``, ``paper_id`` or ``Paper name``."""
        stem = plain_name(name)
        exact = [place for place in self._places.get(stem, []) if self._names[place] == name]
        endings = ("", "s", "id", "ids", "key", "name") if own else ("", "s")
        return exact or next((self._places[stem + end] for end in endings if stem and stem + end in self._places), [])

    def _by_place(self) -> list[int]:
        # A column without a name is a data frame's index.
        columns = [place for place, name in enumerate(self._names) if name and not name.startswith("Unnamed: ")]
        named = [self._alone(position) for position in range(len(self._fields.required))]
        if self._fields.is_links and any(place not in (None, *columns[:2]) for place in named):
            raise self._unclear()
        places = [self._stand_in(i, columns, named) if place is None else place for i, place in enumerate(named)]
        if len(set(places)) < len(places):
            raise self._unclear()
        return places

    def _alone(self, position: int) -> int | None:
        return next((place for spelling in self._fields.spellings for place in self._find(spelling[position])), None)

    def _stand_in(self, position: int, columns: list[int], taken: list[int | None]) -> int:
        field = self._fields.required[position]
        if field == "label" and len(columns) > 2:  # a name or a year is as likely to come second as the class is
            raise self._unclear()
        fitting = [
            place
            for place in columns
            if place not in taken and field not in _NEVER_BY_PLACE.get(plain_name(self._names[place]), ())
        ]
        if position < len(columns) and columns[position] in fitting:
            return columns[position]
        if len(fitting) == 1 and len(columns) > position and columns[position] in taken:
            return fitting[0]
        raise self._unclear()

    def _refuse_twins(self, place: int, found: dict[str, int]) -> None:
        name = self._names[place]
        twins = [other for other in self._places[plain_name(name)] if self._names[other].casefold() == name.casefold()]
        if not set(twins) <= set(found.values()):
            raise InvalidDataError(f"The header has more than one column {name!r}. Rename or remove the others.")

    def _unclear(self) -> InvalidDataError:
        wanted = " and ".join(map(repr, self._fields.required))
        return InvalidDataError(
            f"The file's columns are {listed(self._names)}, and it is not clear where to find {wanted}. "
            f"Name them {wanted} in the header."
        )


def listed(cells: Sequence[str]) -> str:
    return ", ".join(map(shown, cells[:8])) + (", ..." if len(cells) > 8 else "")


def shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def distinct(names: Sequence[str]) -> list[str]:
    """Names for a frame: a missing or repeated one gets the column's number."""
    taken: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column {number}"
        while name in taken:
            name += f" ({number})"
        taken[name] = None
    return list(taken)

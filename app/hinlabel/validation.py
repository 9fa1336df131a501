"""Words pydantic's findings as one of our errors."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from hinlabel.errors import InvalidRequestError

NAME_PATTERN = r"^[^\x00-\x20\x7f/\\.]([^\x00-\x1f\x7f/\\]*[^\x00-\x20\x7f/\\])?$"
NAME_RULE = "1 to 100 characters, with no slash or control character, no space at either end and no dot at the start"
_MOST_FAULTS = 5


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise explain(error.errors()) from None


def explain(faults: Sequence[Mapping[str, Any]]) -> InvalidRequestError:
    """Name the place and the value of each of the first few faults."""
    return InvalidRequestError(" ".join(dict.fromkeys(map(_sentence, faults[:_MOST_FAULTS]))))


def _sentence(fault: Mapping[str, Any]) -> str:
    # Within a union, pydantic adds the member's type to the place; that says nothing to a caller.
    place = ".".join(str(part) for part in fault["loc"] if part != "float" and "[" not in str(part))
    prefix, value = f"In {place}: " if place else "", reprlib.repr(fault.get("input"))
    match fault["type"]:
        case "value_error":
            return f"{prefix}{fault['ctx']['error']}."
        case "missing":
            return f"{place} is required."
        case "union_tag_invalid":
            return f"No method {fault['ctx']['tag']!r}; the methods are {fault['ctx']['expected_tags']}."
        case "string_pattern_mismatch" if fault["ctx"]["pattern"] == NAME_PATTERN:
            return f"{prefix}{value} is not a name. A name has {NAME_RULE}."
    return f"{prefix}{fault['msg']}, not {value}."

"""What the readers of all graph formats have in common."""

from dataclasses import dataclass
from typing import Any

Attributes = dict[str, Any]


@dataclass(frozen=True)
class Graph:
    """Nodes and edges as the file lists them, repeats included."""

    nodes: list[tuple[str, Attributes]]
    edges: list[tuple[str, str, Attributes]]
    is_directed: bool


def as_text(value: Any) -> str | None:
    """A value as an id, type or label. 7 and 7.0 are both "7"; None, NaN and blank text are nothing."""
    if isinstance(value, str):
        return value if value.strip() else None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if value is None or value != value else str(value)

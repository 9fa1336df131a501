"""Classifies every object in a heterogeneous network from a few known labels. Start with ``Client``."""

from typing import TYPE_CHECKING, Any

from hinlabel.errors import HinlabelError

if TYPE_CHECKING:
    from hinlabel.client.client import Client

__all__ = ["Client", "HinlabelError"]


def __getattr__(name: str) -> Any:
    """Import the client only when it is asked for, since the command line and the workers start without it."""
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hinlabel.client.client import Client

    return Client

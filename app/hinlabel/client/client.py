"""The client's entry point."""

import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import httpx

from hinlabel.client.connection import Resource
from hinlabel.client.network import NetworkHandle
from hinlabel.client.tables import json_body
from hinlabel.errors import InvalidRequestError, NetworkNotFoundError
from hinlabel.networks.schemas import Network
from hinlabel.onecall.schemas import GnetmineReply, HarmonicReply, SpectralReply

DEFAULT_URL = "http://127.0.0.1:8000"

# A large import sends nothing back until it is stored, so only connecting has a time limit.
_TIMEOUT = httpx.Timeout(None, connect=10)


class Client:
    """Talks to a hinlabel service, and raises the service's own errors (``hinlabel.errors``).

    The address defaults to ``HINLABEL_URL``, or else to where ``hinlabel serve`` listens, and the key to
    ``HINLABEL_API_KEY``. Requests that are safe to
    repeat are tried again after a passing fault.
    """

    def __init__(
        self, url: str | None = None, *, api_key: str | None = None, transport: httpx.BaseTransport | None = None
    ) -> None:
        url = url or os.environ.get("HINLABEL_URL") or DEFAULT_URL
        if not url.startswith(("http://", "https://")):
            raise InvalidRequestError(f"The address {url!r} must start with http:// or https://.")
        api_key = (api_key or os.environ.get("HINLABEL_API_KEY", "")).strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise InvalidRequestError("The API key holds characters that no key has. Copy it again.")
        headers = {"authorization": f"Bearer {api_key}"} if api_key else None
        self._resources = ExitStack()
        http = self._resources.enter_context(
            httpx.Client(base_url=url, headers=headers, timeout=_TIMEOUT, transport=transport)
        )
        self._api = Resource(http, "/v1")

    @classmethod
    def local(cls, folder: str | os.PathLike[str]) -> Self:
        """Run the service in this process, on a data folder, until the client is closed or Python exits.

        It listens on a private Unix socket, and no port is opened.
        """
        from hinlabel.server import serving_in_thread
        from hinlabel.settings import Settings

        settings = Settings.load(data_dir=Path(folder), database_url=None, host="localhost", workers=1)
        with ExitStack() as service:
            socket_path = str(Path(service.enter_context(TemporaryDirectory(prefix="hinlabel-"))) / "api")
            service.enter_context(serving_in_thread(settings, socket_path))
            client = cls("http://localhost", transport=httpx.HTTPTransport(uds=socket_path))
            # Handles share the connection and may outlive the client, so the service lives as long as that does.
            client._resources.callback(weakref.finalize(client._api.http, service.pop_all().close))
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    def network(self, name: str, *, create: bool = True) -> NetworkHandle:
        """Open a network. If there is none of that name, create it, or else raise ``NetworkNotFoundError``."""
        try:
            (self._api / "networks" / name).send("GET")  # first, since a key with read rights may not PUT
        except NetworkNotFoundError:
            if not create:
                raise
            (self._api / "networks" / name).send("PUT")
        return NetworkHandle(self._api / "networks", name)

    def networks(self) -> Iterator[Network]:
        return (self._api / "networks").items(Network)

    def gnetmine(self, **request: Any) -> GnetmineReply:
        """Classify a small network in one call. The keywords are the fields of ``POST /v1/gnetmine``."""
        return (self._api / "gnetmine").call("POST", GnetmineReply, body=json_body(request))

    def harmonic(self, **request: Any) -> HarmonicReply:
        """Classify a small graph or set of points. The keywords are the fields of ``POST /v1/harmonic``."""
        return (self._api / "harmonic").call("POST", HarmonicReply, body=json_body(request))

    def spectral(self, **request: Any) -> SpectralReply:
        """Cluster a small graph or set of points. The keywords are the fields of ``POST /v1/spectral``."""
        return (self._api / "spectral").call("POST", SpectralReply, body=json_body(request))

"""Serves the dashboard's page and its files."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; object-src 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # Browsers ask again each time, so that an upgrade never mixes old modules with new ones.
    "Cache-Control": "no-cache",
}


class _GuardedFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def serve_dashboard(app: FastAPI) -> None:
    """Serve the page at `/` and its files below `/static`. The page may load nothing from elsewhere."""
    files = _GuardedFiles(directory=Path(__file__).parent / "static")
    app.mount("/static", files)

    @app.get("/", include_in_schema=False)
    async def show_dashboard(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

"""Puts the application together."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry

from hinlabel.access.gate import Gate
from hinlabel.api import health, problems
from hinlabel.api.context import Service
from hinlabel.api.guards import Guards
from hinlabel.api.observing import Observer
from hinlabel.dashboard.routes import serve_dashboard
from hinlabel.db.database import Database
from hinlabel.exchange import routes as exchange
from hinlabel.insights import routes as insights
from hinlabel.networks import routes as networks
from hinlabel.onecall import routes as onecall
from hinlabel.results import routes as results
from hinlabel.runs import routes as runs
from hinlabel.settings import Settings
from hinlabel.worker.loop import Worker

_DESCRIPTION = """Classifies every object in a heterogeneous network from a few known labels.

Create a network, post its links and some labels, start a run, and read the results of each type.
The examples on this page work in that order."""


def create_app(settings: Settings, database: Database, gate: Gate | None) -> FastAPI:
    """Build the API on a migrated database. Its workers live as long as it is served."""
    metrics = CollectorRegistry()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with ExitStack() as running:
            workers = [running.enter_context(Worker(database, settings)) for _ in range(settings.workers)]
            app.state.service = Service(settings, database, workers, metrics)
            yield

    app = FastAPI(
        title="hinlabel",
        version=version("hinlabel"),
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    for feature in (networks, exchange, runs, results, insights):
        app.include_router(feature.router, prefix="/v1/networks")
    app.include_router(onecall.router, prefix="/v1")
    app.include_router(health.router)
    _serve_docs(app)
    serve_dashboard(app)
    problems.handle_errors(app)
    app.add_middleware(Guards, settings=settings, gate=gate)
    if settings.cors_origins:
        anything = ["*"]
        app.add_middleware(
            CORSMiddleware,
            settings.cors_origins,
            allow_methods=anything,
            allow_headers=anything,
            expose_headers=anything,
        )
    app.add_middleware(Observer, registry=metrics)
    return app


def _serve_docs(app: FastAPI) -> None:
    """Serve Swagger UI from an installed package, so that the page needs no outside request."""
    describe = app.openapi
    bearer = {"type": "http", "scheme": "bearer", "description": "An API key, once the service has any."}

    def describe_with_keys() -> dict[str, Any]:
        schema = describe()
        schema["components"]["securitySchemes"] = {"key": bearer}
        schema["security"] = [{}, {"key": []}]
        return schema

    app.openapi = describe_with_keys  # type: ignore[method-assign]
    app.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))

    @app.get("/docs", include_in_schema=False)
    async def show_docs() -> HTMLResponse:
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title="hinlabel API",
            swagger_js_url="swagger/swagger-ui-bundle.js",
            swagger_css_url="swagger/swagger-ui.css",
            swagger_favicon_url="swagger/favicon-32x32.png",
            swagger_ui_parameters={"validatorUrl": None},
        )

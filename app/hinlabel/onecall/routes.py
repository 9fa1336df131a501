"""Routes that store nothing."""

import json

import polars as pl
from fastapi import APIRouter, Response

from hinlabel.api.context import Context
from hinlabel.formats.media import JSON
from hinlabel.onecall import service
from hinlabel.onecall.schemas import (
    CallReply,
    GnetmineReply,
    GraphCall,
    HarmonicReply,
    NetworkCall,
    SpectralCall,
    SpectralReply,
)
from hinlabel.results.memory import Answer

router = APIRouter(tags=["one call"])


@router.post("/gnetmine", response_model=GnetmineReply)
async def call_gnetmine(call: NetworkCall, context: Context) -> Response:
    """Classify a small network that is given in full, by `gnetmine` or `auto`."""

    def respond() -> Response:
        answer = service.call_on_network(call, context.settings)
        return _reply(answer, results=_json_object({name: _items(answer, name) for name in answer.outcome.tables}))

    return await context.heavy(respond)


@router.post("/harmonic", response_model=HarmonicReply)
async def call_harmonic(call: GraphCall, context: Context) -> Response:
    """Classify a small graph or set of points, by `harmonic`, `poisson` or `heat_kernel`."""

    def respond() -> Response:
        answer = service.call_on_graph(call, context.settings)
        return _reply(answer, items=_items(answer, service.GRAPH_TYPE))

    return await context.heavy(respond)


@router.post("/spectral", response_model=SpectralReply)
async def call_spectral(call: SpectralCall, context: Context) -> Response:
    """Embed and cluster a small graph or set of points."""

    def respond() -> Response:
        answer = service.call_on_graph(call, context.settings)
        spectrum = answer.outcome.diagnostics.model_dump(include={"eigenvalues", "n_components"})
        return _reply(answer, items=_items(answer, service.GRAPH_TYPE), **_written(spectrum))

    return await context.heavy(respond)


def _items(answer: Answer, type_name: str) -> str:
    return pl.concat(answer.listing(type_name).batches()).write_json()


def _reply(answer: Answer, **written: str) -> Response:
    """Add the diagnostics to fields that are JSON already: Polars writes items far faster than pydantic would."""
    outcome = answer.outcome
    rest = CallReply(parameters=answer.options.shown(), diagnostics=outcome.diagnostics, warnings=outcome.warnings)
    return Response(_json_object(written | _written(rest.model_dump(mode="json"))), media_type=JSON)


def _written(fields: dict[str, object]) -> dict[str, str]:
    return {name: json.dumps(value) for name, value in fields.items()}


def _json_object(fields: dict[str, str]) -> str:
    return "{" + ",".join(f"{json.dumps(name)}:{text}" for name, text in fields.items()) + "}"

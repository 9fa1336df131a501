"""Routes that store nothing."""

import json

import polars as pl
from fastapi import APIRouter, Response

from hinlabel.api.context import Context
from hinlabel.formats.media import JSON
from hinlabel.onecall import service
from hinlabel.onecall.schemas import CallReply, GnetmineCall, GnetmineReply
from hinlabel.results.memory import Answer

router = APIRouter(tags=["one call"])


@router.post("/gnetmine", response_model=GnetmineReply)
async def call_gnetmine(call: GnetmineCall, context: Context) -> Response:
    """Classify a small network that is given in full, and store nothing."""

    def respond() -> Response:
        answer = service.call_gnetmine(call)
        return _reply(answer, results=_json_object({name: _items(answer, name) for name in answer.outcome.tables}))

    return await context.heavy(respond)


def _items(answer: Answer, type_name: str) -> str:
    return pl.concat(answer.listing(type_name).batches()).write_json()


def _reply(answer: Answer, **written: str) -> Response:
    """Add the diagnostics to fields that are JSON already: Polars writes items far faster than pydantic would."""
    outcome = answer.outcome
    rest = CallReply(parameters=answer.options.model_dump(), diagnostics=outcome.diagnostics, warnings=outcome.warnings)
    fields = {name: json.dumps(value) for name, value in rest.model_dump(mode="json").items()}
    return Response(_json_object(written | fields), media_type=JSON)


def _json_object(fields: dict[str, str]) -> str:
    return "{" + ",".join(f"{json.dumps(name)}:{text}" for name, text in fields.items()) + "}"

"""The requests and replies of the one-call endpoints."""

from typing import Any

from pydantic import ConfigDict, Field, SkipValidation

from hinlabel.methods.options import GnetmineOptions
from hinlabel.networks.schemas import Link, OnRepeat
from hinlabel.results.schemas import Item
from hinlabel.runs.schemas import Diagnostics
from hinlabel.schemas import Name, Reply, Request

# Rows are described here, but checked by the reader that checks every upload.
LinkRows = list[SkipValidation[Link]]
LabelMap = dict[str, SkipValidation[str | None]]
Ids = list[SkipValidation[str]]


class InlineRelation(Request):
    source_type: Name
    target_type: Name
    links: LinkRows


class GnetmineCall(GnetmineOptions):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "relations": {
                        "paper-author": {
                            "source_type": "paper",
                            "target_type": "author",
                            "links": [{"source": "p1", "target": "a1"}, {"source": "p2", "target": "a2"}],
                        }
                    },
                    "labels": {"author": {"a1": "db", "a2": "ml"}},
                }
            ]
        }
    )

    relations: dict[Name, InlineRelation]
    labels: dict[Name, LabelMap] = Field(default_factory=dict)
    """By type, the class of each known object."""
    objects: dict[Name, Ids] = Field(default_factory=dict)
    """By type, further objects that may have no link."""
    on_repeat: OnRepeat = "replace"


class CallReply(Reply):
    parameters: dict[str, Any]
    diagnostics: Diagnostics
    warnings: list[str]


class GnetmineReply(CallReply):
    results: dict[str, list[Item]]

"""A run, as the client shows it."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, get_args

from hinlabel.client.connection import Resource
from hinlabel.client.tables import Rows, as_pandas, json_body, read_frame, rows_body
from hinlabel.errors import InvalidRequestError, NoResultError, NotFoundError
from hinlabel.insights import schemas as insights
from hinlabel.methods.diagnostics import ObjectStatus
from hinlabel.results.schemas import Item, TruthEvaluation
from hinlabel.runs.schemas import Run
from hinlabel.schemas import MAX_PAGE_ITEMS, Page, TableFormat

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

_POLL_SECONDS = 0.5
_PREDICTIONS_PER_REQUEST = 1_000

_Item = TypeVar("_Item", bound=Item)


class Filters(TypedDict, total=False):
    id: str | Sequence[str]
    q: str
    label: str | Sequence[str]
    status: ObjectStatus | Sequence[ObjectStatus]
    min_confidence: float
    cluster: int | Sequence[int]
    sort: str


class RunHandle:
    """One run. ``state`` is what the service last said of it."""

    def __init__(self, runs: Resource, state: Run) -> None:
        self._resource = runs / state.id
        self.state = state

    def __repr__(self) -> str:
        return f"<run {self.id} of {self.state.network!r}: {self.state.status}>"

    @property
    def id(self) -> str:
        return self.state.id

    @property
    def types(self) -> list[str]:
        """The types that have results; none until the run has succeeded."""
        return list(self.state.diagnostics.types) if self.state.diagnostics else []

    def refresh(self, *, wait_seconds: float = 0) -> Run:
        self.state = self._resource.call("GET", Run, query={"wait": wait_seconds})
        return self.state

    def wait(self, *, timeout_seconds: float | None = None, progress: bool | None = None) -> "RunHandle":
        """Wait until the run has succeeded, or raise its error.

        A progress bar is shown on a terminal or in a notebook, unless ``progress`` says otherwise.
        """
        from hinlabel.progress import progress_bar

        began = time.monotonic()
        with progress_bar(f"run {self.id}", show=progress) as report:
            while not self.state.is_over:
                if timeout_seconds is not None and time.monotonic() - began > timeout_seconds:
                    raise TimeoutError(f"Run {self.id} is still {self.state.status} after {timeout_seconds:g} s.")
                report(self.refresh(wait_seconds=_POLL_SECONDS).progress)
        if self.state.error:
            raise self.state.error.as_error()
        if self.state.status == "cancelled":
            raise NoResultError(f"Run {self.id} was cancelled.")
        return self

    def cancel(self) -> None:
        self.state = (self._resource / "cancel").call("POST", Run)

    def delete(self) -> None:
        self._resource.send("DELETE")

    def results(self, type_name: str, **filters: Unpack[Filters]) -> "pl.DataFrame":
        """The results of a type as a Polars frame; ``confidences`` and ``scores`` are structs by class."""
        return read_frame(self._results(type_name).send("GET", query=_query(filters, format="parquet")).content)

    def results_as_pandas(self, type_name: str, **filters: Unpack[Filters]) -> "pd.DataFrame":
        return as_pandas(self.results(type_name, **filters))

    def items(self, type_name: str, **filters: Unpack[Filters]) -> Iterator[Item]:
        """Yield a classifier's results one by one."""
        return self._results(type_name).items(Item, _query(filters))

    def item(self, type_name: str, object_id: str) -> Item:
        found = next(self.items(type_name, id=object_id), None)
        if found is None:
            raise NotFoundError(f"Run {self.id} has no {type_name} with the id {object_id!r}.")
        return found

    def save(self, type_name: str, path: str | PathLike[str], **filters: Unpack[Filters]) -> Path:
        """Write the results of a type to a file, in the format that its suffix names."""
        return self._results(type_name).download(Path(path), _query(filters, format=table_format_of(Path(path))))

    def evaluate(self, type_name: str, truth: Rows, **options: Any) -> TruthEvaluation:
        """Score the results of a type against true labels, given as for ``add_labels``."""
        body = rows_body(truth, ("id", "label"))
        return (self._resource / "evaluations" / type_name).call("POST", TruthEvaluation, body=body, query=options)

    def explain(self, type_name: str, object_id: str, *, limit: int = 20) -> insights.Explanation:
        """Take an object's scores apart, naming the ``limit`` largest known labels and neighbours."""
        query = {"id": object_id, "limit": limit}
        return (self._resource / "explanations" / type_name).call("GET", insights.Explanation, query=query)

    def top(self, type_name: str, *, label: str | None = None, limit: int = 10) -> list[insights.TopItem]:
        """The objects that typify a class; without one, those of each class in turn."""
        return self._first("top", type_name, insights.TopItem, limit, label=label)

    def suggestions(self, type_name: str, *, limit: int = 10) -> list[insights.Suggestion]:
        """The objects that are most worth labelling next."""
        return self._first("suggestions", type_name, insights.Suggestion, limit)

    def contradictions(self, type_name: str, *, limit: int | None = None) -> list[insights.Contradiction]:
        """The known labels that the rest of the network speaks against, the most doubtful first."""
        return self._first("contradictions", type_name, insights.Contradiction, limit)

    def neighbours(self, type_name: str, object_id: str, *, limit: int | None = None) -> list[insights.Neighbour]:
        return self._first("neighbours", type_name, insights.Neighbour, limit, id=object_id)

    def changes(self, type_name: str, *, since: "RunHandle | str", limit: int | None = None) -> insights.Changes:
        """What differs from another run. The counts cover all objects; ``items`` has the first ``limit``, or all."""
        resource, since_id = self._resource / "changes" / type_name, since if isinstance(since, str) else since.id
        query = {"since": since_id, "limit": min(limit or MAX_PAGE_ITEMS, MAX_PAGE_ITEMS)}
        found = resource.call("GET", insights.Changes, query=query)
        while found.next_cursor and len(found.items) < (limit or found.n_changed):
            page = resource.call("GET", insights.Changes, query=query | {"cursor": found.next_cursor})
            found.items, found.next_cursor = found.items + page.items, page.next_cursor
        found.items = found.items[:limit]
        return found

    def summary(self, type_name: str) -> insights.Summary:
        return (self._resource / "summaries" / type_name).call("GET", insights.Summary)

    def predict(
        self, type_name: str, objects: Iterable[insights.NewObject | Mapping[str, Any]]
    ) -> list[insights.Prediction]:
        """Classify objects that are not stored: ``{"id": ..., "links": [{"relation": ..., "target": ...}]}``."""
        resource, found = self._resource / "predictions" / type_name, []
        rows = [new.model_dump() if isinstance(new, insights.NewObject) else dict(new) for new in objects]
        for start in range(0, len(rows), _PREDICTIONS_PER_REQUEST):
            batch = rows[start : start + _PREDICTIONS_PER_REQUEST]
            found += resource.call("POST", Page[insights.Prediction], body=json_body(batch)).items
        return found

    def _first(self, route: str, type_name: str, item: type[_Item], limit: int | None, **query: Any) -> list[_Item]:
        return list(islice((self._resource / route / type_name).items(item, query), limit))

    def _results(self, type_name: str) -> Resource:
        return self._resource / "results" / type_name


def table_format_of(path: Path) -> str:
    suffix = path.suffix.lower().removeprefix(".").replace("jsonl", "ndjson")
    if suffix not in get_args(TableFormat):
        raise InvalidRequestError(f"The name {path.name!r} must end in one of .{', .'.join(get_args(TableFormat))}.")
    return suffix


def _query(filters: Filters, **more: str) -> dict[str, Any]:
    query: dict[str, Any] = {**filters, **more}
    for name, value in query.items():
        if not isinstance(value, str | int | float):
            query[name] = list(value)
            if not query[name]:  # an empty list cannot be put in a URL, and leaving it out would select everything
                raise InvalidRequestError(f"The filter {name} is empty. Give it a value, or leave it out.")
    return query

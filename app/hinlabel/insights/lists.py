"""The lists that guide an analyst: typical objects, what to label next, doubtful labels, changes and summaries."""

from typing import Any, TypeVar

import polars as pl

from hinlabel.errors import require_names
from hinlabel.insights import schemas
from hinlabel.insights.loaded import LoadedRun
from hinlabel.methods.diagnostics import STATUSES
from hinlabel.networks.layout import NetworkData, ids_sheet, labels_sheet
from hinlabel.paging import Listing, Window
from hinlabel.results.schemas import Item
from hinlabel.results.service import Result
from hinlabel.results.tables import ranking_sheet
from hinlabel.schemas import Page, PageQuery
from hinlabel_core import Status
from hinlabel_core.insights.contradictions import Contradictions
from hinlabel_core.insights.suggestions import Suggestions

_Item = TypeVar("_Item", bound=Item)


def list_top(result: Result, type_name: str, query: schemas.TopQuery) -> Page[schemas.TopItem]:
    rows = result.digest(f"top/{type_name}")
    if query.label is not None:
        require_names([query.label], result.classes, "class")
        rows = rows.filter(rows["label"] == result.classes.index(query.label))
    return Page(**_page(result, type_name, rows.drop("label"), query, schemas.TopItem))


def list_suggestions(
    run: LoadedRun, found: Suggestions, now: NetworkData, type_name: str, query: PageQuery
) -> Page[schemas.Suggestion]:
    """Objects that have been labelled or deleted since the run are passed over."""
    keys = run.keys_of(type_name, found.members)
    is_unreached = run.types[type_name].statuses[found.members] == Status.UNREACHED
    reasons = pl.Series(["informative", "unreached"]).gather(is_unreached.astype(int))
    rows = pl.DataFrame({"object": keys, "worth": found.worths, "reason": reasons}).with_row_index("key")
    is_stored = now.sheets.values(ids_sheet(type_name), keys).is_not_null()
    is_open = is_stored & now.sheets.values(labels_sheet(type_name), keys).is_null()
    return Page(**_page(run.result, type_name, rows.filter(is_open), query, schemas.Suggestion))


def list_contradictions(
    run: LoadedRun, found: Contradictions, now: NetworkData, type_name: str, query: PageQuery
) -> Page[schemas.Contradiction]:
    """Labels that have been changed or removed since the run are passed over."""
    sheet = labels_sheet(type_name)
    keys, rivals = run.keys_of(type_name, found.members), pl.Series(run.result.classes).gather(found.labels)
    rows = pl.DataFrame({"object": keys, "suggested_label": rivals, "suggested_confidence": found.confidences})
    is_standing = now.sheets.values(sheet, keys).eq_missing(run.result.data.sheets.values(sheet, keys))
    rows = rows.with_row_index("key").filter(is_standing)
    return Page(**_page(run.result, type_name, rows, query, schemas.Contradiction))


def list_changes(result: Result, earlier: Result, type_name: str, query: PageQuery) -> schemas.Changes:
    """Objects come in the order in which they were created. O(objects of the type)."""
    now, before = _outcomes(result, type_name), _outcomes(earlier, type_name)
    both = now.select("object", "label").join(
        before.select("object", pl.exclude("object").name.prefix("previous_")), "object"
    )
    changed = both.filter(pl.col("label").ne_missing(pl.col("previous_label"))).sort("object")
    transitions = changed.group_by("previous_label", "label").len("n_objects")
    transitions = transitions.sort("n_objects", "previous_label", "label", descending=[True, False, False])
    return schemas.Changes(
        **_page(result, type_name, changed.drop("label").with_row_index("key"), query, schemas.Change),
        n_changed=len(changed),
        n_added=len(now) - len(both),
        n_removed=len(before) - len(both),
        transitions=[schemas.Transition(**row) for row in transitions.to_dicts()],
    )


def summarize(result: Result, type_name: str) -> schemas.Summary:
    counts, histograms = result.diagnostics.types[type_name], result.digest("classes").filter(type=type_name)
    return schemas.Summary(
        n_objects=sum(counts.statuses.values()),
        statuses=counts.statuses,
        classes=counts.classes,
        histogram=dict(zip(result.classes, histograms["histogram"].to_list(), strict=True)),
    )


def _outcomes(result: Result, type_name: str) -> pl.DataFrame:
    rows = result.data.sheets.read(ranking_sheet(result.run_id, type_name))
    labels, statuses = pl.Series(result.classes).gather(rows["label"]), pl.Series(STATUSES).gather(rows["status"])
    return rows.select("object", "confidence", label=labels, status=statuses)


def _page(result: Result, type_name: str, rows: pl.DataFrame, query: PageQuery, item: type[_Item]) -> dict[str, Any]:
    """Rows have a rising ``key`` for the cursor, their ``object``, and the fields to add to its result."""
    listing = Listing(
        lambda start: [rows.filter(rows["key"] >= min(start, 2**32 - 1))],
        lambda some: result.shown(type_name, some["object"]).hstack(some.drop("key", "object")),
    )
    shown, next_cursor = listing.page(Window.at(query.cursor, query.limit))
    return {"items": [item.model_validate(row) for row in shown.to_dicts()], "next_cursor": next_cursor}

"""Reads objects, links and labels back as the rows that were written."""

from collections.abc import Iterator, Sequence

import polars as pl

from hinlabel.networks.keys import find_keys
from hinlabel.networks.layout import NetworkData, detail_sheets, ids_sheet, labels_sheet, link_ends, links_sheet
from hinlabel.paging import Listing
from hinlabel.sheets import Sheet


def list_objects(
    data: NetworkData, type_name: str, ids: Sequence[str] | None = None, text: str | None = None
) -> Listing:
    """List id, name, attributes (as JSON text) and vector, in the order in which the objects were created."""
    data.catalog.type_entry(type_name)

    def show(rows: pl.DataFrame) -> pl.DataFrame:
        details = {field: data.sheets.values(sheet, rows["key"]) for field, sheet in detail_sheets(type_name).items()}
        return pl.DataFrame({"id": rows["value"], **details})

    def pieces(start: int) -> Iterator[pl.DataFrame]:
        for rows in stored_rows(data, ids_sheet(type_name), type_name, start, ids):
            yield matching(data, type_name, rows, text)

    return Listing(pieces, show)


def list_labels(data: NetworkData, type_name: str, ids: Sequence[str] | None = None) -> Listing:
    data.catalog.type_entry(type_name)

    def show(rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"id": data.sheets.values(ids_sheet(type_name), rows["key"]), "label": rows["value"]})

    return Listing(lambda start: stored_rows(data, labels_sheet(type_name), type_name, start, ids), show)


def list_links(data: NetworkData, relation: str) -> Listing:
    entry = data.catalog.relation_entry(relation)

    def show(rows: pl.DataFrame) -> pl.DataFrame:
        ends = zip((entry.source_type, entry.target_type), link_ends(rows["key"]), strict=True)
        sources, targets = (data.sheets.values(ids_sheet(name), pl.Series(keys)) for name, keys in ends)
        return pl.DataFrame({"source": sources, "target": targets, "weight": rows["value"]})

    # A batch's targets lie all over their type, so it should be large enough to pay for reading all the ids.
    n_targets = data.catalog.types[entry.target_type].n_objects
    return Listing(lambda start: data.sheets.scan(links_sheet(relation), start), show, min_batch_rows=n_targets)


def stored_rows(
    data: NetworkData, sheet: Sheet, type_name: str, start: int, ids: Sequence[str] | None
) -> Iterator[pl.DataFrame]:
    """Yield the rows of a sheet that is keyed by object, from key ``start`` on; with ids, only theirs."""
    if ids is None:
        yield from data.sheets.scan(sheet, min(start, data.catalog.types[type_name].n_keys))
    else:
        found = find_keys(data, type_name, pl.Series(ids, dtype=pl.String))
        keys = pl.Series(
            "key", sorted({key for key in found.to_list() if key is not None and key >= start}), dtype=pl.UInt32
        )
        rows = data.sheets.find(sheet, keys).insert_column(0, keys)
        yield rows.drop_nulls("value") if "value" in rows.columns else rows


def matching(
    data: NetworkData, type_name: str, rows: pl.DataFrame, text: str | None, *, key: str = "key"
) -> pl.DataFrame:
    """Keep the rows of the objects whose id or name holds the text, in any case. Without a text, keep all."""
    if not text:
        return rows
    in_id, in_name = (
        data.sheets.values(sheet, rows[key]).str.contains(f"(?i){pl.escape_regex(text)}").fill_null(value=False)
        for sheet in (ids_sheet(type_name), detail_sheets(type_name)["name"])
    )
    return rows.filter(in_id | in_name)

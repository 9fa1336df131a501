"""Finds an earlier run whose learned settings still hold, so that a rerun need not tune again."""

from typing import Any

from sqlalchemy import Row, select

from hinlabel.db.database import Database
from hinlabel.db.segments import StoredVersion
from hinlabel.db.tables import runs
from hinlabel.methods.options import AutoOptions, MethodOptions
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import NetworkData, labels_sheet, links_sheet
from hinlabel.sheets import Sheets

MIN_LINKS = 500_000
"""A smaller network tunes in about a second, and its result should not depend on the runs before it."""

_MOST_LABELS_CHANGED = 0.25
_MOST_SEGMENTS_CHANGED = 0.1
_MOST_RUNS_BACK = 100


def version_of(database: Database, run: Row[Any]) -> NetworkData:
    """The network as a run sees it."""
    source = StoredVersion(database, run.network_id, run.network_version)
    return NetworkData(Catalog.model_validate(run.catalog), Sheets(source))


def with_earlier_settings(database: Database, run: Row[Any], options: MethodOptions) -> MethodOptions:
    """Give an ``auto`` run the settings of the last one that tuned, if little has changed since then.

    Cross-validation always tunes, as earlier settings have seen the labels that it hides.
    """
    if not isinstance(options, AutoOptions) or options.settings or options.settings_from or options.folds:
        return options
    now = version_of(database, run)
    if sum(entry.n_links for entry in now.catalog.relations.values()) < MIN_LINKS:
        return options
    earlier = _last_tuned(database, run)
    if earlier is None or not _is_little_changed(version_of(database, earlier), now):
        return options
    return options.model_copy(update={"settings": earlier.diagnostics["settings"], "settings_from": str(earlier.id)})


def _last_tuned(database: Database, run: Row[Any]) -> Row[Any] | None:
    """The newest earlier run that learned its own settings, with the same weights held fixed."""
    query = select(runs.c.id, runs.c.parameters).where(
        runs.c.network_id == run.network_id, runs.c.id < run.id, runs.c.status == "succeeded"
    )
    with database.reading() as connection:
        for run_id, parameters in connection.execute(query.order_by(runs.c.id.desc()).limit(_MOST_RUNS_BACK)).all():
            alike = ("method", "relation_weights", "label_weights", "settings")
            if all(parameters.get(name) == run.parameters[name] for name in alike):
                return connection.execute(select(runs).where(runs.c.id == run_id)).one()
    return None


def _is_little_changed(before: NetworkData, now: NetworkData) -> bool:
    def outline(catalog: Catalog) -> object:
        return list(catalog.relations), {name: sorted(entry.class_counts) for name, entry in catalog.types.items()}

    if outline(before.catalog) != outline(now.catalog):
        return False
    for name in now.catalog.relations:
        old, new = (set(data.sheets.stored_ids(links_sheet(name))) for data in (before, now))
        if max(len(new - old), len(old - new)) > _MOST_SEGMENTS_CHANGED * len(old):
            return False
    n_before = n_changed = 0
    for name in now.catalog.types:
        old_labels, new_labels = (data.sheets.read(labels_sheet(name)) for data in (before, now))
        both = old_labels.join(new_labels, on="key", how="full")
        n_before, n_changed = (
            n_before + len(old_labels),
            n_changed + int(both["value"].ne_missing(both["value_right"]).sum()),
        )
    return n_changed <= _MOST_LABELS_CHANGED * n_before

"""Imports into stored networks, and exports from them."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from hinlabel.db.database import Database
from hinlabel.exchange.importing import ReadFile
from hinlabel.exchange.schemas import Import, ImportQuery
from hinlabel.formats.contents import Links
from hinlabel.formats.graphs.gephi import write_graphml
from hinlabel.formats.upload import Upload
from hinlabel.networks import service as networks
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.rows import list_labels, list_links, list_objects
from hinlabel.results.schemas import ResultQuery
from hinlabel.results.service import Result, list_results, reading_result


def import_file(target: networks.Target, upload: Upload, query: ImportQuery) -> Import:
    """Add a file's contents as one write. A file that adds nothing leaves even the version as it is."""
    networks.get_network(target.database, target.network)
    file = ReadFile.of(upload, query)
    with target.writing(only_if_changed=True) as draft:
        imported = file.add_to(draft.data)
    return Import(version=draft.version, **dict(imported), **dict(imported.total()))


@contextmanager
def reading_export(database: Database, network: str, run: str | None) -> Iterator[tuple[NetworkData, Result | None]]:
    if run is None:
        with networks.reading(database, network) as data:
            yield data, None
    else:
        with reading_result(database, network, run) as result:
            yield result.data, result


def export_graphml(data: NetworkData, result: Result | None) -> Iterator[bytes]:
    """Write the network with the run's results on its nodes, or else its known labels."""

    def nodes(type_name: str) -> pl.DataFrame:
        if result and type_name in result.types:
            return pl.concat(list_results(result, type_name, ResultQuery()).batches())
        objects = pl.concat(rows.select("id", "name") for rows in list_objects(data, type_name).batches())
        return objects.join(pl.concat(list_labels(data, type_name).batches()), "id", "left", maintain_order="left")

    links = {
        name: Links(entry.source_type, entry.target_type, list_links(data, name).batches())
        for name, entry in data.catalog.relations.items()
    }
    return write_graphml({name: nodes(name) for name in data.catalog.types}, links)

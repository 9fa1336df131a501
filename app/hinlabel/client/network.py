"""A stored network, as the client shows it."""

import io
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from hinlabel.client import matrices
from hinlabel.client.connection import Resource
from hinlabel.client.run import RunHandle
from hinlabel.client.tables import Rows, file_body, json_body, read_frame, rows_body
from hinlabel.errors import RelationNotFoundError
from hinlabel.exchange.schemas import Import
from hinlabel.formats.detection import detect_format
from hinlabel.networks.schemas import Network, VectorLinks, Write
from hinlabel.runs.schemas import Estimate, Run

if TYPE_CHECKING:
    import networkx as nx
    import polars as pl

_OBJECT_FIELDS = ("id", "name", "attributes", "vector")
_LINK_FIELDS = ("source", "target", "weight")


class NetworkHandle:
    """One network.

    Keyword options of the writing methods go to the service as they are: ``charset``, say. With
    ``expected_version``, a write applies only if the network is at that version.
    """

    def __init__(self, networks: Resource, name: str) -> None:
        self._resource = networks / name
        self.name = name

    def __repr__(self) -> str:
        return f"<network {self.name!r}>"

    def describe(self) -> Network:
        return self._resource.call("GET", Network)

    def delete(self) -> None:
        self._resource.send("DELETE")

    def add_objects(self, type_name: str, rows: Rows, **options: Any) -> Write:
        return _write(self._resource / "objects" / type_name, rows, _OBJECT_FIELDS, options)

    def add_links(
        self, relation: str, rows: Rows, source_type: str | None = None, target_type: str | None = None, **options: Any
    ) -> Write:
        """Add links. The two types are needed when the relation is new."""
        ends = {"source_type": source_type, "target_type": target_type}
        return _write(self._resource / "links" / relation, rows, _LINK_FIELDS, ends | options)

    def add_labels(self, type_name: str, rows: Rows, **options: Any) -> Write:
        """Add known labels. Besides rows, this takes a dict or a pandas series from id to class."""
        return _write(self._resource / "labels" / type_name, rows, ("id", "label"), options)

    def add_matrix(
        self,
        relation: str,
        matrix: Any,
        source_type: str,
        target_type: str,
        *,
        source_ids: Sequence[str] | None = None,
        target_ids: Sequence[str] | None = None,
    ) -> Write:
        """Add a SciPy or NumPy matrix as a relation. Ids default to the row and column numbers."""
        is_within_type = source_type == target_type
        given = matrices.Matrix.checked(matrix, source_ids, target_ids, is_within_type=is_within_type)
        for type_name, ids in {source_type: given.source_ids, target_type: given.target_ids}.items():
            self.add_objects(type_name, ids)  # keeps their order, and those with no link
        return self.add_links(relation, given.links(is_within_type=is_within_type), source_type, target_type)

    def add_graph(self, graph: "nx.Graph[Any]", **options: Any) -> Import:
        """Add a networkx graph. ``type_attribute`` and ``label_attribute`` name attributes of its nodes."""
        import networkx as nx

        body = json_body(nx.node_link_data(graph))
        return (self._resource / "imports").call(
            "POST", Import, body=body, **_terms({"format": "node-link", **options})
        )

    def link_vectors(self, relation: str, type_name: str, **options: Any) -> VectorLinks:
        """Make a relation from the vectors of a type. The options say how to join them: ``k=10``, say."""
        resource = self._resource / "links" / relation / "from-vectors"
        return resource.call("POST", VectorLinks, query={"type": type_name}, body=json_body(options))

    def import_file(self, path: str | PathLike[str], **options: Any) -> Import:
        """Add a bibliography, a graph or an archive. Its format is worked out unless ``format`` names it."""
        body = file_body(Path(path), "application/octet-stream")
        query = options | {"format": options.get("format") or detect_format(Path(path))}
        return (self._resource / "imports").call("POST", Import, body=body, **_terms(query))

    def remove_objects(self, type_name: str, ids: Rows, **options: Any) -> Write:
        return _write(self._resource / "objects" / type_name / "delete", ids, ("id",), options)

    def remove_links(self, relation: str, rows: Rows, **options: Any) -> Write:
        return _write(self._resource / "links" / relation / "delete", rows, _LINK_FIELDS, options)

    def remove_labels(self, type_name: str, ids: Rows, **options: Any) -> Write:
        return _write(self._resource / "labels" / type_name / "delete", ids, ("id",), options)

    def remove_relation(self, relation: str) -> Write:
        return (self._resource / "links" / relation).call("DELETE", Write)

    def objects(self, type_name: str) -> "pl.DataFrame":
        return self._frame("objects", type_name)

    def links(self, relation: str) -> "pl.DataFrame":
        return self._frame("links", relation)

    def labels(self, type_name: str) -> "pl.DataFrame":
        return self._frame("labels", type_name)

    def matrix(self, relation: str) -> matrices.Matrix:
        """A relation as a SciPy matrix, with the ids of its rows and columns."""
        links = self.links(relation)
        ends = self.describe().relations.get(relation)
        if ends is None:
            raise RelationNotFoundError(f"The relation {relation!r} was deleted while it was being read.")
        source_ids, target_ids = (self.objects(name)["id"] for name in (ends.source_type, ends.target_type))
        return matrices.Matrix.of_links(
            links, source_ids, target_ids, is_within_type=ends.source_type == ends.target_type
        )

    def graph(self, *, run: str | None = None) -> "nx.Graph[Any]":
        """The network as a networkx graph. With a run's id, or "latest", its nodes carry that run's results."""
        import networkx as nx

        response = (self._resource / "export").send("GET", query={"format": "graphml", "run": run})
        return nx.read_graphml(io.BytesIO(response.content))

    def export(self, path: str | PathLike[str], *, run: str | None = None) -> Path:
        """Save the network: as GraphML if the name ends in ``.graphml``, else as an archive that imports again."""
        export_format = "graphml" if Path(path).suffix.lower() == ".graphml" else "archive"
        return (self._resource / "export").download(Path(path), {"format": export_format, "run": run})

    def start(self, **options: Any) -> RunHandle:
        """Queue a run and return at once. The options are those of a run request, such as ``method``."""
        runs = self._resource / "runs"
        return RunHandle(
            runs, runs.call("POST", Run, body=json_body(options), headers={"idempotency-key": uuid4().hex})
        )

    def estimate(self, **options: Any) -> Estimate:
        """Check the options of a run, and estimate its memory."""
        return (self._resource / "estimates").call("POST", Estimate, body=json_body(options))

    def run(self, *, progress: bool | None = None, **options: Any) -> RunHandle:
        """Start a run and wait until it has succeeded. An interrupt cancels it."""
        run = self.start(**options)
        try:
            return run.wait(progress=progress)
        except KeyboardInterrupt:
            if not run.refresh().is_over:
                run.cancel()
            raise

    def get_run(self, run: str = "latest") -> RunHandle:
        runs = self._resource / "runs"
        return RunHandle(runs, (runs / str(run)).call("GET", Run))

    def runs(self) -> Iterator[RunHandle]:
        """Yield the network's runs, the newest first."""
        runs = self._resource / "runs"
        return (RunHandle(runs, state) for state in runs.items(Run))

    def _frame(self, kind: str, name: str) -> "pl.DataFrame":
        return read_frame((self._resource / kind / name).send("GET", query={"format": "parquet"}).content)


def _write(resource: Resource, rows: Rows, fields: tuple[str, ...], options: dict[str, Any]) -> Write:
    return resource.call("POST", Write, body=rows_body(rows, fields), **_terms(options))


def _terms(options: dict[str, Any]) -> dict[str, Any]:
    query = dict(options)
    version = query.pop("expected_version", None)
    return {"query": query, "headers": {} if version is None else {"if-match": f'"{version}"'}}

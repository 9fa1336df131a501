"""Answers the questions of the labelling loop about a stored run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from hinlabel.db.database import Database
from hinlabel.demo import Demo
from hinlabel.errors import ConflictError
from hinlabel.insights import explaining, lists, predicting, schemas
from hinlabel.insights.loaded import LoadedRun, load_run
from hinlabel.methods.dispatch import core_errors
from hinlabel.networks import service as networks
from hinlabel.networks import writes
from hinlabel.networks.labels import put_labels
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.links import CodedLinks, put_links
from hinlabel.networks.objects import put_objects
from hinlabel.networks.schemas import Counts, Write
from hinlabel.results.service import Result, reading_result
from hinlabel.schemas import Page, PageQuery

_DEMO_LINKS = 30_000


@dataclass(frozen=True)
class Subject:
    """What a question is about: one type in a classifier's run."""

    database: Database
    network: str
    run: str
    type_name: str
    memory_bytes: int
    """What this process may use for a run's whole network."""

    @contextmanager
    def reading(self, *, is_detached: bool = False) -> Iterator[Result]:
        with reading_result(self.database, self.network, self.run, is_detached=is_detached) as result:
            result.require_classifier()
            result.require_type(self.type_name)
            yield result

    @contextmanager
    def loaded(self, object_id: str | None = None) -> Iterator[LoadedRun]:
        """No transaction is open in the block. An unknown object is refused before any work is done."""
        with self.reading(is_detached=True) as result:
            if object_id is not None:
                result.key_of(self.type_name, object_id)
        with core_errors():
            yield load_run(self.database, result, self.memory_bytes)


def explain(subject: Subject, query: schemas.ExplanationQuery) -> schemas.Explanation:
    with subject.loaded(query.id) as run:
        return explaining.explain(run, subject.type_name, query)


def list_neighbours(subject: Subject, query: schemas.NeighboursQuery) -> schemas.Neighbours:
    with subject.loaded(query.id) as run:
        return explaining.list_neighbours(run, subject.type_name, query)


def list_top(subject: Subject, query: schemas.TopQuery) -> Page[schemas.TopItem]:
    with subject.reading() as result:
        return lists.list_top(result, subject.type_name, query)


def list_suggestions(subject: Subject, query: PageQuery) -> Page[schemas.Suggestion]:
    with subject.loaded() as run:
        found = run.suggestions(subject.type_name)
    with networks.reading(subject.database, subject.network) as now:
        return lists.list_suggestions(run, found, now, subject.type_name, query)


def list_contradictions(subject: Subject, query: PageQuery) -> Page[schemas.Contradiction]:
    with subject.loaded() as run:
        found = run.contradictions[subject.type_name]
    with networks.reading(subject.database, subject.network) as now:
        return lists.list_contradictions(run, found, now, subject.type_name, query)


def list_changes(subject: Subject, query: schemas.ChangesQuery) -> schemas.Changes:
    with subject.reading() as result, replace(subject, run=query.since).reading() as earlier:
        return lists.list_changes(result, earlier, subject.type_name, query)


def summarize(subject: Subject) -> schemas.Summary:
    with subject.reading() as result:
        return lists.summarize(result, subject.type_name)


def predict(subject: Subject, objects: Sequence[schemas.NewObject]) -> Page[schemas.Prediction]:
    with subject.reading() as result:
        if not result.run.parameters.get("path"):
            return predicting.predict(result, subject.type_name, objects)
    with subject.loaded() as run:
        return predicting.predict(run.result, subject.type_name, objects, run.snapshot)


def fill_with_demo(target: networks.Target) -> Write:
    contents = Demo.generate(_DEMO_LINKS).contents()

    def fill(data: NetworkData) -> Counts:
        if any(entry.n_objects for entry in data.catalog.types.values()):
            raise ConflictError(f"The network {target.network!r} is not empty. Put the demo in a new one.")
        parts = [put_objects(data, name, rows) for name, rows in contents.objects.items()]
        parts += [put_links(data, name, CodedLinks.read(links)) for name, links in contents.links.items()]
        parts += [put_labels(data, name, rows) for name, rows in contents.labels.items()]
        return sum(parts, Counts())

    return writes.apply(target, fill)

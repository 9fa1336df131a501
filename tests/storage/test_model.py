"""Random histories of writes, deletes, sweeps and runs, against a model made of dictionaries."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from uuid import uuid4

import numpy as np
import polars as pl
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from sqlalchemy import select

from hinlabel.db import segments
from hinlabel.db.tables import placements
from hinlabel.formats.contents import Links
from hinlabel.formats.tables import labels_from_rows, links_from_rows
from hinlabel.methods.options import parse_options
from hinlabel.networks import labels, layout, links, objects, rows
from hinlabel.networks import service as networks
from hinlabel.results.schemas import ResultQuery
from hinlabel.results.service import list_results, reading_result
from hinlabel.runs import queue
from hinlabel.runs import service as runs
from hinlabel.worker.job import carry_out
from hinlabel_core.progress import silent
from tests.storage.test_sheets import n_segments

IDS = st.sampled_from("abcdefghijklé")
LINKS = st.lists(st.tuples(IDS, IDS, st.sampled_from([0.0, 0.5, 1.0, 3.0])), min_size=1, max_size=12)
LABELS = st.dictionaries(IDS, st.sampled_from(["red", "blue", None]), min_size=1, max_size=6)


@dataclass
class Model:
    objects: set = field(default_factory=set)
    links: dict = field(default_factory=dict)
    labels: dict = field(default_factory=dict)

    def scores(self):
        """GNetMine on one type, by a dense solve: ((α + 2λ) I - 2λ S) f = α y."""
        ids, classes = sorted(self.objects), sorted(set(self.labels.values()))
        weights = np.array([[self.links.get(frozenset((a, b)), 0.0) for b in ids] for a in ids])
        scale = np.where(weights.any(axis=0), weights.sum(axis=0), 1) ** -0.5
        known = np.array([[self.labels.get(a) == name for name in classes] for a in ids])
        solved = np.linalg.solve(0.5 * np.eye(len(ids)) - 0.4 * scale[:, None] * weights * scale, 0.1 * known)
        return {a: dict(zip(classes, row, strict=True)) for a, row in zip(ids, solved, strict=True)}


def table(listing, *columns):
    return pl.concat(listing.batches()).select(columns).rows()


def assert_holds(data, model):
    assert sorted(table(rows.list_objects(data, "x"), "id")) == sorted(zip(model.objects))
    assert sorted(table(rows.list_labels(data, "x"), "id", "label")) == sorted(model.labels.items())
    stored = table(rows.list_links(data, "r"), "source", "target", "weight")
    assert {frozenset(ends): weight for *ends, weight in stored} == model.links
    assert data.catalog.relations["r"].n_links == len(stored) == len(model.links)
    assert data.catalog.types["x"].n_objects == len(model.objects)
    assert data.catalog.classes == sorted(set(model.labels.values()))


def put_links(data, given):
    batch = links_from_rows([{"source": a, "target": b, "weight": weight} for a, b, weight in given])
    links.put_links(data, "r", links.CodedLinks.read(Links("x", "x", [batch])))


class History(RuleBasedStateMachine):
    def __init__(self, database):
        super().__init__()
        self.database, self.name, self.model = database, uuid4().hex, Model()
        self.queued, self.ended = {}, {}
        networks.create_network(database, self.name)
        self.link([("a", "b", 1.0)])
        self.label({"a": "red"})

    def writing(self):
        return networks.writing(self.database, self.name)

    @rule(given=LINKS)
    def link(self, given):
        with self.writing() as draft:
            put_links(draft.data, given)
        for *ends, weight in given:
            self.model.objects.update(ends)
            self.model.links[frozenset(ends)] = weight
        self.model.links = {ends: weight for ends, weight in self.model.links.items() if weight and len(ends) == 2}

    @rule(given=LABELS)
    def label(self, given):
        with self.writing() as draft:
            labels.put_labels(draft.data, "x", labels_from_rows([{"id": a, "label": b} for a, b in given.items()]))
        self.model.objects.update(given)
        self.model.labels = {a: name for a, name in (self.model.labels | given).items() if name}

    @rule(ids=st.sets(IDS, min_size=1, max_size=8))
    def delete_objects(self, ids):
        with self.writing() as draft:
            objects.delete_objects(draft.data, "x", pl.Series(sorted(ids)))
        self.model.objects -= ids
        self.model.links = {ends: weight for ends, weight in self.model.links.items() if not ends & ids}
        self.model.labels = {a: name for a, name in self.model.labels.items() if a not in ids}

    @rule(given=LINKS)
    def die_before_publishing(self, given):
        with pytest.raises(InterruptedError), self.writing() as draft:  # noqa: PT012
            put_links(draft.data, given)
            with self.database.reading() as connection:
                network_id = networks.find_network(connection, self.name).id
            with segments.saving(self.database, draft.data.sheets, network_id=network_id, version=draft.version + 1):
                raise InterruptedError

    @rule()
    def sweep(self):
        segments.sweep(self.database)
        with self.database.reading() as connection:
            ends = connection.scalars(select(placements.c.until_version)).all()
        assert n_segments(self.database) == len(ends)
        assert self.queued or self.ended or set(ends) == {None}

    @precondition(lambda self: self.model.labels)
    @rule()
    def queue_run(self):
        options = parse_options({"method": "gnetmine", "tolerance": 1e-10})
        self.queued[runs.start_run(self.database, self.name, options).id] = deepcopy(self.model)

    @precondition(lambda self: self.queued)
    @rule()
    def work(self):
        claim = queue.claim_next(self.database, 600)
        carry_out(self.database, claim, silent)
        self.ended[str(claim.run_id)] = self.queued.pop(str(claim.run_id))

    @precondition(lambda self: self.queued or self.ended)
    @rule(data=st.data())
    def delete_run(self, data):
        known = [*self.ended, *self.queued]
        run = known[data.draw(st.integers(0, len(known) - 1))]
        runs.delete_run(self.database, self.name, run)
        del (self.ended if run in self.ended else self.queued)[run]

    @invariant()
    def every_kept_version_reads_as_its_model(self):
        with networks.reading(self.database, self.name) as data:
            assert_holds(data, self.model)
        for run, model in self.ended.items():
            with reading_result(self.database, self.name, run) as result:
                assert_holds(result.data, model)
                scores = dict(table(list_results(result, "x", ResultQuery()), "id", "scores"))
            assert scores == {a: pytest.approx(row, abs=1e-6) for a, row in model.scores().items()}

    def teardown(self):
        networks.delete_network(self.database, self.name)
        assert n_segments(self.database) == 0


def test_storage_agrees_with_the_model(database, monkeypatch):
    full_size = layout._sheet
    monkeypatch.setattr(layout, "_sheet", lambda *given: replace(full_size(*given), segment_rows=3))
    monkeypatch.setattr(segments, "_STAGE_BYTES", 20)
    monkeypatch.setattr(database.cache.__class__, "update", lambda *_: None)  # a cache would hide a dropped segment

    run_state_machine_as_test(lambda: History(database), settings=settings(max_examples=6, stateful_step_count=25))

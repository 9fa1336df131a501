from concurrent.futures import ThreadPoolExecutor

import pytest

from hinlabel.formats.tables import labels_from_rows
from hinlabel.methods.options import parse_options
from hinlabel.networks import service as networks
from hinlabel.networks.labels import put_labels
from hinlabel.runs import queue, service
from hinlabel.worker.job import carry_out
from hinlabel_core.progress import silent
from tests.storage.test_sheets import n_segments

EXPIRED = -1


def relabel(database, label):
    with networks.writing(database, "n") as draft:
        put_labels(draft.data, "x", labels_from_rows([{"id": "a", "label": label}]))


@pytest.fixture
def start(database):
    networks.create_network(database, "n")
    relabel(database, "first")
    return lambda: service.start_run(database, "n", parse_options({"method": "gnetmine"})).id


def test_each_run_is_claimed_once(database, start):
    runs = [start() for _ in range(12)]

    with ThreadPoolExecutor(6) as pool:
        claims = list(pool.map(lambda _: queue.claim_next(database, 60), range(30)))

    assert sorted(claim.run_id for claim in claims if claim) == list(map(int, runs))


def test_a_worker_that_lost_its_lease_can_change_nothing(database, start):
    run = start()
    stale, current = queue.claim_next(database, EXPIRED), queue.claim_next(database, 60)

    carry_out(database, stale, silent)

    assert not queue.renew(database, stale, 60, 0.5)
    assert service.get_run(database, "n", run).status == "running"
    carry_out(database, current, silent)
    assert service.get_run(database, "n", run).status == "succeeded"


def test_a_run_that_keeps_killing_its_worker_fails_and_the_queue_goes_on(database, start):
    deadly, next_run = start(), start()

    claims = [queue.claim_next(database, EXPIRED) for _ in range(4)]

    assert [str(claim.run_id) for claim in claims] == [deadly, deadly, deadly, next_run]
    assert service.get_run(database, "n", deadly).error.code == "run_failed"


def test_a_run_keeps_its_version_alive_until_it_is_deleted(database, start):
    n_at_first, run = n_segments(database), start()
    for label in ("second", "third"):
        relabel(database, label)
    assert n_segments(database) == n_at_first + 1

    carry_out(database, queue.claim_next(database, 60), silent)

    assert service.get_run(database, "n", run).diagnostics.classes == ["first"]
    service.delete_run(database, "n", run)
    assert n_segments(database) == n_at_first

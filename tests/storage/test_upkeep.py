"""Retention, freed space, and backups."""

import os
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from sqlalchemy import select, update

from hinlabel.access.keys import create_key
from hinlabel.cli.main import main
from hinlabel.db import tables
from hinlabel.db.migrate import opened_database
from hinlabel.db.segments import sweep
from hinlabel.methods.options import parse_options
from hinlabel.networks import service as networks
from hinlabel.networks.keys import make_keys
from hinlabel.paging import Window
from hinlabel.runs import queue, service
from hinlabel.runs.retention import remove_old_runs
from hinlabel.worker.job import carry_out
from hinlabel_core.progress import silent
from tests.storage.test_queue import relabel
from tests.storage.test_sheets import n_segments


def run_on(database, label):
    networks.create_network(database, "n")
    relabel(database, label)
    run = service.start_run(database, "n", parse_options({"method": "gnetmine"})).id
    carry_out(database, queue.claim_next(database, 60), silent)
    return run


def command(*arguments, url):
    return CliRunner().invoke(main, [*map(str, arguments), "--database-url", str(url)])


def contents(database):
    kept = (table for table in tables.metadata.sorted_tables if table is not tables.workers)
    with database.reading() as connection:
        return {table.name: connection.execute(select(table).order_by(*table.primary_key)).all() for table in kept}


def test_retention_spares_recent_runs_open_ones_and_the_newest_result(database):
    _, recent, newest = (run_on(database, label) for label in ("a", "b", "c"))
    waiting = service.start_run(database, "n", parse_options({})).id
    with database.writing() as connection:
        age = update(tables.runs).values(finished_at=tables.runs.c.finished_at - 3 * 86_400)
        connection.execute(age.where(tables.runs.c.id != int(recent)))
    n_before = n_segments(database)

    remove_old_runs(database, 2)

    listed = service.list_runs(database, "n", Window.at(None, 10)).items
    assert [run.id for run in listed] == [waiting, newest, recent]
    assert n_segments(database) < n_before


def test_deleting_a_network_frees_its_space(database):
    networks.create_network(database, "n")
    with networks.writing(database, "n") as draft:
        make_keys(draft.data, "x", pl.Series([os.urandom(50).hex() for _ in range(40_000)]))
    sweep(database)
    file = Path(database.url.database)
    assert not database.is_sqlite or file.stat().st_size > 4_000_000

    networks.delete_network(database, "n")
    sweep(database)

    assert n_segments(database) == 0
    assert not database.is_sqlite or file.stat().st_size < 1_000_000


@pytest.mark.parametrize("is_move", [False, True])
def test_a_backup_or_a_sqlite_file_restores_whole(new_database_url, tmp_path, is_move):
    file, target_url = tmp_path / "copy.db", new_database_url()
    with opened_database(f"sqlite:///{file}" if is_move else new_database_url()) as source:
        last = [run_on(source, label) for label in ("a", "b")][-1]
        create_key(source, "all", "admin")
        create_key(source, "one", "read", ["n"])
        if not is_move:
            assert [command("backup", file, url=source.url).exit_code for _ in range(2)] == [0, 3]

        assert [command("restore", file, url=target_url).exit_code for _ in range(2)] == [0, 3]

        with opened_database(target_url) as target:
            assert contents(target) == contents(source)
            assert int(run_on(target, "c")) > int(last)
            assert networks.create_network(target, "next")[1]


@pytest.mark.parametrize("text", ["", "not a database, though long enough to have a header" * 9])
def test_a_file_that_is_no_backup_is_refused(database, tmp_path, text):
    (tmp_path / "file").write_text(text)

    assert "cannot be read as a backup" in command("restore", tmp_path / "file", url=database.url).stderr

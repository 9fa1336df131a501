"""Bulk-loads links into an indexed table with a row for each, by each database's fastest route."""

import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import psycopg


def bulk_load(database_url: str, paths: list[Path]) -> None:
    """The index is built after the load, which is quicker than keeping it up to date."""
    if database_url.startswith("sqlite"):
        with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"))) as connection, connection:
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -500000"
            )
            for number, path in enumerate(paths):
                connection.execute(f"CREATE TABLE links{number} (source TEXT, target TEXT)")
                rows = pl.read_csv(path, infer_schema=False).iter_rows(buffer_size=10_000)
                connection.executemany(f"INSERT INTO links{number} VALUES (?, ?)", rows)
                connection.execute(f"CREATE UNIQUE INDEX ends{number} ON links{number} (source, target)")
        return
    with psycopg.connect(database_url) as connection, connection.cursor() as cursor:
        cursor.execute("SET maintenance_work_mem = '500MB'")
        for number, path in enumerate(paths):
            columns = '(source TEXT COLLATE "C", target TEXT COLLATE "C")'
            # A later vacuum of this table would slow down whatever is being timed then.
            cursor.execute(f"CREATE TABLE links{number} {columns} WITH (autovacuum_enabled = false)")
            with cursor.copy(f"COPY links{number} FROM STDIN (FORMAT csv, HEADER)") as copy, path.open("rb") as file:
                while chunk := file.read(2**20):
                    copy.write(chunk)
            cursor.execute(f"CREATE UNIQUE INDEX ON links{number} (source, target)")

"""Times reading a table of links in each format, checks included, beside the format's parser alone.

python -m benchmarks.tables [N_ROWS ...]
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from benchmarks.timing import duration, print_table, race
from hinlabel.formats import media
from hinlabel.formats.tables import read_links
from hinlabel.formats.upload import Upload

Writer = Callable[[pl.DataFrame, Path], object]
Parser = Callable[[Path], object]


def delimited(media_type: str, separator: str, **options: object) -> tuple[str, Writer, Parser]:
    return (
        media_type,
        lambda links, path: links.write_csv(path, separator=separator, **options),
        lambda path: pl.read_csv(path, separator=separator, infer_schema=False),
    )


def write_workbook(links: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        links.write_excel(file)


FORMATS: dict[str, tuple[str, Writer, Parser]] = {
    "CSV": delimited(media.CSV, ","),
    "CSV, all quoted": delimited(media.CSV, ",", quote_style="always"),
    "CSV, decimal commas": delimited(media.CSV, ";", decimal_comma=True),
    "CSV, gzip": delimited(media.CSV, ",", compression="gzip", check_extension=False),
    "TSV": delimited(media.TSV, "\t"),
    "edge list": delimited(media.TEXT, " ", include_header=False),
    "JSON": (media.JSON, pl.DataFrame.write_json, lambda path: json.loads(path.read_bytes())),
    "JSON Lines": (media.NDJSON, pl.DataFrame.write_ndjson, pl.read_ndjson),
    "Parquet": (media.PARQUET, pl.DataFrame.write_parquet, pl.read_parquet),
    "Arrow file": (media.ARROW, pl.DataFrame.write_ipc, lambda path: pl.read_ipc(path.read_bytes())),
    "Arrow stream": (media.ARROW_STREAM, pl.DataFrame.write_ipc_stream, pl.read_ipc_stream),
    "xlsx": (
        media.XLSX,
        write_workbook,
        lambda path: fastexcel.read_excel(path.read_bytes()).load_sheet(0).to_polars(),
    ),
}


def random_links(n_rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    papers, authors = rng.integers(n_rows // 3 + 1, size=(2, n_rows))
    return pl.DataFrame({"source": papers, "target": authors, "weight": rng.random(n_rows).round(2)}).with_columns(
        source=pl.format("conf/kdd/{}", "source"), target=pl.format("author{}", "target")
    )


def measure(name: str, links: pl.DataFrame, path: Path) -> list[str]:
    media_type, write, parse = FORMATS[name]
    write(links, path)
    rivals = {
        "ours": lambda: pl.concat(read_links(Upload(path, media_type), "paper", "author")),
        "parser": lambda: parse(path),
    }
    ours, parser = race(rivals, n_rounds=5).values()
    if not ours.result.drop("row").equals(links):
        raise SystemExit(f"{name} was misread.")
    return [
        name,
        f"{links.height:,}",
        duration(ours.median),
        f"{links.height / ours.median:,.0f}",
        duration(parser.median),
        f"{parser.speedup_over(ours):.1f}",
    ]


def rows(sizes: list[int]) -> Iterator[list[str]]:
    tables = [random_links(n_rows) for n_rows in sizes]
    with tempfile.TemporaryDirectory() as folder:
        for name in FORMATS:
            yield from (measure(name, links, Path(folder, "links")) for links in tables)


if __name__ == "__main__":
    header = ["format", "rows", "read and checked", "rows a second", "parser alone", "times as long"]
    print_table(header, rows([int(size) for size in sys.argv[1:]] or [1_000, 100_000]))

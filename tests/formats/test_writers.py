import csv
import io
import json
import zipfile

import fastexcel
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hinlabel.errors import TooLargeError
from hinlabel.formats import writers
from hinlabel.formats.writers import MEDIA_TYPES, write_table
from tests.formats.tables import Reader

RESULTS = pl.DataFrame(
    {
        "id": ["007", "-5", "=1+1"],
        "label": pl.Series(["@db", None, "ml"], dtype=pl.Enum(["@db", "ml"])),
        "confidence": pl.Series([0.837, None, -0.5], dtype=pl.Float32),
        "scores": [{"@db": 0.75, "ml": 0.25}, None, {"@db": 0.0, "ml": 1.0}],
        "vector": [None, [1.0, -2.0], [3.0, 4.0]],
    }
)
FLAT_HEADER = ["id", "label", "confidence", "scores.@db", "scores.ml", "vector.0", "vector.1"]
FORMULAS = ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", " =1", "{=1}", "<r></r></is><f>1</f><is><r></r>"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("tables"))


def written(table, format):
    return b"".join(write_table(table.iter_slices(1) if table.height else [table], format))


def sheet(content):
    return fastexcel.read_excel(content).load_sheet(0).to_polars()


@pytest.mark.parametrize("n_rows", [3, 0])
@pytest.mark.parametrize(("format", "parse"), [("parquet", pl.read_parquet), ("arrow", pl.read_ipc)])
def test_columnar_formats_keep_the_table(format, parse, n_rows):
    table = parse(written(RESULTS.head(n_rows), format))

    assert (table.schema, table.rows()) == (RESULTS.schema, RESULTS.head(n_rows).rows())


def test_json_lines_stay_nested():
    rows = list(map(json.loads, written(RESULTS, "ndjson").splitlines()))

    assert rows[1:] == RESULTS.to_dicts()[1:]


def test_csv_is_flat_with_one_header():
    assert list(csv.reader(io.StringIO(written(RESULTS, "csv").decode()))) == [
        FLAT_HEADER,
        ["007", "'@db", "0.837", "0.75", "0.25", "", ""],
        ["-5", "", "", "", "", "1.0", "-2.0"],
        ["'=1+1", "ml", "-0.5", "0.0", "1.0", "3.0", "4.0"],
    ]


def test_workbook_keeps_text_as_text_and_numbers_as_numbers():
    table = sheet(written(RESULTS, "xlsx"))

    assert table.columns == FLAT_HEADER
    assert table.rows() == [
        ("007", "@db", 0.837, 0.75, 0.25, None, None),
        ("-5", None, None, None, None, 1.0, -2.0),
        ("=1+1", "ml", -0.5, 0.0, 1.0, 3.0, 4.0),
    ]


def test_empty_table_keeps_its_header():
    empty = RESULTS.drop("vector").clear()

    assert written(empty, "csv").decode() == ",".join(FLAT_HEADER[:5]) + "\n"
    assert sheet(written(empty, "xlsx")).columns == FLAT_HEADER[:5]


def test_no_cell_can_run_as_a_formula():
    table = pl.DataFrame({"=header": FORMULAS})

    cells = [cell for (cell,) in csv.reader(io.StringIO(written(table, "csv").decode()))]
    content = written(table, "xlsx")

    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert sheet(content).to_dict(as_series=False) == {"=header": FORMULAS}


@pytest.mark.parametrize("format", ["csv", "ndjson", "parquet", "arrow"])
def test_all_but_workbooks_go_out_before_the_last_batch_is_read(format):
    batches = iter([RESULTS.drop("vector")] * 3)

    assert next(write_table(batches, format))
    assert len(list(batches)) == 2


@pytest.mark.parametrize("ids", [pl.int_range(1_048_576, eager=True), ["x" * 32_768]], ids=["rows", "characters"])
def test_table_too_large_for_excel_is_refused_before_any_byte(ids):
    with pytest.raises(TooLargeError, match="csv or parquet"):
        next(write_table([pl.DataFrame({"id": ids})], "xlsx"))


@pytest.mark.parametrize("format", writers.MEDIA_TYPES)
def test_results_can_be_read_back_as_labels(read, format):
    assert read.labels(written(RESULTS, format), MEDIA_TYPES[format]) == RESULTS.select("id", "label").rows()


TEXTS = st.text("=+-@'\",;\t\n 5aé#", min_size=1, max_size=5).map(str.strip).filter(bool)


@given(st.dictionaries(TEXTS, st.none() | TEXTS, min_size=1, max_size=8))
def test_csv_is_read_back_to_the_same_ids_and_labels(read, labels):
    table = pl.DataFrame(list(labels.items()), schema={"id": pl.String, "label": pl.String}, orient="row")

    assert read.labels(written(table, "csv")) == list(labels.items())


@pytest.mark.parametrize(
    ("format", "parse"),
    [("csv", pl.read_csv), ("ndjson", pl.read_ndjson), ("parquet", pl.read_parquet), ("arrow", pl.read_ipc)],
)
def test_a_large_batch_goes_out_in_small_chunks(format, parse):
    table = pl.select(number=pl.int_range(600_000).hash().cast(pl.Float64)).with_columns(
        text="x" + pl.col("number").cast(pl.String)
    )

    chunks = list(write_table([table], format))

    assert max(map(len, chunks)) <= 2**21
    assert parse(b"".join(chunks))["text"].equals(table["text"])

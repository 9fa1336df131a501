"""The rules that all formats share, and the formats that are not delimited text."""

import csv
import gzip
import io
import json
import subprocess
import sys

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from hinlabel.errors import HinlabelError, InvalidDataError, TooLargeError, UnsupportedMediaTypeError
from hinlabel.formats import media
from hinlabel.formats.contents import LABEL_SCHEMA, LINK_SCHEMA, OBJECT_SCHEMA
from hinlabel.formats.tables import (
    columnar,
    labels_from_rows,
    link_columns,
    links_from_rows,
    objects_from_rows,
    read_labels,
    read_links,
    read_objects,
    reading,
    records,
)
from hinlabel.formats.upload import Upload
from tests.formats.tables import Reader, saved, workbook

every_format = pytest.mark.parametrize("media_type", media.TABLE_MEDIA_TYPES)
LINKS = pl.DataFrame({"source": [7, 8, 10**14], "target": ["007", "NA", "Zoë Li"], "weight": [1 / 3, None, 1e-12]})


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("tables"))


@every_format
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_format_gives_the_same_links(read, media_type, pack):
    links = read.links(pack(saved(LINKS, media_type)), media_type)

    assert links == [("7", "007", pytest.approx(1 / 3, rel=1e-15)), ("8", "NA", 1.0), (str(10**14), "Zoë Li", 1e-12)]


@every_format
@pytest.mark.parametrize("n_rows", [1, 0])
def test_tables_have_their_schemas(read, media_type, n_rows):
    if media_type == media.NDJSON and not n_rows:
        with pytest.raises(InvalidDataError, match="empty"):
            read.links(b"", media_type)
        return
    labels = pl.DataFrame({"id": ["a"], "label": [1]}).head(n_rows)

    tables = [
        pl.concat(read_links(read.upload(saved(LINKS.head(n_rows), media_type), media_type), "a", "b")),
        read_labels(read.upload(saved(labels, media_type), media_type), "a"),
        read_objects(read.upload(saved(labels.select("id"), media_type), media_type), "a"),
    ]

    assert [table.schema for table in tables] == [LINK_SCHEMA, LABEL_SCHEMA, OBJECT_SCHEMA]
    assert [table["row"].to_list() for table in tables] == [[1] * n_rows] * 3


@pytest.mark.parametrize("weight", [-1.0, float("nan"), float("inf")])
@pytest.mark.parametrize("media_type", [media.JSON, media.CSV, media.PARQUET])
def test_bad_weight_is_refused_naming_its_row(read, media_type, weight):
    links = LINKS.with_columns(weight=pl.Series([1.0, 0.0, weight]))
    content = json.dumps(links.to_dicts()) if media_type == media.JSON else saved(links, media_type)

    with pytest.raises(InvalidDataError, match=rf"(?i)row 3.*column 'weight': '?{weight}"):
        read.links(content, media_type)


@every_format
def test_two_classes_for_one_object_are_refused_naming_both_rows(read, media_type):
    labels = pl.DataFrame({"id": ["a", "b", "a", "a"], "label": ["ml", "db", "ml", "db"]})

    with pytest.raises(InvalidDataError, match=r"'a' has the class 'ml' in row 1.* 'db' in row 4"):
        read.labels(saved(labels, media_type), media_type)


@every_format
def test_empty_label_is_unlabelled_unless_another_row_gives_one(read, media_type):
    labels = pl.DataFrame({"id": ["a", "b", "c", "c"], "label": ["", None, "ml", None]})

    assert read.labels(saved(labels, media_type), media_type) == [("a", None), ("b", None), ("c", "ml"), ("c", "ml")]


@pytest.mark.parametrize("media_type", ["", "application/x-www-form-urlencoded", "application/pdf"])
def test_other_media_types_are_refused_at_once(read, media_type):
    with pytest.raises(UnsupportedMediaTypeError, match="application/json, text/csv"):
        read_links(read.upload("a,b\n", media_type), "a", "b")


def test_media_types_by_alias_and_suffix(read):
    assert read.ids("id\n1\n", "application/csv") == ["1"]
    assert [media.media_type_of(name) for name in ("a.b/X.CSV.gz", "x.jsonl", "x.bib")] == [
        media.CSV,
        media.NDJSON,
        None,
    ]


def test_media_types_load_without_polars():
    code = "import sys, hinlabel.formats.media; sys.exit('polars' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_OBJECT_ROWS", 2)

    assert read.ids("id\n1\n2\n") == ["1", "2"]
    with pytest.raises(TooLargeError, match="over 2 rows"):
        read.ids("id\n1\n2\n3\n")


def test_json_ids_are_taken_exactly():
    rows = [{"source": " a ", "target": 10**30}, {"source": "e\u0301", "target": "'=x", "weight": 2}]

    assert links_from_rows(rows).rows() == [(1, " a ", str(10**30), 1.0), (2, "e\u0301", "'=x", 2.0)]
    assert labels_from_rows([{"id": 1, "label": 0}]).rows() == [(1, "1", "0")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('{"source": "a", "target": "b", "wieght": 2}', "'wieght' is unknown. The fields are 'source', 'target', 'w"),
        ('{"source": "a"}', "'target' is missing"),
        ('{"source": 1.0, "target": "b"}', "1.0 is not valid text or an integer"),
        ('{"source": true, "target": "b"}', "True is not"),
        ('{"source": null, "target": "b"}', "is empty"),
        ('{"source": "", "target": "b"}', "is empty"),
        ('{"source": "\\ud800", "target": "b"}', "is not valid text"),
        ('{"source": "a\\u0000", "target": "b"}', "NUL"),
        ('{"source": "a", "target": "b", "weight": "2"}', "without quotes"),
        ('{"source": "a", "target": "b", "weight": 1' + "0" * 400 + "}", "not a finite"),
        ('["a", "b"]', "not a JSON object"),
    ],
)
def test_bad_json_row_is_named(read, row, message):
    good = '{"source": "a", "target": "b"}'

    with pytest.raises(InvalidDataError, match=f"row 2.*{message}"):
        read.links(f"[{good}, {row}, {good}]", media.JSON)


@pytest.mark.parametrize("body", ["", "[{", "{}", "[" * 100_000], ids=len)
def test_body_that_is_no_json_array_is_refused(read, body):
    with pytest.raises(InvalidDataError, match="array"):
        read.links(body, media.JSON)


def test_json_lines_may_add_fields_in_later_blocks(read, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_CHARS", 60)
    text = '{"author": "a", "paper": 1}\n\n' * 5 + '{"paper": 2, "author": "b", "weight": 3, "note": []}\n'

    assert read.links(text, media.NDJSON) == [("1", "a", 1.0)] * 5 + [("2", "b", 3.0)]
    with pytest.raises(InvalidDataError, match=r"row 7 \(line 12\)"):
        read.links(text + '{"paper": 3}', media.NDJSON)


@pytest.mark.parametrize("media_type", [media.CSV, media.NDJSON, media.PARQUET, media.XLSX])
def test_other_columns_become_attributes_or_the_vector(read, media_type):
    objects = pl.DataFrame(
        {"Paper": ["p", "q"], "name": ["P", None], "x10": [3.0, None], "x2": [0.5, None], "note": ['a "b"', None]}
    )

    first, second = read.objects(saved(objects, media_type), media_type, vector_columns="x*")

    assert (*first[:2], json.loads(first[2]), first[3]) == ("p", "P", {"note": 'a "b"'}, [0.5, 3.0])
    assert second == ("q", None, None, None)


@pytest.mark.parametrize("media_type", [media.CSV, media.NDJSON, media.PARQUET, media.ARROW])
def test_attributes_and_vector_columns_are_read(read, media_type):
    nested = {"attributes": [{"year": 2019}], "vector": [[1, 2]]}
    as_text = {name: [json.dumps(values[0])] for name, values in nested.items()}
    objects = pl.DataFrame({"id": ["p"], **(as_text if media_type == media.CSV else nested), "note": ["x"]})

    ((_, _, attributes, vector),) = read.objects(saved(objects, media_type), media_type)

    assert (json.loads(attributes), vector) == ({"year": 2019, "note": "x"}, [1.0, 2.0])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"vector": [1]}, "2 numbers in row 1 and 1 in row 2"),
        ({"vector": [1, float("nan")]}, "row 2.* finite numbers"),
        ({"vector": [1, None]}, "row 2.* finite numbers"),
        ({"vector": [1, True]}, "row 2.* finite numbers"),
        ({"vector": []}, "row 2.* finite numbers"),
        ({"attributes": [1]}, "row 2.* not a JSON object"),
        ({"attributes": {"x": float("nan")}}, "row 2.* without NaN"),
    ],
)
def test_bad_objects_are_refused(row, message):
    with pytest.raises(InvalidDataError, match=message):
        objects_from_rows([{"id": "a", "vector": [1, 2]}, {"id": "b", **row}])


def test_vector_columns_must_exist_and_be_filled(read):
    with pytest.raises(InvalidDataError, match="No column matches"):
        read.objects("id,y0\na,1\n", vector_columns="x*")
    with pytest.raises(InvalidDataError, match=r"row 1.*column 'x1': the value is empty"):
        read.objects("id,x0,x1\na,1,\n", vector_columns="x*")


def test_typed_columns_become_text_only_if_exact(read):
    labels = pl.DataFrame({"id": pl.Series(["a", "b"], dtype=pl.Categorical), "label": [1.0, float("nan")]})

    assert read.labels(saved(labels, media.PARQUET), media.PARQUET) == [("a", "1"), ("b", None)]
    for inexact in (1.5, 2.0**60, [1], b"\xff"):
        with pytest.raises(InvalidDataError, match="text or integers"):
            read.ids(saved(pl.DataFrame({"id": [inexact]}), media.PARQUET), media.PARQUET)


@pytest.mark.parametrize("media_type", [media.PARQUET, media.ARROW, media.ARROW_STREAM])
def test_columnar_files_come_in_batches(read, media_type, monkeypatch):
    monkeypatch.setattr(columnar, "BATCH_ROWS", 4)
    links = pl.DataFrame({"source": range(10), "target": list("abcdefghij")})

    batches = list(read_links(read.upload(saved(links, media_type), media_type), "a", "b"))

    assert max(map(len, batches)) == 4
    assert pl.concat(batches).rows() == [(n + 1, str(n), letter, 1.0) for n, letter in enumerate("abcdefghij")]


def test_arrow_stream_of_several_record_batches_keeps_its_dictionary(read, monkeypatch):
    monkeypatch.setattr(columnar, "BATCH_ROWS", 250_000)
    n_links = 600_000
    target = (pl.col("source") % 3).cast(pl.String).cast(pl.Enum(["0", "1", "2"]))
    links = pl.select(source=pl.int_range(n_links)).with_columns(target=target)

    batches = list(read_links(read.upload(saved(links, media.ARROW_STREAM), media.ARROW), "a", "b"))

    assert max(map(len, batches)) < n_links
    assert pl.concat(batches).select("source", "target").equals(links.cast(pl.String))


@pytest.mark.parametrize("media_type", [media.PARQUET, media.ARROW, media.ARROW_STREAM, media.XLSX])
def test_binary_file_that_is_cut_short_or_of_another_format_is_refused(read, media_type):
    for content in (saved(LINKS, media_type)[:-30], b"source,target\na,b\n", b""):
        with pytest.raises(InvalidDataError, match="cannot be read as"):
            read.links(content, media_type)


def test_damaged_arrow_is_read_or_refused_with_our_own_error(read):
    content = saved(LINKS, media.ARROW_STREAM)
    n_refused = 0
    for place in range(6, len(content), 8):
        try:
            read.links(content[:place] + b"\x7f" + content[place + 1 :], media.ARROW_STREAM)
        except InvalidDataError:
            n_refused += 1

    assert n_refused > 10


def test_sheet_with_margins_a_title_and_notes(read):
    rows = [["Authors"], [], [" ID ", "Label"], [7, "ml", None, "check"], [], ["007", 2], [8, None]]

    assert read.labels(workbook([["Read me"]], rows, corner=(2, 1)), media.XLSX) == [
        ("7", "ml"),
        ("007", "2"),
        ("8", None),
    ]
    with pytest.raises(InvalidDataError, match=r"row 4 \(line 10\)"):
        read.labels(workbook([*rows, [None, "ml"]], corner=(2, 1)), media.XLSX)


def test_sheet_without_a_header(read):
    assert read.links(workbook([[1, 2], [2, 3]]), media.XLSX) == [("1", "2", 1.0), ("2", "3", 1.0)]


def test_workbook_with_two_fitting_sheets_is_refused(read):
    with pytest.raises(InvalidDataError, match="'Sheet1', 'Sheet2', and 2 of them"):
        read.ids(workbook([["id"], [1]], [["id"], [2]]), media.XLSX)


@pytest.mark.parametrize(
    ("cell", "value", "error", "message"),
    [("C2", "#N/A", InvalidDataError, "Cell C2 holds an error"), ("XFD1000000", 1, TooLargeError, "stray cells")],
)
def test_error_cell_or_far_cell_is_refused(read, cell, value, error, message):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["source", "target", "weight"])
        sheet.write_row(1, 0, ["a", "b"])
        sheet.write_formula(cell, "=Z1", None, value)

    with pytest.raises(error, match=message):
        read.links(buffer.getvalue(), media.XLSX)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "a", "\0", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["k", "\ud800"]), inner),
    max_leaves=3,
)
NAMES = st.sampled_from(["id", "label", "name", "vector", "attributes", "weight", "vector.0", "", "*", "^.*$"])


@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=3), max_size=3))
@settings(max_examples=50)
def test_any_json_is_read_or_refused_with_our_own_error(read, rows):
    rows = [{"id": "x", **row} for row in rows]
    for file in ((json.dumps(rows), media.JSON), ("\n".join(map(json.dumps, rows)), media.NDJSON)):
        for reader in (read.links, read.labels, read.objects):
            try:
                assert len(reader(*file)) == len(rows)
            except HinlabelError:
                continue


def plain_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(map(tuple, csv.reader(file)))


def test_real_links_match_the_csv_module(shared):
    paths = sorted((shared / "data").glob("*/*-*.csv"))
    assert paths
    for path in paths:
        header, *rows = plain_rows(path)
        upload = Upload(path, media.CSV)

        links = pl.concat(read_links(upload, *path.stem.split("-")))

        assert links.select("source", "target").rows() == rows, path
        assert link_columns(upload) == list(header), path


def test_real_labels_names_and_points_match_the_csv_module(shared):
    data = shared / "data"
    for path in [*data.glob("*/truth/*.csv"), *data.glob("*/known/*-0.csv")]:
        assert read_labels(Upload(path, media.CSV), "x").drop("row").rows() == plain_rows(path)[1:], path
    for path in data.glob("*/names/*.csv"):
        names = [(key, name.strip()) for key, name in plain_rows(path)[1:]]
        assert read_objects(Upload(path, media.CSV), "x").select("id", "name").rows() == names, path
    path = data / "digits/points/image.csv"

    points = read_objects(Upload(path, media.CSV), "image", vector_columns="x*")

    assert points["vector"].to_list() == [list(map(float, row[1:])) for row in plain_rows(path)[1:]]


def test_snap_edge_list_has_the_counts_in_its_comment(shared):
    links = pl.concat(read_links(Upload(shared / "files/snap-CA-GrQc.txt", media.TEXT), "author", "author"))

    assert links.height == 28_980
    assert pl.concat([links["source"], links["target"]]).n_unique() == 5_242

import gzip
import subprocess
import sys
from typing import get_args

import pytest

from benchmarks.imports import sample
from hinlabel.formats.detection import ImportFormat, detect_format


@pytest.mark.parametrize("format", get_args(ImportFormat))
def test_the_content_shows_the_format_however_it_is_saved(format, tmp_path):
    text = sample(format, 3)
    for content in (text.encode(), gzip.compress(text.encode()), text.replace("\n", "\r\n").encode("utf-16")):
        (tmp_path / "download.txt").write_bytes(content)

        assert detect_format(tmp_path / "download.txt") == format


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"# comment\n1\t2\n",
        b"id,title,authors\np1,Trees,Lee\n",
        b"source,target\n@ann,@bo\n",
        b"source,target\nhttps://openalex.org/W1,https://openalex.org/W2\n",
        b'{"source": "https://openalex.org/W1", "target": "nodes"}\n',
        b'[{"id": "a", "attributes": {"links": []}}]',
        b'{"id": "a", "attributes": {"links": []}}\n',
        b"\x1f\x8b damaged",
    ],
)
def test_a_plain_table_has_no_import_format(content, tmp_path):
    (tmp_path / "table.csv").write_bytes(content)

    assert detect_format(tmp_path / "table.csv") is None


def test_the_name_decides_where_the_first_bytes_do_not(tmp_path):
    (tmp_path / "Library.BIB.gz").write_bytes(gzip.compress(b"% nothing yet\n"))

    assert detect_format(tmp_path / "Library.BIB.gz") == "bibtex"


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("detection", {"polars", "numpy"}), ("imports", {"networkx", "bibtexparser", "rispy", "scipy"})],
)
def test_importing_loads_no_parser(module, unwanted):
    code = f"import sys, hinlabel.formats.{module}; print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert not unwanted & set(loaded)

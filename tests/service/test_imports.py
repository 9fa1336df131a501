import gzip

import pytest

from tests.service.api import ok, problem

BIBTEX = """
@article{one, title = {Query Plans}, author = {Writer, First and Second Writer}, journal = {Data}, doi = {10.1/ONE}}
@article{broken, title = {Never closed
@article{two, title = {Neural Plans}, author = {First Writer}, journal = {Data}, year = 2020}
"""
RIS = "TY  - JOUR\nTI  - Query Plans\nAU  - Writer, First\nJO  - Data\nDO  - https://doi.org/10.1/one\nER  - \n"


def test_a_bibliography_imports_once_and_names_what_it_left_out(network):
    first = ok(network.post("/imports", BIBTEX, format="bibtex"))
    described = ok(network.get())
    again = ok(network.post("/imports", gzip.compress(BIBTEX.encode())))

    assert described["types"] | {"term": 0} == {"paper": 2, "author": 2, "venue": 1, "term": 0}
    assert (first["n_skipped"], first["links"]["paper-author"]["n_added"]) == (1, 3)
    assert "broken" in first["skipped"][0]["record"]
    assert (again["n_added"], again["n_changed"], again["version"]) == (0, 0, first["version"])
    assert ok(network.get()) == described


def test_the_same_paper_in_two_formats_is_one_paper(network):
    ok(network.post("/imports", BIBTEX))

    assert ok(network.post("/imports", RIS))["n_objects_created"] == 0


@pytest.mark.parametrize(
    ("body", "query", "named"),
    [
        (RIS, {"format": "bibtex"}, "'ris'"),
        ("a,b\n1,2\n", {}, "format"),
        (RIS, {"format": "archive"}, "archive"),
        ("", {}, "format"),
    ],
)
def test_a_file_of_another_format_is_refused_and_nothing_is_stored(network, body, query, named):
    assert named in problem(network.post("/imports", body, **query), 422, "invalid_data")
    assert ok(network.get())["version"] == 0


def test_every_real_export_imports(network, shared):
    others = {"README.md", "dblp.dtd", "snap-CA-GrQc.txt"}
    for path in sorted(path for path in (shared / "files").iterdir() if path.name not in others):
        imported = ok(network.post("/imports", path.read_bytes()))

        assert imported["n_records"] > 0, path.name
        assert sum(counts["n_added"] + counts["n_unchanged"] for counts in imported["links"].values()) > 0, path.name
        assert ok(network.post("/imports", path.read_bytes()))["version"] == imported["version"], path.name

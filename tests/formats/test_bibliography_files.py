"""Real exports, against counts taken from their text in another way."""

import csv
import gzip
import json
import re

import pytest

from hinlabel.formats.detection import detect_format
from tests.formats.importing import ids, imported, names, network, pairs


def read(shared, name):
    path = shared / "files" / name
    return imported(path, detect_format(path)), path.read_text("utf-8-sig")


def test_dblp_bibtex_has_the_venues_that_a_person_would_write(shared):
    contents, text = read(shared, "dblp-kdd-sigir-sigmod-2019.bib")
    venues = re.findall(r"^@\w+\{DBLP:conf/(\w+)/", text, re.M)
    authors = re.findall(r"^  author += \{(.*?)\},\n  \w+ +=", text, re.M | re.S)

    assert ids(contents, "venue") == {"KDD", "SIGIR", "SIGMOD"}
    assert sorted(venue.lower() for _, venue in pairs(contents, "paper-venue")) == sorted(venues)
    assert len(ids(contents, "paper")) == contents.n_records == 815
    assert len(pairs(contents, "paper-author")) == sum(len(set(re.split(r" and\s+", field))) for field in authors)
    assert not re.search(r"[\\{}]", "".join([*ids(contents, "author"), *names(contents, "paper").values()]))


@pytest.mark.parametrize("name", ["scopus.ris", "zotero.ris"])
def test_ris_files(shared, name):
    contents, text = read(shared, name)

    assert ids(contents, "paper") == {doi.lower() for doi in re.findall(r"^DO  - (\S+)", text, re.M)}
    assert len(pairs(contents, "paper-author")) == text.count("\nAU  - ")
    assert len(ids(contents, "venue")) == len(set(re.findall(r"^t2  - (.*)", text.lower(), re.M)))


def test_scopus_csv_whose_rows_differ_in_length(shared):
    contents, text = read(shared, "scopus.csv")
    rows = list(csv.reader(text.splitlines()))[1:]

    assert ids(contents, "paper") == {row[12].lower() or row[-1] for row in rows}
    assert ids(contents, "author") == {id for row in rows for id in re.findall(r"\d+", row[1])}
    assert names(contents, "author")["57202138757"] == "J. C. Phillips"
    assert {"BIBM", "SCSC", "ICCSA", "Proceedings of the IEEE"} <= ids(contents, "venue")
    assert not contents.skipped


def test_web_of_science_with_its_citations(shared):
    contents, text = read(shared, "wos-plaintext.txt")
    cited = "10.1016/j.joi.2017.08.007"
    citing = [record for record in text.split("\nER") if re.search(f"DOI .*{cited}", record)]

    assert ids(contents, "paper") == {doi.lower() for doi in re.findall(r"^DI (\S+)", text, re.M)}
    assert len(ids(contents, "paper")) == text.count("\nPT ")
    assert len(pairs(contents, "paper-author")) == "".join(re.findall(r"^AF .*\n(?:   .*\n)*", text, re.M)).count("\n")
    assert sum(target == cited for _, target in pairs(contents, "paper-paper")) == len(citing) > 0
    assert "Journal of Informetrics" in ids(contents, "venue")


@pytest.mark.parametrize("name", ["openalex-works-page.json", "openalex-works.jsonl"])
def test_openalex_json(shared, name):
    contents, text = read(shared, name)
    works = json.loads(text)["results"] if name.endswith("json") else list(map(json.loads, text.splitlines()))
    authors = {authorship["author"]["id"] for work in works for authorship in work["authorships"]} - {None}

    assert ids(contents, "paper") == {(work["doi"] or work["id"]).split("/", 3)[3] for work in works}
    assert {id for id in ids(contents, "author") if re.fullmatch(r"A\d+", id)} == {id[21:] for id in authors}
    assert len(pairs(contents, "paper-author")) == sum(len(work["authorships"]) for work in works)
    assert network(imported(json.dumps(works, indent=2), "openalex")) == network(contents)


def test_openalex_csv(shared):
    contents, text = read(shared, "openalex-export.csv")
    rows = list(csv.DictReader(text.splitlines(keepends=True)))

    assert ids(contents, "paper") == {row["doi"].removeprefix("https://doi.org/") for row in rows}
    assert ids(contents, "author") == {id for row in rows for id in re.findall(r"A\d+", row["authorships.author.id"])}
    assert len(pairs(contents, "paper-paper")) == sum(int(row["referenced_works_count"]) for row in rows)


@pytest.mark.parametrize("name", ["dblp-articles.xml", "dblp-excerpt.xml"])
def test_dblp_xml_plain_and_gzipped(shared, name):
    contents, text = read(shared, name)

    assert len(ids(contents, "paper")) == text.count(" key=")
    assert len(pairs(contents, "paper-author")) == text.count("</author>")
    assert len(ids(contents, "author")) == len(set(re.findall(r">([^<]*)</author>", text)))
    assert "&" not in "".join(ids(contents, "author"))
    assert network(imported(gzip.compress(text.encode()), "dblp")) == network(contents)

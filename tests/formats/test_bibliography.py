import json
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.imports import BIBLIOGRAPHIES, doi, generate_papers, sample
from hinlabel.errors import HinlabelError, InvalidDataError, InvalidRequestError
from hinlabel.formats.detection import ImportFormat
from tests.formats.importing import ids, imported, names, network, pairs

FORMATS = get_args(ImportFormat)
PAPERS = generate_papers(6)


@pytest.mark.parametrize("format", BIBLIOGRAPHIES)
def test_every_format_gives_the_same_network(format):
    author = {"scopus": "{number}", "openalex": "A{number}"}.get(format, "{first} {last}")
    words = {paper.number: paper.title.lower().split() + paper.keywords * (format != "dblp") for paper in PAPERS}

    contents = imported(BIBLIOGRAPHIES[format](PAPERS), format)

    assert names(contents, "paper") == {doi(paper.number): paper.title for paper in PAPERS}
    assert pairs(contents, "paper-author") == {(doi(p.number), name) for p in PAPERS for name in p.names(author)}
    assert pairs(contents, "paper-venue") == {(doi(p.number), p.venue.split(", ")[1][:4]) for p in PAPERS}
    assert pairs(contents, "paper-term") == {(doi(n), word) for n in words for word in set(words[n]) - {"for", "the"}}
    assert [json.loads(text)["year"] for text in contents.objects["paper"]["attributes"]] == [p.year for p in PAPERS]
    assert (contents.n_records, contents.skipped, contents.warnings) == (6, [], [])


@pytest.mark.parametrize("format", ["wos", "scopus", "openalex"])
def test_citations_point_at_paper_ids_and_create_no_paper(format):
    contents = imported(BIBLIOGRAPHIES[format](PAPERS), format)

    assert pairs(contents, "paper-paper") == {(doi(p.number), doi(n)) for p in PAPERS for n in p.cited if n != p.number}
    assert [name for name, links in contents.links.items() if not links.creates_objects] == ["paper-paper"]


@pytest.mark.parametrize("format", BIBLIOGRAPHIES)
def test_a_repeated_record_is_named_and_left_out(format):
    write = BIBLIOGRAPHIES[format]

    contents = imported(write([*PAPERS, PAPERS[2]]), format)

    assert network(contents) == network(imported(write(PAPERS), format))
    assert (contents.n_records, [doi(2) in skipped.reason for skipped in contents.skipped]) == (7, [True])


@pytest.mark.parametrize(
    ("format", "whole", "broken", "place"),
    [
        ("bibtex", "p2}\n}", "p2\n", "p2"),
        ("bibtex", "},\n  doi = {10.5555/p2}", "}\n  doi = {10.5555/p2}", "p2"),
        ("bibtex", "@inproceedings{p2", "inproceedings{p2", "p2"),
        ("bibtex", f"{PAPERS[2].title}}}", f"{PAPERS[2].title}}}}}", "p2"),
        ("ris", f"{PAPERS[2].keywords[-1]}\nER  - ", "", "line 31"),
        ("wos", "000002\nER", "000002", "line 35"),
        ("scopus", f"{PAPERS[2].title},", f"{PAPERS[2].title}, a stray comma,", "line 4"),
        ("openalex", 'p2", "title"', 'p2" "title"', "line 3"),
        ("openalex", f'"title": "{PAPERS[2].title}"', '"title": 7', "W2"),
        ("dblp", "p2</ee>", "p2 & </ee>", "conf/p/2"),
        ("dblp", "p2</ee></inproceedings>", "p2</ee>", "conf/p/2"),
    ],
)
def test_a_broken_record_is_named_and_costs_only_itself(format, whole, broken, place):
    write = BIBLIOGRAPHIES[format]

    contents = imported(write(PAPERS).replace(whole, broken), format)

    assert [skipped.record for skipped in contents.skipped] == [place]
    assert pairs(contents, "paper-term") == pairs(imported(write(PAPERS[:2] + PAPERS[3:]), format), "paper-term")
    assert contents.n_records == 6


@pytest.mark.parametrize("format", BIBLIOGRAPHIES)
def test_a_file_cut_within_its_last_record_says_so(format):
    text = BIBLIOGRAPHIES[format](PAPERS)

    contents = imported(text[: text.rindex(PAPERS[-1].title) + 5], format)

    assert (len(ids(contents, "paper")), len(contents.skipped)) == (5, 1)


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_file_or_another_format_is_an_error(format):
    with pytest.raises(InvalidDataError):
        imported("", format)
    for other in set(FORMATS) - {format}:
        with pytest.raises(InvalidDataError, match=f"looks like the format '{other}'"):
            imported(sample(other, 2), format)


def test_a_bibliography_takes_no_options():
    with pytest.raises(InvalidRequestError, match="leave out label_attribute"):
        imported(sample("ris", 1), "ris", label_attribute="area")


@pytest.mark.parametrize(
    "field",
    [
        r"doi = {10.1000/A\_b}",
        "doi = {doi:10.1000/a_b.}",
        "url = {http://dx.doi.org/10.1000%2Fa_B}",
        'DOI = "10.1000/a_b"',
    ],
)
def test_a_doi_has_one_spelling(field):
    assert ids(imported(f"@misc{{k, title = {{T}}, {field}}}", "bibtex"), "paper") == {"10.1000/a_b"}


def test_without_a_doi_the_title_names_the_paper_and_a_hand_made_key_does_not():
    bibtex = r"""
        @article{lee20, author = {Ann L{\'e}e}, title = {Graph {C}uts}, year = 2020}
        @article{lee20, author = {Ann L{\'e}e}, title = {Other Things}, year = 2020}
    """
    ris = "TY  - JOUR\nAU  - Lée, A.\nTI  - Graph cuts.\nPY  - 2020/05//\nER  -"

    contents = imported(bibtex, "bibtex")

    assert ids(contents, "paper") == {"lee-2020-graph-cuts", "lee-2020-other-things"}
    assert "lee20" in contents.warnings[0]
    assert ids(imported(ris, "ris"), "paper") == {"lee-2020-graph-cuts"}


def test_dblp_keys_agree_between_bibtex_and_xml():
    xml = '<dblp><article key="journals/x/A1"><title>On <i>H</i><sub>2</sub>O.</title></article></dblp>'
    bibtex = "@article{DBLP:journals/x/A1, title = {On H2O}}"

    assert network(imported(xml, "dblp")) == network(imported(bibtex, "bibtex"))


def test_bibtex_strings_crossrefs_comments_and_organisations():
    text = """
        @STRING{conf = "Conference on"}
        % @article{old, title = {Withdrawn}}
        @InProceedings(a,
          % note = {mine},
          Title = "Trees " # {and 5% of C#}, CrossRef = {V}, % checked
          AUTHOR = {{Barnes and Noble, Inc.} and Lee, Ann AND Bo Wu, Cy Ray, Di Fox and others} % all
        )
        @proceedings{v, title = conf # " Trees, TREE 2020", year = 2020}
    """

    contents = imported(text, "bibtex")

    assert list(names(contents, "paper").values()) == ["Trees and 5% of C#"]
    assert ids(contents, "author") == {"Barnes and Noble, Inc.", "Ann Lee", "Bo Wu", "Cy Ray", "Di Fox"}
    assert ids(contents, "venue") == {"TREE"}
    assert [skipped.record for skipped in contents.skipped] == ["v"]


def test_a_bibtex_key_may_be_the_doi_and_a_journal_a_command():
    contents = imported(r"@article{10.1000/A1, title = {Stars}, journal = {\mnras}}", "bibtex")

    assert pairs(contents, "paper-venue") == {("10.1000/a1", "Mnras")}


def test_ris_tags_may_be_spaced_in_other_ways():
    text = BIBLIOGRAPHIES["ris"](PAPERS)
    varied = text.replace("TY  - ", "\ufeffTY - ").replace("TI  - ", " TI\xa0 – ").replace("\n", "\r\n\r\n")

    assert network(imported(varied, "ris")) == network(imported(text, "ris"))


def test_bibtex_strings_that_double_do_not_explode():
    strings = "".join(f"@string{{s{n + 1} = s{n} # s{n}}}\n" for n in range(60))

    contents = imported(f'@string{{s0 = "ab "}}\n{strings}@misc{{k, title = s60}}', "bibtex")

    assert ids(contents, "term") == {"ab"}


def test_scopus_full_names_and_semicolons():
    text = 'My search\n\nAUTHORS;Author full names;Title\nx;"Lee, Ann (11); Lee, Ann (12)";Trees\n;;\n'

    assert names(imported(text, "scopus"), "author") == {"11": "Ann Lee", "12": "Ann Lee"}


def test_dblp_expands_no_declared_entity(tmp_path):
    (tmp_path / "private").write_text("private")
    text = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
        <!DOCTYPE dblp [<!ENTITY file SYSTEM "{(tmp_path / "private").as_uri()}"><!ENTITY a "aa"><!ENTITY b "&a;&a;">]>
        <dblp><!-- <article key="hidden"><title>No</title></article> -->
        <article key="a"><title>&file;</title></article><article key="b"><title>&b;</title></article>
        <www key="homepages/1"><title>Home Page</title></www>
        <article key="c"><author>Jörg Sch&ouml;n 0002</author><title>Fine</title><cite>a</cite></article></dblp>"""

    contents = imported(text.encode("latin-1"), "dblp")

    assert names(contents, "paper") == {"c": "Fine"}
    assert names(contents, "author") == {"Jörg Schön 0002": "Jörg Schön"}
    assert [skipped.record for skipped in contents.skipped] == ["a", "b"]


def test_dblp_records_survive_the_seams_between_chunks():
    contents = imported(sample("dblp", 2_000).replace("<year>", "<!-- <book > --><year>"), "dblp")

    assert ids(contents, "paper") == set(map(doi, range(2_000)))
    assert (contents.skipped, contents.warnings) == ([], [])


def test_text_in_another_charset_is_refused_or_named():
    content = "@misc{k, title = {Größe}}".encode("cp1252")

    with pytest.raises(InvalidDataError, match="charset"):
        imported(content, "bibtex")
    assert ids(imported(content, "bibtex", charset="cp1252"), "term") == {"größe"}


NOISE = (
    st.sampled_from([*'{}[]<>"\\$#@,;&=|\n\x00\x1f -', "null", "1e999", "\\ud800", "ER  - ", "<!--", ""]) | st.text()
)


@pytest.mark.parametrize("format", FORMATS)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), NOISE), min_size=1, max_size=4))
def test_a_damaged_file_gives_sound_tables_or_our_own_error(format, edits):
    text = sample(format, 2)
    for position, length, noise in edits:
        start = int(position * len(text))
        text = text[:start] + noise + text[start + length :]

    try:
        contents = imported(text, format)
    except HinlabelError:
        return

    for relation, links in contents.links.items():
        assert {source for source, _ in pairs(contents, relation)} <= ids(contents, links.source_type)

"""Each import format beside its parser alone: ``python -m benchmarks.imports [N_RECORDS ...]``.

A record is a paper, or a link of a graph. The import is timed from the file to the tables that storage takes.
"""

import csv
import io
import json
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from html.entities import name2codepoint
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import bibtexparser
import networkx as nx
import rispy
from scipy.io import mmread

from benchmarks.timing import duration, print_table, race
from hinlabel.formats.imports import read_import
from hinlabel.formats.upload import Upload

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@dataclass(frozen=True)
class Paper:
    number: int
    title: str
    year: int
    authors: list[tuple[int, str, str]]
    """Number, given name and surname."""
    venue: str
    keywords: list[str]
    cited: list[int]

    def names(self, pattern: str) -> list[str]:
        return [pattern.format(number=number, first=first, last=last) for number, first, last in self.authors]


def doi(number: int) -> str:
    return f"10.5555/p{number}"


def word(number: int) -> str:
    """A different made-up word for each number."""
    return "".join(SYLLABLES[number // len(SYLLABLES) ** place % len(SYLLABLES)] for place in range(4))


def generate_papers(n_papers: int) -> list[Paper]:
    """Four authors a paper from a pool as large as the papers, one in ten with an accent; 300 venues in 20 editions."""
    rng = random.Random(0)
    papers = []
    for number in range(n_papers):
        words = [word(int(20_000 ** rng.random())) for _ in range(11)]
        people = rng.sample(range(n_papers + 4), 4)
        authors = [(n, word(n % 999).title(), word(n).title() + ("ö" if n % 10 == 0 else "")) for n in people]
        year, venue = rng.randrange(2000, 2020), word(rng.randrange(300))
        name = f"Proceedings of the Conference on {venue.title()}, {venue[:4].upper()} {year}, Lisbon, Portugal"
        title = f"{' '.join(words[:4]).capitalize()} for the {' '.join(words[4:8])}"
        papers.append(Paper(number, title, year, authors, name, words[8:], rng.choices(range(n_papers), k=3)))
    return papers


def bibtex(papers: Sequence[Paper]) -> str:
    return "".join(
        f"@inproceedings{{p{paper.number},\n  author = {{{' and '.join(paper.names('{first} {last}'))}}},\n"
        f"  title = {{{paper.title}}},\n  booktitle = {{{paper.venue}}},\n  pages = {{1--10}},\n"
        f"  year = {{{paper.year}}},\n  keywords = {{{', '.join(paper.keywords)}}},\n"
        f"  doi = {{{doi(paper.number)}}}\n}}\n\n"
        for paper in papers
    ).replace("ö", '{\\"{o}}')


def ris(papers: Sequence[Paper]) -> str:
    return "".join(
        "TY  - CONF\n"
        + "".join(paper.names("AU  - {last}, {first}\n"))
        + f"TI  - {paper.title}\nT2  - {paper.venue}\nPY  - {paper.year}\nSP  - 1\nDO  - {doi(paper.number)}\n"
        + "".join(f"KW  - {keyword}\n" for keyword in paper.keywords)
        + "ER  - \n\n"
        for paper in papers
    )


def wos(papers: Sequence[Paper]) -> str:
    more = "\n   "
    records = (
        f"PT C\nAF {more.join(paper.names('{last}, {first}'))}\nTI {paper.title}\nSO {paper.venue.upper()}\n"
        f"DE {'; '.join(paper.keywords)}\nCR {more.join(f'Anon, 2000, V1, DOI {doi(n)}' for n in paper.cited)}\n"
        f"PY {paper.year}\nDI {doi(paper.number)}\nUT WOS:{paper.number:015}\nER\n\n"
        for paper in papers
    )
    return f"FN Clarivate Analytics Web of Science\nVR 1.0\n{''.join(records)}EF\n"


def scopus(papers: Sequence[Paper]) -> str:
    text = io.StringIO("Authors,Author(s) ID,Title,Year,Source title,DOI,Author Keywords,References,EID\n")
    text.seek(0, io.SEEK_END)
    for paper in papers:
        authors = [", ".join(paper.names("{last} {first[0]}.")), ";".join(paper.names("{number}"))]
        lists = ["; ".join(paper.keywords), "; ".join(map(doi, paper.cited))]
        csv.writer(text).writerow(
            [*authors, paper.title, paper.year, paper.venue, doi(paper.number), *lists, f"2-s2.0-{paper.number}"]
        )
    return text.getvalue()


def openalex(papers: Sequence[Paper]) -> str:
    works = (
        {
            "id": f"https://openalex.org/W{paper.number}",
            "doi": f"https://doi.org/{doi(paper.number)}",
            "title": paper.title,
            "publication_year": paper.year,
            "primary_location": {"source": {"display_name": paper.venue}},
            "authorships": [
                {"author": {"id": f"https://openalex.org/A{number}", "display_name": f"{first} {last}"}}
                for number, first, last in paper.authors
            ],
            "keywords": [{"display_name": keyword} for keyword in paper.keywords],
            "referenced_works": [f"https://openalex.org/W{number}" for number in paper.cited],
        }
        for paper in papers
    )
    return "".join(json.dumps(work) + "\n" for work in works)


def dblp(papers: Sequence[Paper]) -> str:
    records = (
        f'<inproceedings key="conf/p/{paper.number}">{"".join(paper.names("<author>{first} {last}</author>"))}\n'
        f"<title>{paper.title}.</title><year>{paper.year}</year><booktitle>{paper.venue}</booktitle>\n"
        f"<ee>https://doi.org/{doi(paper.number)}</ee></inproceedings>\n"
        for paper in papers
    )
    head = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE dblp SYSTEM "dblp.dtd">\n'
    return f"{head}<dblp>\n{''.join(records)}</dblp>\n".replace("ö", "&ouml;")


BIBLIOGRAPHIES = {write.__name__: write for write in (bibtex, ris, wos, scopus, openalex, dblp)}


def generate_graph(n_links: int) -> nx.Graph:
    graph = nx.gnm_random_graph(n_links // 5 + 20, n_links, seed=0)
    nx.set_node_attributes(graph, {node: word(node) for node in graph}, "name")
    nx.set_edge_attributes(graph, 1.5, "weight")
    return graph


def matrix_market(graph: nx.Graph) -> str:
    head = f"%%MatrixMarket matrix coordinate real symmetric\n{len(graph)} {len(graph)} {len(graph.edges)}\n"
    return head + "".join(f"{max(edge) + 1} {min(edge) + 1} 1.5\n" for edge in graph.edges)


GRAPHS: dict[str, Callable[[nx.Graph], str]] = {
    "graphml": lambda graph: "\n".join(nx.generate_graphml(graph)),
    "gml": lambda graph: "\n".join(nx.generate_gml(graph)),
    "node-link": lambda graph: json.dumps(nx.node_link_data(graph)),
    "matrix-market": matrix_market,
}


def parse_dblp(path: Path) -> Any:
    parser = ElementTree.XMLParser()
    parser.entity.update({name: chr(code) for name, code in name2codepoint.items()})
    return ElementTree.parse(path, parser)


PARSERS: dict[str, Callable[[Path], Any]] = {
    "bibtex": lambda path: bibtexparser.parse_string(path.read_text("utf-8")),
    "ris": lambda path: rispy.load(path, encoding="utf-8"),
    "wos": lambda path: rispy.load(path, encoding="utf-8", implementation=rispy.WokParser),
    "scopus": lambda path: list(csv.DictReader(io.StringIO(path.read_text("utf-8")))),
    "openalex": lambda path: [json.loads(line) for line in path.read_text("utf-8").splitlines()],
    "dblp": parse_dblp,
    "graphml": nx.read_graphml,
    "gml": nx.read_gml,
    "node-link": lambda path: nx.node_link_graph(json.loads(path.read_text("utf-8"))),
    "matrix-market": partial(mmread, spmatrix=False),
}


def sample(format: str, n_records: int) -> str:
    if format in GRAPHS:
        return GRAPHS[format](generate_graph(n_records))
    return BIBLIOGRAPHIES[format](generate_papers(n_records))


def discard(call: Callable[..., Any], *arguments: Any) -> None:
    """A kept result would make every later garbage collection slower."""
    call(*arguments)


def rows(sizes: Sequence[int], path: Path) -> Iterator[list[str]]:
    for format, parse in PARSERS.items():
        for n_records in sizes:
            path.write_text(sample(format, n_records), "utf-8")
            if n_records == min(sizes):  # also loads the parser
                assert not read_import(Upload(path, ""), format).skipped
            rivals = {
                "import": partial(discard, read_import, Upload(path, ""), format),
                "parser": partial(discard, parse, path),
            }
            ours, parser = race(rivals, n_rounds=1 if n_records > 10_000 else 9).values()
            times = [duration(ours.median), duration(parser.median), f"{parser.speedup_over(ours):.2f}"]
            yield [format, f"{n_records:,}", *times, f"{n_records / ours.median:,.0f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        header = ["format", "records", "import", "parser alone", "times as long", "records a second"]
        print_table(header, rows([int(size) for size in sys.argv[1:]] or [1_000, 100_000], Path(folder) / "sample.txt"))

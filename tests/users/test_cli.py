import json
import re
from pathlib import Path
from uuid import uuid4

import polars as pl
import pytest
from click.testing import CliRunner

from hinlabel.cli.main import main
from tests.postgres import free_port


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("paper-author.csv").write_text("source,target\np1,a1\np1,a2\np2,a3\np2,007\n")
    Path("known.csv").write_text("id,label\na1,db\na3,ml\n")


def hinlabel(command, *, exit_code=0, **options):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False, **options)
    assert result.exit_code == exit_code, result.output
    return result


def labels_in(path):
    return dict(pl.read_csv(path, infer_schema=False).select("id", "label").rows())


@pytest.mark.parametrize(
    ("argument", "header"),
    [
        ("paper-author.csv", "from,to"),
        ("paper-author.csv", "paper_id;author_id"),
        ("paper-author=wrote.csv", "source,target"),
        ("wrote.csv", "paper,author"),
        ("paper-author.csv", "papers,authors"),
        ("paper-author.csv", "PaperID,AuthorID"),
        ("paper-author.csv", "pid,aid"),
        ("paper_author.csv", "source,target"),
        ("my-links.csv", "Paper ID,Author ID"),
    ],
)
def test_classify_finds_a_link_files_types(argument, header):
    separator = ";" if ";" in header else ","
    Path(argument.split("=")[-1]).write_text(header + "\np1,a1\np1,a2\np2,a3\np2,007\n".replace(",", separator))

    hinlabel(f"classify {argument} --labels author=known.csv --out out")

    assert labels_in("out/author.csv") == {"a1": "db", "a2": "db", "a3": "ml", "007": "ml"}
    assert labels_in("out/paper.csv") == {"p1": "db", "p2": "ml"}


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("cites.csv", "paper,cited_paper"),
        ("paper-paper.csv", "citing_paper,cited_paper"),
        ("edge-list.csv", "source,target"),
    ],
)
def test_classify_keeps_both_ends_of_a_citation_in_one_type(name, header):
    Path(name).write_text(f"{header}\na1,x\nx,y\ny,a3\n")

    hinlabel(f"classify {name} --labels paper=known.csv --out out")

    assert labels_in("out/paper.csv") == {"a1": "db", "x": "db", "y": "ml", "a3": "ml"}


def test_classify_takes_a_bare_edge_list_points_and_other_methods():
    Path("edges.txt").write_text("# a comment\na1 x\nx y\ny a3\n")
    Path("points.csv").write_text("id,x0,x1\na1,0,0\nx,0,1\ny,9,8\na3,9,9\n")

    for data in ("edges.txt", "--objects person=points.csv --vector-columns x*"):
        reply = hinlabel(
            f"classify {data} --labels person=known.csv --out out --method harmonic --set tolerance=1e-8 --json"
        )

        assert json.loads(reply.stdout)["parameters"]["tolerance"] == 1e-8
        assert labels_in("out/person.csv") == {"a1": "db", "x": "db", "y": "ml", "a3": "ml"}
    assert "Eigenvalues" in hinlabel("classify x-x=edges.txt --out out --method spectral --format parquet").stdout


def test_classify_labels_a_real_bibliography_from_its_venues(shared):
    Path("areas.csv").write_text("venue,area\nKDD,mining\nSIGIR,retrieval\nSIGMOD,databases\nSigmodd,databases\n")

    result = hinlabel(f"classify {shared}/files/dblp-kdd-sigir-sigmod-2019.bib --labels venue=areas.csv --out out/")

    assert re.search(r"'Sigmodd' has no link.*'SIGMOD'", result.stderr)
    assert len(labels_in("out/paper.csv")) == 815
    assert set(labels_in("out/author.csv").values()) == {"mining", "retrieval", "databases"}
    assert labels_in("out/term.csv")["retrieval"] == "retrieval"


@pytest.mark.parametrize(
    ("command", "exit_code", "named"),
    [
        ("classify absent.csv --out out", 2, "absent.csv"),
        ("classify paper-author.csv --labels known.csv --out out", 2, "TYPE=FILE"),
        ("classify paper-author.csv --out out", 3, "label"),
        ("classify paper-author.csv --labels autor=known.csv --out out", 3, "'author'"),
        ("classify paper-author.csv --labels author=known.csv --out out --method magic", 3, "gnetmine"),
        ("classify paper-author.csv --labels author=author.csv --out .", 3, "overwrite"),
        ("classify paper-author.csv --labels author=known.csv --out known.csv/out", 1, "known.csv"),
        ("classify bad.csv --labels author=known.csv --out out", 3, "bad.csv"),
        ("serve --port 70000", 3, "port"),
        ("serve --database-url mysql://host/name", 3, "postgresql://"),
        (f"worker --database-url postgresql://nobody@127.0.0.1:{free_port()}/name", 5, "database"),
        (f"list --url http://127.0.0.1:{free_port()}", 5, "hinlabel serve"),
    ],
    ids=lambda value: re.sub(r"\d{5}", "", str(value)),
)
def test_a_mistake_gets_a_message_and_an_exit_code(command, exit_code, named, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    Path("author.csv").write_text("id,label\na1,db\n")
    Path("bad.csv").write_text("paper,author,weight\np1,a1,-1\n")

    assert named in hinlabel(command, exit_code=exit_code).stderr
    assert not Path("out").exists()


def test_the_commands_for_a_service(service, monkeypatch):
    monkeypatch.setenv("HINLABEL_URL", service.url)
    name, copy = uuid4().hex, uuid4().hex

    assert "4 added" in hinlabel(f"import {name} paper-author.csv").stdout
    assert "2 added" in hinlabel(f"label {name} author=known.csv").stdout
    run = json.loads(hinlabel(f"run {name} --method gnetmine --set decision=argmax --json").stdout)
    hinlabel(f"export {name} --out results")
    hinlabel(f"export {name} --out whole.zip")
    hinlabel(f"export {name} --out gephi.graphml --run latest")
    hinlabel(f"import {copy} whole.zip")

    assert labels_in("results/paper.csv") == {"p1": "db", "p2": "ml"}
    assert "predicted" in Path("gephi.graphml").read_text()
    assert name in hinlabel("list").stdout
    assert "succeeded" in hinlabel(f"list {name}").stdout
    assert "paper-author" in hinlabel(f"show {copy}").stdout
    assert json.loads(hinlabel(f"show {name} latest --json").stdout) == run
    hinlabel(f"delete {name}", exit_code=1, input="n\n")
    hinlabel(f"delete {name} {run['id']}")
    hinlabel(f"delete {name} --yes")
    hinlabel(f"show {name}", exit_code=4)


def test_the_demo_says_that_it_is_generated_and_is_accurate():
    output = hinlabel("demo --links 30000").stdout

    assert "generated" in output
    assert float(re.search(r"^paper .* ([\d.]+)%$", output, re.MULTILINE)[1]) > 80
    assert re.search(r"databases\n  terms +query", output)

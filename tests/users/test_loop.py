"""The labelling loop, through the client and the command line."""

import json
from uuid import uuid4

import pytest
from click.testing import CliRunner

from hinlabel import Client, errors
from hinlabel.cli.insights import COMMANDS

NEW = [{"id": "p9", "links": [{"relation": "paper-author", "target": "a2"}]}]


@pytest.fixture(scope="module")
def loop(service):
    """A network, and its runs before and after a second class is added."""
    with Client(service.url) as client:
        network = client.network(uuid4().hex)
        links = [("p1", "a1"), ("p1", "a2"), ("p2", "a3"), ("p2", "a4"), ("p2", "a5"), ("p2", "a6")]
        network.add_links("paper-author", links, "paper", "author")
        network.add_labels("author", {"a1": "db"})
        first = network.run(method="gnetmine")
        network.add_labels("author", {"a3": "ml", "a4": "ml", "a5": "db", "a6": "ml"})
        yield first, network.run(method="gnetmine")


def test_the_client_goes_round_the_loop(loop):
    first, second = loop

    assert [(item.id, item.reason) for item in first.suggestions("paper", limit=1)] == [("p2", "unreached")]
    assert [item.id for item in first.suggestions("author")] == ["a2"]
    assert [(part.id, part.share) for part in second.explain("author", "a2").labels.items] == [("a1", pytest.approx(1))]
    assert [item.id for item in second.top("paper", label="ml")] == ["p2"]
    assert [(item.id, item.suggested_label) for item in second.contradictions("author", limit=1)] == [("a5", "ml")]
    assert [item.id for item in second.neighbours("paper", "p1")] == ["a1", "a2"]
    assert [item.id for item in second.changes("author", since=first).items] == ["a3", "a4", "a5", "a6"]
    assert second.summary("author").classes == {"db": 3, "ml": 3}
    assert [item.label for item in second.predict("paper", NEW)] == ["db"]
    assert second.results("author", q="A2")["id"].to_list() == ["a2"]
    with pytest.raises(errors.NotFoundError, match="'a9'"):
        second.explain("author", "a9")


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("explain", "author a2", "a1"),
        ("top", "paper --label ml", "p2"),
        ("suggest", "author", "informative"),
        ("contradictions", "author", "a5"),
        ("changes", "author --since {first} --limit 1", "a3"),
        ("predict", "paper {file}", "db"),
    ],
)
def test_each_command_prints_a_table_or_json(loop, service, tmp_path, name, arguments, expected):
    (file := tmp_path / "new.json").write_text(json.dumps(NEW))
    command = next(command for command in COMMANDS if command.name == name)
    given = [loop[0].state.network, *arguments.format(first=loop[0].id, file=file).split(), "--url", service.url]

    table, as_json = (CliRunner().invoke(command, given + more, catch_exceptions=False) for more in ([], ["--json"]))

    assert (table.exit_code, as_json.exit_code) == (0, 0), table.output
    assert expected in table.stdout.split()
    assert f'"{expected}"' in json.dumps(json.loads(as_json.stdout))

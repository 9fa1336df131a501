import io
import json
import re

import networkx as nx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.imports import GRAPHS
from hinlabel.errors import InvalidDataError, InvalidRequestError, TooLargeError, UnknownNameError
from hinlabel.formats.contents import Links
from hinlabel.formats.graphs.gephi import write_graphml
from tests.formats.importing import ids, imported, names, pairs, weights

FORMATS = ["graphml", "gml", "node-link"]
MATRIX = "%%MatrixMarket matrix coordinate real general\n"


def through(format, graph, **options):
    return imported(GRAPHS[format](graph), format, **options)


def unordered(pairs):
    return set(map(frozenset, pairs))


def test_polblogs_with_its_labels(shared):
    path = shared / "files" / "polblogs.graphml"
    text = path.read_text()

    contents = imported(path, "graphml", label_attribute="value")

    assert len(ids(contents, "node")) == text.count("<node ") == len(contents.labels["node"])
    assert unordered(pairs(contents, "node-node")) == unordered(re.findall(r'source="(\d+)" target="(\d+)"', text))
    assert (contents.labels["node"]["label"] == "1").sum() == text.count('"value">1<')
    assert "undirected" in contents.warnings[0]


def test_premier_league_with_its_types_and_relations(shared):
    path = shared / "files" / "epl-2013-2014.graphml"
    text = path.read_text()

    contents = imported(path, "graphml", type_attribute="type", relation_attribute="labelE")

    assert {type: len(rows) for type, rows in contents.objects.items()} == {
        type: text.count(f"'type'>{type}<") for type in ("League", "Team", "City")
    }
    assert set(contents.links) == set(re.findall(r"'labelE'>(\w+)", text))
    assert len(pairs(contents, "played")) == 20 * 19 / 2


def test_football(shared):
    path = shared / "files" / "football.gml"
    text = path.read_text()

    contents = imported(path, "gml", label_attribute="value")

    assert ids(contents, "node") == set(re.findall(r'label "(.*)"', text))
    assert len(pairs(contents, "node-node")) == len(unordered(re.findall(r"source (\d+)\s+target (\d+)", text)))
    assert contents.labels["node"]["label"].n_unique() == 12


def test_chesapeake(shared):
    path = shared / "files" / "chesapeake.mtx"
    size, *entries = [line.split() for line in path.read_text().splitlines() if not line.startswith("%")]

    contents = imported(path, "matrix-market")

    assert len(ids(contents, "node")) == int(size[0])
    assert unordered(pairs(contents, "node-node")) == unordered(entries)
    assert (set(weights(contents, "node-node").values()), contents.warnings) == ({1}, [])


@pytest.mark.parametrize("format", FORMATS)
def test_types_labels_and_names_come_from_attributes(format):
    graph = nx.DiGraph([("p", "007", {"weight": 2.5}), ("7", "p")])
    graph.add_node("p", kind="paper", area="db", name="Größe", year=2020)
    graph.add_nodes_from(["007", "7"], kind="author")
    graph.add_node("alone")

    contents = through(format, graph, type_attribute="kind", label_attribute="area")

    assert (ids(contents, "author"), ids(contents, "node")) == ({"007", "7"}, {"alone"})
    assert names(contents, "paper") == {"p": "Größe"}
    assert json.loads(contents.objects["paper"]["attributes"].item())["year"] == 2020
    assert weights(contents, "paper-author") == {("p", "007"): 2.5, ("p", "7"): 1}
    assert {type: rows["label"].to_list() for type, rows in contents.labels.items()} == {"paper": ["db"]}


@pytest.mark.parametrize("format", FORMATS)
def test_parallel_edges_add_up_and_the_heavier_direction_counts(format):
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from([("a", "b", 1), ("a", "b", 2), ("b", "a", 2.5), ("c", "b", 4), ("b", "c", 4)])

    contents = through(format, graph)

    assert weights(contents, "node-node") == {("a", "b"): 3, ("b", "c"): 4}
    assert ["undirected" in contents.warnings[0], "parallel" in contents.warnings[1]] == [True, True]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("weight", [-1.0, float("nan"), float("inf"), "1,5"])
def test_a_bad_weight_is_refused_with_its_link(format, weight):
    with pytest.raises(InvalidDataError, match="from 'a' to 'b'"):
        through(format, nx.Graph([("a", "b", {"weight": weight})]))


def test_a_missing_attribute_lists_the_known_ones():
    graph = nx.Graph()
    graph.add_node("a", kind="x", area="y")

    with pytest.raises(UnknownNameError, match=r"'type'.*'area', 'kind'"):
        through("graphml", graph, type_attribute="type")


def test_source_and_target_types_need_edges_that_run_one_way():
    options = {"source_type": "user", "target_type": "film", "relation": "saw"}

    assert pairs(through("gml", nx.DiGraph([("u", "f"), ("v", "f")]), **options), "saw") == {("u", "f"), ("v", "f")}
    with pytest.raises(InvalidDataError, match="'f' starts one edge and ends another"):
        through("gml", nx.DiGraph([("u", "f"), ("f", "g")]), **options)


def test_graphml_with_defaults_nested_graphs_and_no_namespace():
    text = """<graphml><key id="w" for="edge" attr.name="weight" attr.type="double"><default>3</default></key>
        <graph><node id="a"><graph><node id="b"/><edge id="e" source="a" target="b"/></graph></node><node id="a"/>
        <edge source="b" target="c"><data key="w">2</data></edge></graph></graphml>"""

    contents = imported(text, "graphml")

    assert weights(contents, "node-node") == {("a", "b"): 3, ("b", "c"): 2}
    assert [skipped.record for skipped in contents.skipped] == ["a"]
    assert "'c'" in contents.warnings[0]


def test_graphml_reads_no_other_file_and_no_exploding_entity(tmp_path):
    (tmp_path / "private").write_text("private")
    bomb = '<!ENTITY e0 "aaaaaaaaaa">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (bomb, f'<!ENTITY e9 SYSTEM "{(tmp_path / "private").as_uri()}">'):
        with pytest.raises(InvalidDataError, match="XML"):
            imported(f'<!DOCTYPE g [{entities}]><graphml><graph><node id="a">&e9;</node></graph></graphml>', "graphml")


def test_gml_with_bare_exponents_and_unannounced_parallel_edges():
    edge = "edge [ source 1 target 2 weight 1e-05 ]"

    contents = imported(f'graph [ node [ id 1 label "a 1e5" ] node [ id 2 label "é" ] {edge} {edge} ]', "gml")

    assert weights(contents, "node-node") == {("a 1e5", "é"): 2e-5}


def test_d3_links_by_position():
    document = {"nodes": [{"name": "Ann"}, {"name": "Bo"}], "links": [{"source": 1, "target": 0, "value": 8}]}

    contents = imported(json.dumps(document), "node-link", id_attribute="name", weight_attribute="value")

    assert weights(contents, "node-node") == {("Ann", "Bo"): 8}


def test_a_rectangular_matrix_joins_two_types():
    text = MATRIX + "2 3 2\n1 3 0.5\n2 1 4"

    contents = imported(text, "matrix-market", source_type="paper", target_type="term")

    assert weights(contents, "paper-term") == {("1", "3"): 0.5, ("2", "1"): 4}
    assert (ids(contents, "term"), contents.warnings) == ({"1", "2", "3"}, [])
    with pytest.raises(InvalidRequestError, match="must differ"):
        imported(text, "matrix-market", source_type="a", target_type="a")


def test_an_asymmetric_matrix_becomes_undirected():
    contents = imported(MATRIX + "2 2 2\n1 2 0.5\n2 1 4\n", "matrix-market")

    assert weights(contents, "node-node") == {("1", "2"): 4}
    assert "undirected" in contents.warnings[0]


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("2 2 1\n1 2 1,5", InvalidDataError, "line 3, '1 2 1,5'"),
        ("2 2 1\n1 2 -1", InvalidDataError, "from '1' to '2'"),
        ("2 2 99999999999\n1 2 1", InvalidDataError, "promises"),
        ("2000000000 2 1\n1 2 1", TooLargeError, "unlinked"),
    ],
)
def test_a_bad_matrix_is_refused(body, error, message):
    with pytest.raises(error, match=message):
        imported(MATRIX + body, "matrix-market")


def written(objects, links):
    return b"".join(write_graphml(objects, links))


@given(st.lists(st.text("07a:%<&\"' \t\n\ré", min_size=1).filter(str.strip), min_size=2, max_size=4, unique=True))
def test_written_graphml_reads_back_without_options(texts):
    frame = pl.DataFrame({"id": texts, "name": [None, *texts[1:]], "label": "db"})
    edges = pl.DataFrame({"source": texts[:1], "target": texts[1:2], "weight": 0.1})
    links = {"x": Links("b", "a:1", [edges]), "y": Links("a:1", "b", [edges, edges.clear()])}

    contents = imported(written({"a:1": frame, "b": frame}, links), "graphml")

    assert names(contents, "a:1") == names(contents, "b") == dict(frame.select("id", "name").rows())
    assert weights(contents, "x") == weights(contents, "y") == {(texts[0], texts[1]): 0.1}
    assert [(links.source_type, links.target_type) for links in contents.links.values()] == [("b", "a:1"), ("a:1", "b")]


def test_networkx_reads_the_written_results_with_their_types():
    results = pl.DataFrame({"id": ["007"], "name": ["a\x07"], "label": ["1"], "confidence": [0.5], "known": [True]})

    graph = nx.read_graphml(io.BytesIO(written({"author": results, "term": pl.DataFrame({"id": ["007"]})}, {})))

    own = {"object_type": "author", "object_id": "007", "class": "1"}
    assert graph.nodes["author:007"] == own | {"name": "a␇", "label": "1", "confidence": 0.5, "known": True}
    assert len(graph) == 2

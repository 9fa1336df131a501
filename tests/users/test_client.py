"""One suite for a client of a running service and for ``Client.local``."""

import subprocess
import sys
from uuid import uuid4

import httpx
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

from hinlabel import Client, errors
from tests.postgres import free_port

LINKS = [("p1", "a1", 1.0), ("p1", "007", 2.0), ("p2", "a3", 1.0)]


@pytest.fixture(scope="module", params=["remote", "local"])
def client(request, tmp_path_factory):
    is_local = request.param == "local"
    with (
        Client.local(tmp_path_factory.mktemp("data"))
        if is_local
        else Client(request.getfixturevalue("service").url) as opened
    ):
        yield opened


@pytest.fixture
def network(client):
    return client.network(f"Ünï #{uuid4().hex}?")


@pytest.fixture
def labelled(network):
    network.add_links("paper-author", LINKS, "paper", "author")
    network.add_labels("author", {"a1": "db", "a3": "ml"})
    return network


def as_file(folder):
    pl.DataFrame(LINKS, ["paper", "author", "weight"], orient="row").write_csv(folder / "links.csv")
    return folder / "links.csv"


@pytest.mark.parametrize(
    "shape",
    [
        lambda _: iter(LINKS),
        lambda _: [dict(zip(("source", "target", "weight"), link, strict=True)) for link in LINKS],
        lambda _: pl.DataFrame(LINKS, ["source", "target", "weight"], orient="row"),
        lambda _: pd.DataFrame(LINKS, columns=["paper", "author", "weight"]),
        lambda _: pd.DataFrame(LINKS, columns=["paper", "author", "weight"]).set_index("paper"),
        lambda _: pd.DataFrame(LINKS),
        as_file,
    ],
)
def test_links_come_in_any_shape(network, shape, tmp_path):
    assert network.add_links("wrote", shape(tmp_path), "paper", "author").n_added == 3
    assert network.links("wrote").rows() == LINKS


def test_labels_come_as_a_pandas_series_with_gaps(network):
    network.add_labels("x", pd.Series(["db", None, np.nan], index=np.array([7, 8, 9])))

    assert network.labels("x").rows() == [("7", "db")]
    assert network.describe().types == {"x": 3}


def test_results_come_as_frames_items_and_files(labelled, tmp_path):
    run = labelled.run(method="gnetmine")

    assert run.results("paper")["id", "label"].rows() == [("p1", "db"), ("p2", "ml")]
    assert run.results_as_pandas("author", status="predicted")[["id", "confidences.db"]].values.tolist() == [["007", 1]]
    assert run.item("author", "007").label == "db"
    assert pl.read_excel(run.save("paper", tmp_path / "papers.xlsx"))["label"].to_list() == ["db", "ml"]
    assert run.evaluate("paper", {"p1": "db", "p2": "db"}).accuracy.value == 0.5
    assert [found.id for found in labelled.runs()] == [labelled.get_run().id] == [run.id]


def test_lists_page_by_themselves(network):
    network.add_links("r", [("hub", f"n{index}") for index in range(2500)], "x", "x")
    network.add_labels("x", [("hub", "A")])

    assert len({item.id for item in network.run(method="gnetmine").items("x")}) == 2501


@pytest.mark.parametrize(
    ("target_type", "matrix"), [("y", [[0, 2, 0], [0, 0, 0]]), ("x", [[0, 0, 3], [0, 0, 0], [3, 0, 0]])]
)
def test_a_matrix_comes_back_as_it_went_in(network, target_type, matrix):
    ids = ["c", "b", "a"][: len(matrix)]
    network.add_matrix("r", csr_array(matrix), "x", target_type, source_ids=ids)

    weights, source_ids, _ = network.matrix("r")

    assert (weights.toarray().tolist(), source_ids) == (matrix, ids)


def test_a_networkx_graph_goes_in_and_comes_back_with_results(network):
    club = nx.karate_club_graph()
    nx.set_node_attributes(club, {0: "Mr. Hi", 33: "Officer"}, "known")
    network.add_graph(club, label_attribute="known")

    graph = network.graph(run=network.run(method="harmonic").id)

    assert graph.size(weight="weight") == club.size(weight="weight")
    assert sum(graph.nodes[f"node:{node}"]["label"] == name for node, name in club.nodes(data="club")) >= 33


def test_an_exported_network_imports_again_without_loss(client, labelled, tmp_path):
    odd = [" padded ", "=1+1", "'quoted", "id", "line\nbreak", "NaN"]
    labelled.add_objects("id", [(text, text, {"n": 1e-320, "big": 10**30, text: [None]}, [0.1, -0.0]) for text in odd])
    labelled.add_objects("id", [{"id": "bare"}, {"id": "blank", "name": "", "attributes": {}}])
    labelled.add_links("odd", [(odd[0], text, 1 / 3) for text in odd[1:]], "id", "id")
    labelled.add_links("empty", [], "source", "target")
    labelled.add_labels("id", zip(odd, odd, strict=True))
    labelled.remove_objects("paper", ["p1"])
    copy = client.network(uuid4().hex)

    copy.import_file(labelled.export(tmp_path / "network.zip"))

    before, after = labelled.describe(), copy.describe()
    assert after.model_dump(exclude={"name", "version"}) == before.model_dump(exclude={"name", "version"})
    assert all(copy.objects(name).equals(labelled.objects(name)) for name in before.types)
    assert all(copy.labels(name).equals(labelled.labels(name)) for name in before.types)
    assert all(copy.links(name).equals(labelled.links(name)) for name in before.relations)


def test_the_services_own_errors_are_raised(client, labelled):
    with pytest.raises(errors.NetworkNotFoundError):
        client.network("absent", create=False)
    with pytest.raises(errors.InvalidDataError, match="ow 1"):
        labelled.add_links("paper-author", [("p", "a", -1)])
    with pytest.raises(errors.UnsolvableError, match="label weights"):
        labelled.run(method="gnetmine", label_weights=1e-12)
    with pytest.raises(errors.InvalidRequestError, match="not a name"):
        labelled.remove_relation("..")


def test_one_call_methods_are_typed(client):
    links = [{"source": "a", "target": "b"}]

    assert client.harmonic(links=links, labels={"a": "A"}).items[1].label == "A"
    assert [item.cluster for item in client.spectral(links=links).items] == [0, 1]


def test_a_local_folder_keeps_its_networks(tmp_path):
    with Client.local(tmp_path) as client:
        client.network("kept").add_labels("x", {"a": "A"})

    with Client.local(tmp_path) as client:
        assert [network.classes for network in client.networks()] == [["A"]]


def test_a_request_whose_reply_is_lost_is_sent_again_and_applies_once(service):
    class LosesEachFirstReply(httpx.HTTPTransport):
        def handle_request(self, request):
            response = super().handle_request(request)
            seen.append(request.url.path)
            if seen.count(request.url.path) == 1:
                response.close()
                raise httpx.ReadError("lost")
            return response

    seen = []
    with Client(service.url, transport=LosesEachFirstReply()) as client:
        network = client.network(uuid4().hex)
        assert network.add_labels("x", {"a": "A"}).n_unchanged == 1
        network.start(method="gnetmine")
        assert len(list(network.runs())) == 1


def test_a_missing_service_is_named():
    with Client(f"http://127.0.0.1:{free_port()}") as client, pytest.raises(errors.UnavailableError, match="serve"):
        client.network("n")


@pytest.mark.parametrize(
    "code",
    ["from hinlabel import Client", "from hinlabel.cli.main import main; main(['--help'], standalone_mode=False)"],
)
def test_the_client_and_the_help_load_nothing_heavy(code):
    script = f"{code}; import sys; print(*sys.modules)"

    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )

    assert "hinlabel" in loaded
    assert not loaded & {"numba", "numpy", "polars", "fastapi", "sqlalchemy", "uvicorn", "hinlabel_core"}

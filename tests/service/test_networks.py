import io
import json

import polars as pl
import pytest

from tests.service.api import NetworkApi, link_rows, ok, problem


def counts(write):
    return {name.removeprefix("n_"): count for name, count in write.items() if name.startswith("n_") and count}


def links(network, relation):
    return {(row["source"], row["target"]): row["weight"] for row in network.all(f"/links/{relation}")}


def test_a_network_describes_itself(example):
    assert ok(example.get()) == {
        "name": example.name,
        "version": 6,
        "types": {"paper": 3, "author": 4, "venue": 2},
        "relations": {
            "paper-author": {"source_type": "paper", "target_type": "author", "n_links": 4},
            "paper-venue": {"source_type": "paper", "target_type": "venue", "n_links": 3},
            "paper-paper": {"source_type": "paper", "target_type": "paper", "n_links": 1},
        },
        "classes": ["db", "ml"],
        "labels": {"author": 1, "venue": 1},
    }


def test_creating_a_network_again_changes_nothing(example, http):
    assert ok(http.put(example.path)) == ok(example.get())


def test_networks_are_listed_in_pages_and_deleted(http):
    first, second = NetworkApi(http), NetworkApi(http)
    ok(first.delete())

    page = ok(http.get("/v1/networks", params={"limit": 1}))
    rest = ok(http.get("/v1/networks", params={"limit": 10000, "cursor": page["next_cursor"] or 10**9}))

    names = [item["name"] for item in page["items"] + rest["items"]]
    assert (names.count(first.name), names.count(second.name)) == (0, 1)
    assert "PUT" in problem(first.get(), 404, "network_not_found")


def test_a_write_counts_what_became_of_each_row(network):
    network.link("x-x", "a-b a-c a-d")

    write = network.link("x-x", "b-a a-c:2 a-d:0 a-e:5 e-a:7 a-a f-g:0")

    expected = {"unchanged": 1, "changed": 1, "removed": 1, "added": 1, "repeated": 1, "ignored": 2}
    assert counts(write) == expected | {"objects_created": 3}
    assert write["version"] == 2
    assert links(network, "x-x") == {("a", "b"): 1, ("a", "c"): 2, ("a", "e"): 7}


def test_sum_adds_repeats_within_an_upload_so_a_retry_is_harmless(network):
    for _ in range(2):
        network.link("x-x", "a-b b-a:2 a-c a-c", on_repeat="sum")

    assert links(network, "x-x") == {("a", "b"): 3, ("a", "c"): 2}


def test_an_id_is_any_text_and_belongs_to_its_type(network):
    ids = ["7", "007", "10.1/a b:c", " spaced ", "Łódź 東京", "null", "'; DROP TABLE runs; --"]
    ok(network.post("/links/r", [{"source": i, "target": "7"} for i in ids], source_type="paper", target_type="term"))

    assert ok(network.get())["types"] == {"paper": len(ids), "term": 1}
    assert [row["id"] for row in network.all("/objects/paper", limit=2)] == ids
    assert [row["id"] for row in network.all("/objects/paper", id=["007", "10.1/a b:c", "absent"])] == ids[1:3]


def test_a_relation_takes_links_from_either_side_but_not_of_other_types(example):
    ok(example.post("/links/paper-author", link_rows("a1-p3"), source_type="author", target_type="paper"))
    ok(example.post("/links/paper-author", "author,paper\na3,p1\n"))

    assert {("p3", "a1"), ("p1", "a3")} <= set(links(example, "paper-author"))
    refused = example.post("/links/paper-author", [], source_type="paper", target_type="venue")
    assert "'paper' and 'author'" in problem(refused, 409, "conflict")
    assert "source_type" in problem(example.post("/links/new", []), 422, "invalid_request")


@pytest.mark.parametrize("weight", ["-1", "NaN", "Infinity"])
@pytest.mark.parametrize("media_type", ["text/csv", "application/json"])
def test_a_bad_weight_names_its_row_and_nothing_is_stored(network, http, weight, media_type):
    body = f"source,target,weight\na,b,1\na,c,1\na,d,{weight}\n"
    if media_type == "application/json":
        body = json.dumps(link_rows(f"a-b a-c a-d:{weight}"))
    before = ok(network.get())

    path = f"{network.path}/links/r?source_type=x&target_type=x"
    response = http.post(path, content=body, headers={"content-type": media_type})

    assert "row 3" in problem(response, 422, "invalid_data").lower()
    assert ok(network.get()) == before


def test_two_classes_for_one_object_name_both_rows(network):
    detail = problem(network.post("/labels/x", "id,label\na,db\nb,ml\na,ml\n"), 422, "invalid_data")

    assert "row 1" in detail
    assert "row 3" in detail
    assert ok(network.get())["version"] == 0


def test_labels_are_replaced_emptied_and_deleted(network):
    assert counts(network.label("x", a="db", b="ml", c="ir")) == {"added": 3, "objects_created": 3}
    assert counts(network.label("x", a="ml", c=None, d=None)) == {
        "changed": 1,
        "removed": 1,
        "ignored": 1,
        "objects_created": 1,
    }
    assert counts(ok(network.post("/labels/x/delete", [{"id": "b"}, {"id": "z"}]))) == {"removed": 1, "ignored": 1}

    assert network.all("/labels/x") == [{"id": "a", "label": "ml"}]
    assert {key: ok(network.get())[key] for key in ("classes", "types")} == {"classes": ["ml"], "types": {"x": 4}}


def test_an_object_keeps_the_fields_that_a_write_leaves_out(network):
    attributes = {"year": 2019, "tags": ["a", {"b": None}], "line\nbreak": "}"}
    ok(network.post("/objects/x", [{"id": "a", "name": "First", "attributes": attributes, "vector": [1, 2]}]))

    write = ok(network.post("/objects/x", [{"id": "a", "name": "Renamed"}, {"id": "b"}]))

    assert counts(write) == {"changed": 1, "added": 1, "objects_created": 1}
    assert network.all("/objects/x") == [
        {"id": "a", "name": "Renamed", "attributes": attributes, "vector": [1, 2]},
        {"id": "b", "name": None, "attributes": None, "vector": None},
    ]
    assert "have 2" in problem(network.post("/objects/x", [{"id": "b", "vector": [1]}]), 422, "invalid_data")


def test_removing_an_object_removes_its_links_and_label(example):
    assert counts(ok(example.post("/objects/venue/delete", [{"id": "v2"}]))) == {"removed": 1}
    ok(example.post("/objects/paper/delete", "id\np3\n"))
    example.label("paper", p3="db")

    assert links(example, "paper-venue") == {("p1", "v1"): 1}
    assert links(example, "paper-paper") == {}
    assert ok(example.get())["classes"] == ["db"]
    assert ok(example.get())["relations"]["paper-author"]["n_links"] == 3


def test_links_and_whole_relations_are_deleted(example):
    write = ok(example.post("/links/paper-paper/delete", link_rows("p3-p2 p1-p2 p1-nobody")))
    ok(example.delete("/links/paper-venue"))

    assert counts(write) == {"removed": 1, "ignored": 2}
    assert ok(example.get())["types"] == {"paper": 3, "author": 4, "venue": 2}
    assert "'paper-author'" in problem(example.get("/links/paper-venue"), 404, "relation_not_found")
    example.link("paper-venue", "p1-v2")
    assert links(example, "paper-venue") == {("p1", "v2"): 1}


def test_many_links_come_back_whole_in_pages_and_as_a_file(network):
    sent = pl.DataFrame(
        {"source": [f"p{n // 3}" for n in range(50_000)], "target": [f"t{n % 9973}" for n in range(50_000)]}
    )
    ok(network.post("/links/r", sent.write_csv(), source_type="paper", target_type="term"))

    paged = [(row["source"], row["target"]) for row in network.all("/links/r", limit=7001)]
    streamed = pl.read_csv(io.BytesIO(network.get("/links/r", format="csv").content))

    assert sorted(paged) == sorted(sent.rows())
    assert streamed.drop("weight").rows() == paged


def test_empty_writes_and_lists_work(network):
    for path in ("/objects/x", "/labels/x", "/links/r?", "/objects/x/delete", "/labels/x/delete", "/links/r/delete"):
        query = {"source_type": "x", "target_type": "y"} if path.endswith("?") else {}
        assert counts(ok(network.post(path.rstrip("?"), [], **query))) == {}

    assert [network.all(path) for path in ("/objects/y", "/labels/x", "/links/r")] == [[], [], []]


@pytest.mark.parametrize("header", ["id,year,field", "x,affiliation,research_area", "x_id,x_name,field"])
def test_a_label_file_with_several_unknown_columns_is_not_guessed_at(network, header):
    assert "label" in problem(network.post("/labels/x", f"{header}\na,2020,db\nb,2021,ml\n"), 422, "invalid_data")

"""Errors, guards, the one-call endpoint and the OpenAPI page."""

import re

import pytest

from hinlabel.limits import DEFAULT_LIMITS
from tests.service.api import link_rows, ok, problem
from tests.service.test_runs import EXAMPLE


def inline(**relations):
    return {
        name.replace("_", "-"): dict(zip(("source_type", "target_type"), name.split("_"), strict=True))
        | {"links": link_rows(text)}
        for name, text in relations.items()
    }


def test_one_call_gives_the_same_items_as_a_stored_run(example, http):
    example.run(**EXAMPLE)
    relations = inline(paper_author="p1-a1 p1-a2 p2-a2 p3-a3:2", paper_venue="p1-v1 p2-v2 p3-v2", paper_paper="p2-p3")
    labels = {"author": {"a1": "db"}, "venue": {"v2": "ml"}}

    reply = ok(
        http.post(
            "/v1/gnetmine", json=EXAMPLE | {"relations": relations, "labels": labels, "objects": {"author": ["a4"]}}
        )
    )

    assert reply["results"]["paper"] == list(example.results("paper").values())
    assert reply["results"]["author"][3]["status"] == "unreached"
    assert reply["diagnostics"]["residual"] <= 1e-6


@pytest.mark.parametrize(
    ("change", "code", "named"),
    [
        ({"labels": {}}, "no_labels", "label"),
        ({"labels": {"y": {"a": "A"}}}, "unknown_name", "'x'"),
        ({"labels": {"x": {"a": ["A"]}}}, "invalid_data", "labels.x"),
        ({"relations": inline(x_x="a-b a-c a-d:-2")}, "invalid_data", "ow 3"),
        ({"relations": {"r": {"source_type": "x", "links": []}}}, "invalid_request", "target_type is required"),
        ({"relations": {"r": {"source_type": "x", "target_type": "x", "links": [3]}}}, "invalid_data", "ow 1"),
    ],
)
def test_one_call_names_what_is_wrong(http, change, code, named):
    call = {"relations": inline(x_x="a-b"), "labels": {"x": {"a": "A"}}} | change

    assert named in problem(http.post("/v1/gnetmine", json=call), 422, code)


def test_a_large_call_is_pointed_to_stored_runs(http):
    labels = {f"k{n}": f"class {n}" for n in range(1000)}
    call = {
        "relations": {},
        "objects": {"x": [f"u{n}" for n in range(DEFAULT_LIMITS.max_call_scores // 1000)]},
        "labels": {"x": labels},
    }

    assert "/v1/networks" in problem(http.post("/v1/gnetmine", json=call), 413, "too_large")
    chunks = (b" " * 2**20 for _ in range(65))
    too_long = http.post("/v1/gnetmine", content=chunks, headers={"content-type": "application/json"})
    assert "/v1/networks" in problem(too_long, 413, "too_large")


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b'{"tolerance": NaN}',
        b"[1]",
        b'{"method": "\\ud800"}',
        b'{"\\ud800": 1}',
        b"\xff",
        b"[" * 10**5,
        b'{"method": []}',
    ],
)
def test_a_broken_json_body_is_a_problem_document(example, http, body):
    response = http.post(f"{example.path}/runs", content=body, headers={"content-type": "application/json"})

    problem(response, 422, "invalid_request")


def test_every_kind_of_error_is_a_problem_document(example, http):
    problem(http.get("/v2"), 404, "not_found")
    problem(http.patch("/v1/networks"), 405, "method_not_allowed")
    problem(http.get("/v1/networks/a%00b"), 422, "invalid_request")
    problem(example.get("/objects/paper", limit=10001), 422, "invalid_request")
    problem(example.get("/objects/paper", cursor="x"), 422, "invalid_request")
    problem(example.get("/runs/" + "9" * 40), 404, "run_not_found")
    assert "limit" in problem(example.get("/objects/paper", limt=1), 422, "invalid_request")
    assert "text/csv" in problem(http.post(f"{example.path}/labels/x", data={"a": 1}), 415, "unsupported_media_type")
    assert "JSON" in problem(http.post(f"{example.path}/runs", data={"a": 1}), 415, "unsupported_media_type")


def test_pages_of_other_sites_can_neither_read_nor_write(service, http):
    problem(http.get("/v1/networks", headers={"host": "rebound.example"}), 403, "forbidden")
    problem(http.put("/v1/networks/planted", headers={"origin": "https://elsewhere.example"}), 403, "forbidden")
    ok(http.get("/v1/networks", headers={"origin": service.url}))


def test_the_openapi_page_needs_nothing_from_outside(http):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', http.get("/docs").text)

    assert len(addresses) == 3
    assert all("//" not in address and http.get(address).is_success for address in addresses)


def test_the_examples_on_the_openapi_page_work(http):
    paths = ok(http.get("/openapi.json"))["paths"]
    ok(http.put("/v1/networks/library"))

    for path, query in [
        ("objects/{type}", ""),
        ("links/{relation}", "?source_type=paper&target_type=author"),
        ("labels/{type}", ""),
    ]:
        content = paths[f"/v1/networks/{{network}}/{path}"]["post"]["requestBody"]["content"]
        url = "/v1/networks/library/" + path.format(type="paper", relation="paper-author") + query
        assert ok(http.post(url, json=content["application/json"]["example"]))["n_added"] == 2
        assert (
            ok(http.post(url, content=content["text/csv"]["example"], headers={"content-type": "text/csv"}))[
                "n_unchanged"
            ]
            == 2
        )
    for options in paths["/v1/networks/{network}/runs"]["post"]["requestBody"]["content"]["application/json"]["schema"][
        "examples"
    ]:
        assert ok(http.post("/v1/networks/library/runs?wait=300", json=options))["status"] == "succeeded"
    for name, schema in ok(http.get("/openapi.json"))["components"]["schemas"].items():
        if name.endswith("Call") and "examples" in schema:
            ok(http.post(f"/v1/{name.removesuffix('Call').lower()}", json=schema["examples"][0]))

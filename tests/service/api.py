"""The HTTP API as tests call it."""

from uuid import uuid4


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def problem(response, status, code):
    """Check that the response is a problem document, and return its detail."""
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json"), (
        response.text
    )
    body = response.json()
    assert (body["status"], body["code"]) == (status, code), body
    assert body["title"]
    return body["detail"]


def link_rows(text):
    """Rows from "a-b a-c:2"."""
    pairs = [link.partition(":") for link in text.split()]
    return [
        dict(zip(("source", "target"), ends.split("-"), strict=True)) | ({"weight": float(weight)} if weight else {})
        for ends, _, weight in pairs
    ]


class NetworkApi:
    def __init__(self, http, name=None):
        self.http, self.name = http, name or uuid4().hex
        self.path = f"/v1/networks/{self.name}"
        ok(http.put(self.path))

    def get(self, path="", **query):
        return self.http.get(self.path + path, params=query)

    def post(self, path, body=None, **query):
        """Send text as CSV, bytes as they are, and anything else as JSON."""
        if isinstance(body, str | bytes):
            return self.http.post(self.path + path, params=query, content=body, headers={"content-type": "text/csv"})
        return self.http.post(self.path + path, params=query, json=body)

    def delete(self, path=""):
        return self.http.delete(self.path + path)

    def link(self, relation, text, **query):
        source_type, target_type = relation.split("-")[:2]
        return ok(
            self.post(f"/links/{relation}", link_rows(text), source_type=source_type, target_type=target_type, **query)
        )

    def label(self, type_name, **classes):
        return ok(self.post(f"/labels/{type_name}", [{"id": key, "label": value} for key, value in classes.items()]))

    def fill(self, demo):
        for relation, links in demo.links.items():
            ok(self.post(f"/links/{relation}", links.write_csv(), source_type="paper", target_type=relation[6:]))
        ok(self.post("/labels/author", demo.known_authors.write_csv()))
        return self

    def run(self, **options):
        run = ok(self.post("/runs", options, wait=300))
        assert run["status"] == "succeeded", run
        return run

    def all(self, path, **query):
        items, paging = [], {}
        while True:
            page = ok(self.get(path, **query, **paging))
            items += page["items"]
            if page["next_cursor"] is None:
                return items
            paging = {"cursor": page["next_cursor"]}

    def results(self, type_name, run="latest", **query):
        return {item["id"]: item for item in self.all(f"/runs/{run}/results/{type_name}", **query)}

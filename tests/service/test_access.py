"""Who may do what: keys and their rights, other sites' pages, and what the logs give away."""

import json
import re
import socket
from collections import defaultdict

import httpx
import pytest
from click.testing import CliRunner

from hinlabel.cli.main import main
from tests.processes import serving
from tests.service.api import NetworkApi, ok, problem

ADMIN = "an-admin-key-for-tests"
FRIEND = "https://friend.example"
HEALTH = {"/healthz", "/readyz"}


def keys(url, *arguments):
    return CliRunner().invoke(main, ["keys", *arguments, "--database-url", url])


def bearer(secret):
    return {"authorization": f"Bearer {secret}"}


@pytest.fixture(scope="module")
def locked(new_database_url):
    url = new_database_url()
    settings = {"api_key": ADMIN, "cors_origins": FRIEND, "allowed_hosts": "labels.example"}
    with serving(url, forked=True, workers=0, **settings) as process:
        process.database_url, process.secrets = url, {"admin": ADMIN}
        for name, options in {"read": "", "write": "--rights write", "other": "--rights admin --network other"}.items():
            process.secrets[name] = keys(url, "create", name, *options.split()).stdout.strip()
        process.call = lambda key, method, path, **rest: process.http.request(
            method, path, headers=bearer(process.secrets[key]), **rest
        )
        for network in ("mine", "other"):
            ok(process.call("admin", "PUT", f"/v1/networks/{network}"))
        yield process


@pytest.fixture(scope="module")
def routes(locked):
    names = defaultdict(lambda: "x", network="mine")
    paths = ok(locked.http.get("/openapi.json"))["paths"]
    found = [(method.upper(), path.format_map(names)) for path in paths.keys() - HEALTH for method in paths[path]]
    assert len(found) > 25
    return sorted(found)


def test_every_route_but_health_refuses_a_missing_or_wrong_key(locked, routes):
    for method, path in routes:
        for headers in ({}, bearer("wrong"), {"authorization": "Bearer"}, {"authorization": f"Basic {ADMIN}"}):
            reply = locked.http.request(method, path, headers=headers)
            problem(reply, 401, "unauthorized")
            assert reply.headers["www-authenticate"] == "Bearer"
    ok(locked.http.get("/healthz"))


def test_every_route_refuses_a_key_for_another_network(locked, routes):
    for method, path in routes:
        reply = locked.call("other", method, path)
        if path == "/v1/networks":
            assert [item["name"] for item in ok(reply)["items"]] == ["other"]
        else:
            problem(reply, 403, "forbidden")
    ok(locked.call("other", "GET", "/v1/networks/other"))


def test_each_route_needs_the_right_that_fits_it(locked, routes):
    for method, path in routes:
        stores_nothing = method == "GET" or not re.match(
            r"/v1/networks/(?!.*/(estimates|evaluations|predictions))", path
        )
        assert (locked.call("read", method, path).status_code != 403) == stores_nothing, (method, path)
        needs_admin = (method, path) == ("DELETE", "/v1/networks/mine")
        assert (locked.call("write", method, path).status_code == 403) == needs_admin, (method, path)


def test_keys_are_listed_without_secrets_and_revoked_at_once(locked):
    secret = json.loads(keys(locked.database_url, "create", "brief", "--json").stdout)["key"]
    ok(locked.http.get("/v1/networks", headers=bearer(secret)))
    assert keys(locked.database_url, "create", "brief").exit_code == 3

    assert keys(locked.database_url, "revoke", "brief").exit_code == 0

    problem(locked.http.get("/v1/networks", headers=bearer(secret)), 401, "unauthorized")
    listed = keys(locked.database_url, "list").stdout
    assert re.search(r"brief.*revoked", listed)
    assert secret not in listed
    assert keys(locked.database_url, "revoke", "brief").exit_code == 4


def test_pages_of_other_sites_are_kept_out(locked):
    def get(**headers):
        return locked.http.get("/v1/networks", headers=bearer(ADMIN) | headers)

    for headers in ({"host": "rebound.example"}, {"origin": "https://other.example"}, {"origin": "null"}):
        problem(get(**headers), 403, "forbidden")
        assert "access-control-allow-origin" not in get(**headers).headers
    for headers in ({"host": "labels.example"}, {"host": "localhost:1"}, {"origin": locked.url}, {"origin": FRIEND}):
        ok(get(**headers))
    assert get(origin=FRIEND).headers["access-control-allow-origin"] == FRIEND
    for origin, status in ((FRIEND, 200), ("https://other.example", 400)):
        asking = {"origin": origin, "access-control-request-method": "PUT"}
        assert locked.http.options("/v1/networks/mine", headers=asking).status_code == status


def test_requests_are_logged_and_counted_by_id_and_route_without_secrets(locked):
    with httpx.Client(base_url=locked.url, headers=bearer(ADMIN)) as http:
        network = NetworkApi(http)
        named = http.get(f"{network.path}?id=private-id", headers={"x-request-id": "mine-1"})
        refused = http.get(network.path, headers=bearer("a-mistyped-secret") | {"x-request-id": "not plain"})
        metrics = http.get("/metrics").text

    assert named.headers["x-request-id"] == "mine-1"
    assert re.fullmatch("[0-9a-f]{16}", refused.headers["x-request-id"])
    [line] = [line for line in map(json.loads, locked.log.splitlines()) if line.get("request_id") == "mine-1"]
    assert (line["route"], line["status"], line["key"]) == ("get_network", 200, "HINLABEL_API_KEY")
    assert 'hinlabel_requests_total{route="get_network",status="200"}' in metrics
    for secret in (*locked.secrets.values(), "a-mistyped-secret", "private-id"):
        assert secret not in locked.log + metrics + refused.text


def test_a_first_key_closes_a_running_service_and_revoking_it_does_not_open_it(new_database_url):
    url = new_database_url()
    with serving(url, forked=True, workers=0) as service:
        ok(service.http.get("/v1/networks"))
        for command in ("create", "revoke"):
            keys(url, command, "only")
            problem(service.http.get("/v1/networks"), 401, "unauthorized")


@pytest.mark.parametrize(("key", "reason"), [({}, "only on loopback"), ({"api_key": " "}, "one word")])
def test_without_a_key_it_refuses_any_other_address_before_it_binds(new_database_url, monkeypatch, key, reason):
    monkeypatch.setattr("hinlabel.server._server", lambda *_, **__: pytest.fail("It went on to listen."))
    monkeypatch.setattr("hinlabel.server.set_up_logging", lambda _: None)
    arguments = ["serve", "--host", "0.0.0.0", "--database-url", new_database_url()]

    result = CliRunner().invoke(main, arguments, env={"HINLABEL_API_KEY": key.get("api_key")})

    assert (result.exit_code, reason in result.stderr) == (3, True)


def test_a_database_that_is_away_is_named_without_its_password():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = keys(f"postgresql://user:hush@127.0.0.1:{deaf.getsockname()[1]}/name", "list")

    assert result.exit_code == 5
    assert "hush" not in result.output

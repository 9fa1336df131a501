"""Every storage format that was ever written must open whole.

``formats/<revision>.db.gz`` is a backup of generated data, and ``<revision>.json.gz`` is what the service answered.
To add the current format, run ``python -m tests.storage.test_formats``. Never change an existing pair.
"""

import gzip
import json
import tempfile
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory

from hinlabel.db.copying import back_up, restore
from hinlabel.db.migrate import alembic_config, opened_database
from hinlabel.demo import Demo
from tests.processes import serving
from tests.service.api import NetworkApi, ok

FORMATS = Path(__file__).parent / "formats"
CURRENT = ScriptDirectory.from_config(alembic_config()).get_current_head()


def assert_holds(now, then):
    """Later releases may add fields, but must keep every value."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, rel=1e-5, abs=1e-9) if isinstance(then, float) else then)


def test_the_current_format_has_a_sample():
    assert (FORMATS / f"{CURRENT}.db.gz").exists()


@pytest.mark.parametrize("revision", sorted(path.name.split(".")[0] for path in FORMATS.glob("*.db.gz")))
def test_a_stored_database_opens_whole_and_takes_new_work(revision, new_database_url, tmp_path):
    url, backup = new_database_url(), tmp_path / "backup.db"
    backup.write_bytes(gzip.decompress((FORMATS / f"{revision}.db.gz").read_bytes()))
    with opened_database(url) as database:
        restore(backup, database)

    with serving(url, forked=True) as service:
        for path, answer in json.loads(gzip.decompress((FORMATS / f"{revision}.json.gz").read_bytes())).items():
            assert_holds(ok(service.http.get(path)), answer)
        network = NetworkApi(service.http, "sample")
        assert network.link("paper-author", "new-newer")["n_added"] == 1
        assert network.run(settings_from="1")["diagnostics"]["types"]["paper"]["statuses"]["unreached"] == 1


def record_current_format(folder):
    url = f"sqlite:///{folder}/hinlabel.db"
    with serving(url) as service:
        network = NetworkApi(service.http, "sample").fill(Demo.generate(1_000))
        details = {"name": "Ünïcode", "attributes": {"year": 2020}, "vector": [0.5, 2]}
        ok(network.post("/objects/paper", [{"id": "paper-1", **details}]))
        ok(
            network.post(
                "/links/cites", "source,target,weight\npaper-1,paper-2,2.5\n", source_type="paper", target_type="paper"
            )
        )
        runs = []
        for number, method in enumerate(["auto", "gnetmine", "harmonic", "spectral"]):
            runs.append(network.run(method=method)["id"])
            ok(network.post("/objects/paper/delete", [{"id": f"paper-{10 + number}"}]))
        described = ok(network.get())
        paths = [
            "",
            "/runs",
            "/labels/author?limit=1000",
            *(f"/objects/{name}?limit=1000" for name in described["types"]),
        ]
        paths += [f"/links/{name}?limit=1000" for name in described["relations"]]
        paths += [f"/runs/{run}/results/paper?limit=1000" for run in runs]
        asked = ["results/venue?sort=confidence", "top/term", "summaries/paper", "explanations/paper?id=paper-10"]
        paths += [f"/runs/{runs[0]}/{path}" for path in asked]
        answers = {network.path + path: ok(service.http.get(network.path + path)) for path in paths}
    with opened_database(url) as database:
        back_up(database, folder / "backup.db")
    for suffix, content in [("db", (folder / "backup.db").read_bytes()), ("json", json.dumps(answers).encode())]:
        with (FORMATS / f"{CURRENT}.{suffix}.gz").open("xb") as file:
            file.write(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        record_current_format(Path(name))

"""Schemathesis against a real service: no 5xx, and no reply outside the schema."""

import os
import subprocess
import sys
from pathlib import Path

from tests.processes import serving
from tests.service.api import NetworkApi

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"

# Most requests go to a network that has data and a run. Waiting is left out, as it could take an hour.
CONFIG = """
[parameters]
"path.network" = "library"
"path.run" = "latest"
"path.type" = "paper"
"query.wait" = 0

[[operations]]
include-operation-id = ["delete_network", "delete_run"]
parameters = { "path.network" = "spare" }
"""


def test_generated_requests_get_replies_within_the_schema(new_database_url, tmp_path):
    """SCHEMATHESIS_SECONDS=300 makes a longer search, which also tries the boundary values of every field."""
    seconds = os.environ.get("SCHEMATHESIS_SECONDS")
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with serving(new_database_url(), forked=True) as service:
        network = NetworkApi(service.http, "library")
        network.link("paper-author", "p1-a1 p1-a2 p2-a2 p3-a3")
        network.label("paper", p1="db", p3="ml")
        network.run(method="gnetmine")
        command = [Path(sys.executable).with_name("st"), "run", f"{service.url}/openapi.json", "--checks", CHECKS]
        command += ["--seed", "1", "--suppress-health-check", "all", "--no-shrink", "--phases"]
        command += (
            ["coverage,fuzzing", "--max-time", seconds] if seconds else ["examples,fuzzing", "--max-examples", "2"]
        )
        found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=3600, check=False)

        assert found.returncode == 0, found.stdout + found.stderr
        assert "Traceback" not in service.log
        print(found.stdout)

"""Runs the ``sh`` and ``python`` blocks of each page, in order, in one folder."""

import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
STRICT_SHELL = 'set -e -o pipefail; curl() { command curl --silent --show-error --fail-with-body "$@"; }\n'


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_the_examples_run(page, service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HINLABEL_URL", service.url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}

    for language, blocks in groupby(BLOCK.findall(page.read_text()), key=lambda block: block[0]):
        code = "".join(text for _, text in blocks).replace("http://127.0.0.1:8000", service.url)
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            shell = subprocess.run(["bash", "-c", STRICT_SHELL + code], capture_output=True, text=True)
            assert shell.returncode == 0, shell.stdout[-2000:] + shell.stderr
            assert '"status":"failed"' not in shell.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

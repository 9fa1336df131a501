"""Import, run and export at two sizes, with each process's peak memory: ``python -m benchmarks.scale [LINKS ...]``."""

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import Files
from benchmarks.interfaces import fill
from benchmarks.timing import duration, print_table, race
from hinlabel import Client
from hinlabel_core.synthetic import generate_bibliography
from tests.processes import serving

HEADER = ["links", "import", "run", "export", "API peak", "worker peak", "one link", "one label", "one look-up"]


def peak(pid: int) -> str:
    kibibytes = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    return f"{kibibytes / 2**20:.1f} GiB"


def measure(n_links: int, folder: Path) -> Iterator[str]:
    files = Files.write(generate_bibliography(n_links), folder)
    with serving(f"sqlite:///{folder}/hinlabel.db") as service, Client(service.url) as client:
        network = client.network("n")
        steps = {
            "import": lambda: fill(network, files),
            "run": lambda: network.run(method="gnetmine"),
            "export": lambda: [
                run.save(name, folder / "out.parquet") for run in [network.get_run()] for name in run.types
            ],
        }
        yield from (duration(timing.median) for timing in race(steps, n_rounds=1).values())
        yield from map(peak, (service.popen.pid, service.worker_pids()[-1]))
        run, papers = network.get_run(), (f"paper/{number * 7919 % (n_links // 11)}" for number in range(10**6))
        edits = {
            "link": lambda: network.add_links("paper-venue", [(next(papers), "venue/0", 2)]),
            "label": lambda: network.add_labels("paper", {next(papers): "area-0"}),
            "look-up": lambda: run.item("paper", next(papers)),
        }
        yield from (duration(timing.median) for timing in race(edits, n_rounds=100).values())


def rows(sizes: list[int]) -> Iterator[list[str]]:
    for n_links in sizes:
        with tempfile.TemporaryDirectory() as folder:
            yield [f"{n_links:,}", *measure(n_links, Path(folder))]


if __name__ == "__main__":
    print_table(HEADER, rows(list(map(int, sys.argv[1:])) or [1_000, 10_000_000, 100_000_000]))

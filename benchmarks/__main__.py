"""Times hinlabel beside its peers and through every interface, in about 15 minutes.

Each part runs in a process of its own, and replaces only its own saved rows. The tables and the plot are then
written from all the rows in the output folder.
"""

import argparse
import multiprocessing
import sys
import time
from pathlib import Path

from benchmarks.machine import hardware
from benchmarks.parts import GROUPS, PARTS, measure
from benchmarks.plot import draw
from benchmarks.report import Record, markdown


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--parts",
        nargs="*",
        choices=[*PARTS, *GROUPS],
        default=list(PARTS),
        help="`interfaces` is classify, sqlite and postgresql; with no part, only the tables and the plot are written",
    )
    parser.add_argument("--scale", type=float, default=1, help="a factor on the size of every generated network")
    parser.add_argument("--out", type=Path, default=Path("benchmark-results"), help="the output folder")
    given = parser.parse_args()
    if not given.scale > 0:
        parser.error("--scale must be above 0")
    given.out.mkdir(parents=True, exist_ok=True)
    print(hardware(), flush=True)
    parts = dict.fromkeys(part for name in given.parts for part in GROUPS.get(name, [name]))
    failed = [part for part in parts if not succeeds(part, given.scale, given.out)]
    write_report(given.out)
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}.")


def succeeds(part: str, scale: float, folder: Path) -> bool:
    start = time.monotonic()
    process = multiprocessing.get_context("spawn").Process(target=measure, args=(part, scale, folder))
    process.start()
    process.join()
    print(f"\n{part} {'failed after' if process.exitcode else 'took'} {time.monotonic() - start:.0f} s.", flush=True)
    return process.exitcode == 0


def write_report(folder: Path) -> None:
    records = [Record.load(path) for part in PARTS if (path := folder / f"{part}.json").exists()]
    if not records:
        print(f"{folder} holds no rows.")
        return
    (folder / "tables.md").write_text(markdown(records))
    draw([row for record in records for row in record.rows], folder / "benchmarks.svg")
    print(f"\nWrote tables.md and benchmarks.svg in {folder}.")


if __name__ == "__main__":
    main()

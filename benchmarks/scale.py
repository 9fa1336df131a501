"""From 10M to 100M links on SQLite, with each process's peak memory: ``python -m benchmarks --parts scale``."""

import time
from collections.abc import Generator, Iterator

from benchmarks.machine import GIB, available_bytes, peak_bytes, settle
from benchmarks.report import Row, compared
from benchmarks.service import Sample, Service, databases, scratch
from benchmarks.solver import Problem
from benchmarks.timing import Timing, duration, race, timed

SMALLER_LINKS, LARGER_LINKS = 10_000_000, 100_000_000
_TABLE = "At scale"
_MOST_CG_SECONDS = 60
_CG_BYTES_PER_LINK = 130


class _OutOfTimeError(Exception):
    pass


def measure(sample: Sample, *, with_requests: bool) -> Generator[Row, None, dict[str, Timing]]:
    """On a new service, yield the rows of small requests and of memory, and return the steps' times."""
    with scratch() as out, databases("SQLite") as new_database, Service.start(new_database()) as service:

        def export() -> None:
            run = service.client.network(sample.name).get_run()
            for name in run.types:
                run.save(name, out / f"{name}.parquet")

        steps = {"import": lambda: service.fill(sample), "run": lambda: service.run(sample), "export": export}
        timings = race(steps, n_rounds=1, before=settle)
        if with_requests:
            yield from service.read_rows(_TABLE, sample)
            yield from service.edit_rows(_TABLE, sample)
        pids = {"the API": service.process.popen.pid, "the worker": service.process.worker_pids()[-1]}
        for name, pid in pids.items():
            yield Row("Peak memory", {"process": f"{name}, {sample.size}"}, peak_bytes(pid) / GIB, 8, True, "GiB")
    return timings


def solve_rows(sample: Sample) -> Iterator[Row]:
    """SciPy gets one round. If it has to be stopped, the ratio is a lower bound."""
    network = sample.generated.network
    if network.n_links * _CG_BYTES_PER_LINK > min(available_bytes(), 20 * GIB):
        print(f"\nThe solve on {sample.size} is left out: SciPy's matrix needs more memory than is free.")
        return
    problem = Problem(sample.size, network, {"author": sample.generated.draw_labels("author", 20)})
    ours = race({"ours": problem.chebyshev()}, n_rounds=3, before=settle)["ours"]

    def check_time(_: object) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTimeError

    conjugate_gradients = problem.conjugate_gradients(check_time)
    deadline = time.monotonic() + _MOST_CG_SECONDS
    try:
        theirs = timed(conjugate_gradients)
        beside = f"SciPy CG ({problem.residual(theirs.result)})"
    except _OutOfTimeError:
        theirs, beside = Timing([_MOST_CG_SECONDS], None), "SciPy CG, stopped before its end"
    yield compared(_TABLE, f"the solve, {sample.size} ({problem.residual(ours.result)})", beside, ours, theirs, 5)


def rows(scale: float) -> Iterator[Row]:
    with scratch() as folder:
        smaller = Sample.write("smaller", SMALLER_LINKS * scale, folder)
        before = yield from measure(smaller, with_requests=False)
        larger = Sample.write("larger", LARGER_LINKS * scale, folder)
        after = yield from measure(larger, with_requests=True)
    growth = larger.generated.network.n_links / smaller.generated.network.n_links
    for step in before:
        cells = {"step": step, smaller.size: duration(before[step].median), larger.size: duration(after[step].median)}
        ratio = after[step].median / before[step].median / growth
        yield Row(f"Time per link, from {smaller.size} to {larger.size}", cells, ratio, 2, True, "times as long")
    yield from solve_rows(larger)

"""The service and the command line beside what a user would write: ``python -m benchmarks --parts interfaces``."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks.files import Files
from benchmarks.machine import settle
from benchmarks.report import Row, compared
from benchmarks.rivals import link_table, scipy_script
from benchmarks.service import Sample, Service, databases, python, scratch
from benchmarks.tasks import DATA
from benchmarks.timing import Timing, race

LARGE_LINKS, MIDDLE_LINKS, SMALL_LINKS = 10_000_000, 1_000_000, 200_000
_SLOW_RIVAL = {"ours": 3, "theirs": 1}


class Bench:
    """The rows of one database."""

    def __init__(self, kind: str, new_database: Callable[[], str], folder: Path, scale: float) -> None:
        self.table, self.new_database, self.folder, self.scale = f"The service on {kind}", new_database, folder, scale
        self.large = Sample.write("large", LARGE_LINKS * scale, folder)
        self.small = Sample.write("small", SMALL_LINKS * scale, folder)

    def rows(self, *, with_auto: bool) -> Iterator[Row]:
        url = self.new_database()
        with Service.start(url) as service:
            yield from self.imports(service)
            yield self.first_run(self.large, [first_two_runs(service, self.large)])
            yield self.stored_run(service)
            service.fill(self.small)
            for sample in (self.small, self.large):
                service.run(sample)
                yield from service.read_rows(self.table, sample)
            yield from self.downloads(service)
            yield from self.insights(service)
            if with_auto:
                yield self.rerun(service)
            yield from service.edit_rows(self.table, self.large)
        starts = []
        for _ in range(3):
            with Service.start(url) as service:
                starts.append(first_two_runs(service, self.small))
        yield self.first_run(self.small, starts)

    def imports(self, service: Service) -> Iterator[Row]:
        yield self.import_row(service, self.large, "", _SLOW_RIVAL, 5)
        for style, words in [("long_ids", ", long ids"), ("shuffled", ", shuffled rows")]:
            sample = Sample.write(style, MIDDLE_LINKS * self.scale, self.folder, **{style: True})
            yield self.import_row(service, sample, words, 2, None)

    def import_row(
        self, service: Service, sample: Sample, words: str, n_rounds: int | dict[str, int], target: float | None
    ) -> Row:
        """Each round fills an empty network or database. The first network keeps the sample's name."""
        names, urls = (f"{sample.name}{number or ''}" for number in count()), []

        def before(side: str) -> None:
            if side == "theirs":
                urls.append(self.new_database())
            settle()

        rivals = {
            "ours": lambda: service.fill(sample, next(names)),
            "theirs": lambda: link_table.bulk_load(urls[-1], sample.files.links),
        }
        timings = race(rivals, n_rounds=n_rounds, before=before).values()
        return compared(self.table, f"a CSV import, {sample.size}{words}", "a bulk load and index", *timings, target)

    def first_run(self, sample: Sample, starts: list[list[float]]) -> Row:
        timings = (Timing(list(seconds), None) for seconds in zip(*starts, strict=True))
        return compared(self.table, f"the first run after `serve`, {sample.size}", "the second", *timings, 1 / 1.5)

    def stored_run(self, service: Service) -> Row:
        network = self.large.generated.network
        links = [
            (sources, targets + network.rows[relation.target_type].start)
            for relation in network.relations.values()
            for sources, targets in [relation.weights.nonzero()]
        ]
        denominators = np.repeat([0.7, 0.3, 0.3, 0.3], list(network.sizes.values()))
        known = network.stack_labels({"author": self.large.generated.draw_labels("author", 20)})
        rivals = {
            "ours": lambda: service.run(self.large),
            "theirs": lambda: scipy_script.classify(links, denominators, known),
        }
        timings = race(rivals, n_rounds=3, before=lambda _: (service.forget(), settle())).values()
        return compared(self.table, f"a stored run, {self.large.size}", "a SciPy script", *timings, 3)

    def downloads(self, service: Service) -> Iterator[Row]:
        frame = service.client.network("large").get_run().results("paper").rechunk()
        flat = frame.unnest("confidences", "scores", separator=".")
        for name, write, target in [
            ("Parquet", frame.write_parquet, 0.5),
            ("Arrow", frame.write_ipc, 0.5),
            ("CSV", flat.write_csv, None),
        ]:
            rivals = {
                "ours": partial(service.request, f"{self.large.run_path}/results/paper?format={name.lower()}"),
                "theirs": lambda write=write: write(io.BytesIO()),
            }
            what, timings = f"all papers as {name}, {self.large.size}", race(rivals, n_rounds=3, before=settle)
            yield compared(self.table, what, "Polars writing them", *timings.values(), target)

    def insights(self, service: Service) -> Iterator[Row]:
        run, size, n_rounds = self.large.run_path, self.large.size, 200
        papers, bodies = self.large.ids("paper", n_rounds, seed=1), iter(self.large.newcomers(n_rounds))
        for what, call in [
            ("a top list", lambda: service.request(f"{run}/top/term?label=area-0")),
            ("a prediction", lambda: service.request(f"{run}/predictions/paper", next(bodies))),
        ]:
            look_up = service.requests([f"{run}/results/paper?id={paper}" for paper in papers])
            timings = race({"ours": call, "theirs": look_up}, n_rounds=n_rounds).values()
            yield compared(self.table, f"{what}, {size}", "a look-up by id", *timings, 0.2)
        pending = iter(papers)
        ours = race({"ours": lambda: service.request(f"{run}/explanations/paper?id={next(pending)}")}, n_rounds=5)
        solve = Timing([service.client.network("large").get_run().state.diagnostics.seconds["solve"]], None)
        yield compared(self.table, f"an explanation, {size}", "the run's solve stage", ours["ours"], solve, 1)

    def rerun(self, service: Service) -> Row:
        network, areas = service.client.network("large"), self.large.generated.areas["author"]
        labels = {name: f"area-{areas[int(name.split('/')[1])]}" for name in self.large.ids("author", 10, seed=2)}

        def again() -> None:
            network.add_labels("author", labels)
            network.run()

        service.forget()
        rivals = {"cold": lambda: network.run(settings_from="none"), "again": again}
        cold, warm = race(rivals, n_rounds=1, before=settle).values()
        return compared(self.table, f"`auto` after ten new labels, {self.large.size}", "its cold run", warm, cold, 3)


def first_two_runs(service: Service, sample: Sample) -> list[float]:
    """The seconds of each, on a service that has run nothing yet. The second also has to load its matrices."""

    def before(name: str) -> None:
        if name == "second":
            service.forget()
        settle()

    rivals = dict.fromkeys(["first", "second"], lambda: service.run(sample))
    return [timing.median for timing in race(rivals, n_rounds=1, before=before).values()]


def database_rows(kind: str, scale: float) -> Iterator[Row]:
    with scratch() as folder, databases(kind) as new_database:
        yield from Bench(kind, new_database, folder, scale).rows(with_auto=kind == "SQLite")


sqlite_rows, postgresql_rows = partial(database_rows, "SQLite"), partial(database_rows, "PostgreSQL")


def classifiers(files: Files, folder: Path) -> dict[str, Callable[[], None]]:
    script = Path(__file__).parent / "rivals/pandas_script.py"
    ours = ["-m", "hinlabel", "classify", *files.arguments, "--method=gnetmine", f"--out={folder / 'ours'}"]
    return {
        "ours": partial(python, *ours),
        "theirs": partial(python, script, folder / "theirs", "author", files.labels, *files.links),
    }


def classify_rows(scale: float) -> Iterator[Row]:
    """Both sides are whole processes, which have run once before, so that their code is compiled and cached."""
    with scratch() as folder:
        race(classifiers(Sample.write("tiny", 0, folder).files, folder), n_rounds=1)
        large = Sample.write("large", LARGE_LINKS * scale, folder)
        cases = [(large.size, large.files, _SLOW_RIVAL, 2)]
        if (dblp := DATA / "dblp-six-area").exists():
            cases.append(("dblp", Files(sorted(dblp.glob("*.csv")), dblp / "known/author-0.csv"), 5, 1))
        for name, files, n_rounds, target in cases:
            with scratch() as out:
                timings = race(classifiers(files, out), n_rounds=n_rounds, before=settle).values()
            beside = "a pandas and scikit-learn script"
            yield compared("The command line", f"`hinlabel classify`, {name}", beside, *timings, target)

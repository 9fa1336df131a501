"""Each feature through each interface that has it: ``python -m benchmarks --parts features``.

The core starts from matrices in memory. A stored run starts with nothing of its network at hand, and the command
line's times include starting Python.
"""

import json
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle
from pathlib import Path

import numpy as np

import hinlabel_core
from benchmarks.report import Row
from benchmarks.service import Sample, Service, databases, python, scratch
from benchmarks.timing import Call, duration, timed
from hinlabel_core.insights.contradictions import contradictions
from hinlabel_core.insights.links import Links
from hinlabel_core.insights.spreading import Scaling, Spreading
from hinlabel_core.insights.suggestions import suggest

N_LINKS = 200_000  # few enough that `auto` never takes over the settings of an earlier run
METHODS = ["gnetmine", "auto", "harmonic", "poisson", "heat_kernel", "spectral"]
_INTERFACES = ["HTTP", "client", "command"]
_N_IDS = 100


@dataclass(frozen=True)
class Feature:
    """A call for each of the interfaces to a service, and what is done, untimed, before each call."""

    http: Call
    client: Call
    command: Call | None = None
    before: Call = lambda: None
    warm: Call | None = None
    """Makes the service load its kernels, where a call over HTTP would take long to do so."""


def core_calls(sample: Sample) -> dict[str, Call]:
    network, labels = sample.generated.network, {"author": sample.generated.draw_labels("author", 20)}

    def fresh() -> hinlabel_core.Network:
        return network.keeping(network.relations)  # without the degrees that an earlier call has summed

    calls = {f"`{name}`": lambda name=name: getattr(hinlabel_core, name)(fresh(), labels) for name in METHODS}
    result = hinlabel_core.gnetmine(network, labels)
    scores = np.vstack([part.scores for part in result.types.values()])
    weights, alphas = dict.fromkeys(network.relations, 0.2), dict.fromkeys(network.sizes, 0.1)
    scalings = dict.fromkeys(network.sizes, Scaling(np.ones(scores.shape[1])))
    spreading = Spreading(Links.of(network, weights), alphas, network.stack_labels(labels), scores, scalings)
    papers = cycle(range(_N_IDS))
    return calls | {
        "`spectral`": lambda: hinlabel_core.spectral(fresh()),
        "an explanation": lambda: spreading.explain("paper", next(papers)),
        "a run's first suggestions": lambda: suggest(Links.of(fresh(), weights), result.types, "author", n_wanted=10),
        "a run's first contradictions": lambda: contradictions(
            partial(hinlabel_core.gnetmine, network), network, labels
        ),
    }


def service_features(service: Service, sample: Sample, folder: Path) -> Iterator[tuple[str, Feature]]:
    network, name, path, request = service.fill(sample), sample.name, sample.run_path, service.request
    names = (f"import{number}" for number in count())

    def command(*arguments: object) -> Call:
        return partial(python, "-m", "hinlabel", *arguments, f"--url={service.process.url}")

    def upload() -> None:
        request(new := f"/v1/networks/{next(names)}", method="PUT")
        for file in sample.files.links:
            target = file.stem.removeprefix("paper-")
            request(f"{new}/links/{file.stem}?source_type=paper&target_type={target}", file.read_bytes())
        request(f"{new}/labels/author", sample.files.labels.read_bytes())

    yield (
        "an import",
        Feature(
            upload,
            lambda: service.fill(sample, next(names)),
            lambda: command("import", next(names), *sample.files.arguments)(),
        ),
    )
    for method in METHODS:
        calls = partial(service.run, sample, method), partial(network.run, method=method)
        warm = partial(service.run, service.tiny, method)
        yield f"`{method}`", Feature(*calls, command("run", name, f"--method={method}"), service.forget, warm)

    run = network.run(method="gnetmine")
    papers, bodies = cycle(sample.ids("paper", _N_IDS)), cycle(sample.newcomers(_N_IDS))
    (folder / "new.json").write_text(json.dumps(next(bodies)))
    yield from {
        "a look-up by id": Feature(
            lambda: request(f"{path}/results/paper?id={next(papers)}"), lambda: run.item("paper", next(papers))
        ),
        "all results as Parquet": Feature(
            lambda: [request(f"{path}/results/{each}?format=parquet") for each in run.types],
            lambda: [run.save(each, folder / f"{each}.parquet") for each in run.types],
            command("export", name, f"--out={folder / 'out'}", "--format=parquet"),
        ),
        "the network as an archive": Feature(
            partial(request, f"{sample.path}/export?format=archive"),
            partial(network.export, folder / "network.zip"),
            command("export", name, f"--out={folder / 'network.zip'}"),
        ),
        "a top list": Feature(
            partial(request, f"{path}/top/term?label=area-0&limit=10"),
            partial(run.top, "term", label="area-0"),
            command("top", name, "term", "--label=area-0"),
        ),
        "a prediction": Feature(
            lambda: request(f"{path}/predictions/paper", next(bodies)),
            lambda: run.predict("paper", next(bodies)),
            command("predict", name, "paper", folder / "new.json"),
        ),
        "an explanation": Feature(
            lambda: request(f"{path}/explanations/paper?id={next(papers)}"),
            lambda: run.explain("paper", next(papers)),
            lambda: command("explain", name, "paper", next(papers))(),
        ),
        "a run's first suggestions": Feature(
            partial(request, f"{path}/suggestions/author?limit=10"),
            lambda: network.get_run().suggestions("author"),
            command("suggest", name, "author"),
            partial(service.run, sample),
        ),
        "a run's first contradictions": Feature(
            partial(request, f"{path}/contradictions/author"),
            lambda: network.get_run().contradictions("author"),
            command("contradictions", name, "author"),
            partial(service.run, sample),
        ),
        "adding one label": Feature(
            lambda: request(f"{sample.path}/labels/paper", [{"id": next(papers), "label": "area-0"}]),
            lambda: network.add_labels("paper", {next(papers): "area-0"}),
        ),
    }.items()


def cell(call: Call | None, before: Call = lambda: None) -> str:
    """The median of up to five calls, as many as fit in about 0.3 s."""
    if call is None:
        return ""
    seconds, deadline = [], time.monotonic() + 0.3
    while len(seconds) < 5 and (not seconds or time.monotonic() < deadline):
        before()
        seconds += timed(call).seconds
    return duration(statistics.median(seconds))


def rows(scale: float) -> Iterator[Row]:
    with ExitStack() as stack:
        folder = stack.enter_context(scratch())
        sample, features = Sample.write("middle", N_LINKS * scale, folder), {}
        for kind in ("SQLite", "PostgreSQL"):
            service = stack.enter_context(Service.start(stack.enter_context(databases(kind))()))
            features[kind] = service_features(service, sample, folder)
        core = core_calls(sample)
        for warm in core_calls(service.tiny).values():
            warm()
        for same in zip(*features.values(), strict=True):
            name = same[0][0]
            cells = {"feature": name, "core": cell(core.get(name))}
            for kind, (_, feature) in zip(features, same, strict=True):
                (feature.warm or feature.http)()
                for interface, call in zip(_INTERFACES, (feature.http, feature.client, feature.command), strict=True):
                    cells[f"{interface}, {kind}"] = cell(call, feature.before)
            yield Row(f"Each feature, {sample.size}", cells)

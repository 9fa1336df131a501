"""A worker that reports ready has nothing left to compile for the default methods."""

import subprocess
import sys

from numba.core.dispatcher import Dispatcher

from hinlabel.db.migrate import opened_database
from hinlabel.demo import Demo
from hinlabel.methods.options import parse_options
from hinlabel.methods.warmup import warm_up
from hinlabel.networks import service as networks
from hinlabel.networks.labels import put_labels
from hinlabel.networks.links import CodedLinks, put_links
from hinlabel.runs import queue, service
from hinlabel.worker.job import carry_out
from hinlabel_core.progress import silent


def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("hinlabel")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    return {f"{kernel.__name__}{signature}" for kernel in kernels for signature in kernel.signatures}


def print_what_runs_compile(url):
    contents = Demo.generate(40_000).contents()
    with opened_database(url) as database:
        networks.create_network(database, "n")
        with networks.writing(database, "n") as draft:
            for name, links in contents.links.items():
                put_links(draft.data, name, CodedLinks.read(links))
            put_labels(draft.data, "author", contents.labels["author"])
        warm_up()
        before = compiled()
        for method in ("gnetmine", "auto"):
            run = service.start_run(database, "n", parse_options({"method": method}))
            carry_out(database, queue.claim_next(database, 60), silent)
            assert service.get_run(database, "n", run.id).status == "succeeded"
    print(*compiled() - before, sep="\n", end="")


def test_a_first_run_compiles_nothing(new_database_url):
    code = f"from tests.storage.test_warmup import *; print_what_runs_compile({new_database_url()!r})"

    fresh = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)

    assert (fresh.stderr, fresh.stdout) == ("", "")

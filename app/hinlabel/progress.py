"""The progress bar of the client and the command line."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
_DELAY_SECONDS = 0.3


@contextmanager
def progress_bar(title: str, *, show: bool | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done. By default the bar shows only where a person is watching."""
    if show is None:
        show = sys.stderr.isatty() or "ipykernel" in sys.modules
    with tqdm(total=1, desc=title, bar_format=_FORMAT, delay=_DELAY_SECONDS, leave=False, disable=not show) as bar:

        def report(share: float) -> None:
            bar.update(max(0, share - bar.n))

        yield report

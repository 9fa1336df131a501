"""The ``hinlabel`` command, and how its errors become messages and exit codes."""

from typing import Any

import click

from hinlabel import errors
from hinlabel.cli import classify, demo, insights, operate, remote, serve

# click itself exits with 2 for a wrong command line, and with 1 on an interrupt.
_EXIT_CODES = {
    errors.InvalidRequestError: 3,
    errors.TooLargeError: 3,
    errors.UnsupportedMediaTypeError: 3,
    errors.ConflictError: 3,
    errors.NotFoundError: 4,
    errors.UnavailableError: 5,
    errors.TooManyRequestsError: 5,
    errors.UnauthorizedError: 6,
    errors.ForbiddenError: 6,
}


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except errors.HinlabelError as error:
            failure = click.ClickException(str(error))
            failure.exit_code = next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), 1)  # type: ignore[misc]
            raise failure from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.strerror or error}: {error.filename or ''}".removesuffix(": ")
            ) from error


@click.group(
    cls=_Commands,
    commands=[
        demo.demo,
        classify.classify,
        serve.serve,
        serve.worker,
        *remote.COMMANDS,
        *insights.COMMANDS,
        *operate.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="hinlabel")
def main() -> None:
    """Classify every object in a heterogeneous network from a few known labels.

    Exit codes: 2 for a wrong command line, 3 for bad input, 4 for something that does not exist, 5 when the service
    is away or busy, 6 for a missing key or missing rights, and 1 for any other failure.
    """

"""The `jupyter-profiler` command."""

from __future__ import annotations

import sys
import warnings

import click

from ..commands import SHARED, LazyGroup
from ..errors import ProfilerError
from ..startup import trim_startup

command_line = LazyGroup(
    "jupyter-profiler",
    {**SHARED, "run": "jupyter_profiler.cli.run:run", "demo": "jupyter_profiler.cli.demo:demo"},
    help="Trace every host of a running job, and learn why it is slow.",
    epilog="Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 partial capture, 4 regression found.",
)
click.version_option(package_name="jupyter_profiler")(command_line)


# These run the user's code, or start programs that do.
_HOSTS_USER_CODE = {"demo", "run"}


def main() -> None:
    if _HOSTS_USER_CODE.isdisjoint(sys.argv[1:2]):
        trim_startup()
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        command_line(prog_name=command_line.name)
    except ProfilerError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_code)

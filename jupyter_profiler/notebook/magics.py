"""`%profile` and `%%profile`."""

from __future__ import annotations

import logging
import shlex
from typing import Any

import click
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, line_cell_magic, magics_class

from ..commands import SHARED, LazyGroup
from .cell_magic import cell_options, profile_cell
from .screen import NotebookScreen, usage_errors

_commands = LazyGroup(
    "%profile", SHARED, help="Trace a running job and learn why it is slow. Bare %profile shows the panel."
)


@magics_class
class ProfilerMagics(Magics):
    @line_cell_magic
    def profile(self, line: str, cell: str | None = None) -> Any:
        """Trace a running job, or this cell, and learn why it is slow.

        Bare `%profile` shows the panel. Its commands take the command line's arguments:
        `%profile --help` lists them, and `%profile capture --help` describes one.

        `%%profile` traces its own cell and shows the report; `%profile help cell` lists its options.
        """
        __tracebackhide__ = True
        with usage_errors():
            arguments = _split(line)
            if cell is None:
                return _run_command(arguments)
            options = cell_options.main(arguments, cell_options.name, standalone_mode=False)
        assert self.shell is not None
        # After --help there are no options, only an exit code.
        return profile_cell(self.shell, options, cell) if isinstance(options, dict) else None


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line, comments=True)
    except ValueError as error:
        raise click.UsageError(f"{error}: check the quotes in the line.") from None


def _run_command(arguments: list[str]) -> Any:
    if not arguments:
        from .panel import ProfilerPanel

        return ProfilerPanel()
    if arguments == ["help", "cell"]:
        cell_options.main(["--help"], cell_options.name, standalone_mode=False)
    else:
        arguments = [*arguments[1:], "--help"] if arguments[0] == "help" else arguments
        _commands.main(arguments, _commands.name, standalone_mode=False, obj=NotebookScreen())
    return None


def load(shell: InteractiveShell) -> None:
    shell.register_magics(ProfilerMagics)
    kernel = getattr(shell, "kernel", None)
    # Without subshells, the server has no way in once a cell is running.
    if kernel and "kernel subshells" not in kernel.kernel_info.get("supported_features", ()):
        from ..recording.agent.notebook import stand_by

        try:
            stand_by()
        except Exception as error:
            logging.getLogger(__name__).error("The sidebar will not be able to trace this kernel: %s", error)

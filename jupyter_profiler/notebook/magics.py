"""`%profile`."""

from __future__ import annotations

import shlex
from typing import Any

import click
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, line_magic, magics_class

from ..commands import SHARED, LazyGroup
from ..errors import ProfilerError
from .screen import NotebookScreen

_commands = LazyGroup(
    "%profile", SHARED, help="Trace a running job and learn why it is slow. Bare %profile shows the panel."
)


@magics_class
class ProfilerMagics(Magics):
    @line_magic
    def profile(self, line: str) -> Any:
        """Trace a running job and learn why it is slow.

        Bare `%profile` shows the panel. Its commands take the command line's arguments:
        `%profile --help` lists them, and `%profile capture --help` describes one.
        """
        try:
            arguments = shlex.split(line, comments=True)
        except ValueError as error:
            raise UsageError(f"{error}. Check the quotes in the line.") from None
        try:
            if not arguments:
                from .panel import ProfilerPanel

                return ProfilerPanel()
            if arguments[0] == "help":
                arguments = [*arguments[1:], "--help"]
            _commands.main(arguments, "%profile", standalone_mode=False, obj=NotebookScreen())
        except click.ClickException as error:
            raise UsageError(f"{error.format_message()} See %profile --help.") from None
        except ProfilerError as error:
            raise UsageError(str(error)) from None
        except click.Abort:
            raise KeyboardInterrupt from None
        return None


def load(shell: InteractiveShell) -> None:
    shell.register_magics(ProfilerMagics)

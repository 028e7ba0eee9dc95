"""The commands that the terminal and `%profile` share."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import click

SHARED = {
    "hosts": "jupyter_profiler.commands.hosts:hosts",
    "capture": "jupyter_profiler.commands.capture:capture",
    "list": "jupyter_profiler.commands.runs:list_runs",
    "report": "jupyter_profiler.commands.report:report",
    "compare": "jupyter_profiler.commands.compare:compare",
    "ops": "jupyter_profiler.commands.ops:ops",
    "query": "jupyter_profiler.commands.query:query",
    "export": "jupyter_profiler.commands.export:export",
    "watch": "jupyter_profiler.commands.watch:watch",
    "doctor": "jupyter_profiler.commands.doctor:doctor",
}


class LazyGroup(click.Group):
    """Imports a command when it is used, so that a capture does not wait for the analysis libraries."""

    def __init__(self, name: str, homes: dict[str, str], **settings: Any) -> None:
        super().__init__(name, context_settings={"help_option_names": ["-h", "--help"]}, **settings)
        self._homes = homes

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._homes)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._homes:
            return None
        module, _, attribute = self._homes[cmd_name].partition(":")
        return getattr(import_module(module), attribute)

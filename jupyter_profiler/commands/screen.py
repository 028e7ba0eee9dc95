"""Where a command's output goes. rich is imported only when something is drawn, as it is slow to load."""

from __future__ import annotations

import contextlib
import json
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.console import RenderableType

    from ..analysis.comparison import Comparison
    from ..analysis.report import Report
    from ..api import Capture

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_PIPE_WIDTH = 160


class Screen:
    """A terminal or a pipe. The notebook has its own subclass."""

    def show(self, content: RenderableType) -> None:
        from rich.console import Console

        console = Console()
        if not console.is_terminal and not console.is_jupyter:
            console.width = _PIPE_WIDTH
        console.print(content)

    def say(self, sentence: str) -> None:
        click.echo(printable(sentence))

    def note(self, sentence: str) -> None:
        click.echo(f"Note: {printable(sentence)}", err=True)

    def show_json(self, value: object) -> None:
        click.echo(json.dumps(value))

    def show_result(self, result: Report | Comparison) -> None:
        self.say(result.to_text())

    def after_capture(self, capture: Capture) -> None:
        self.say(f"To see why it is slow, run: jupyter-profiler report {shlex.quote(str(capture.path))}")

    def is_live(self) -> bool:
        return sys.stderr.isatty()

    @contextlib.contextmanager
    def progress(self) -> Iterator[Callable[[RenderableType], None]]:
        """A region that is redrawn and then cleared. A pipe gets nothing."""
        if not self.is_live():
            yield lambda _: None
            return
        from rich.console import Console
        from rich.live import Live

        with Live(console=Console(stderr=True), transient=True, auto_refresh=False) as live:
            yield lambda content: live.update(content, refresh=True)

    @contextlib.contextmanager
    def counting(self, doing: str) -> Iterator[Callable[[int, int], None]]:
        """Progress through a number of hosts."""
        if not self.is_live():
            yield lambda done, total: None
            return
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

        columns = (SpinnerColumn(), doing, MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(doing, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)


pass_screen = click.make_pass_decorator(Screen, ensure=True)


def printable(value: object) -> str:
    """Text in which terminal escapes take no effect."""
    return _CONTROL_CHARACTERS.sub("\ufffd", str(value))

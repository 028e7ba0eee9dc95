"""Where a command's output goes. The notebook has its own subclass."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import click
from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

_STATUS_STYLES = {
    **dict.fromkeys(("ok", "complete"), "green"),
    **dict.fromkeys(("connecting", "waiting", "recording", "collecting"), "cyan"),
    **dict.fromkeys(("partial", "idle", "busy", "cancelled"), "yellow"),
}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Screen:
    def __init__(self) -> None:
        self.console = Console()
        if not self.console.is_terminal and not self.console.is_jupyter:
            self.console.width = 200
        self.progress_console = Console(stderr=True)

    def show(self, content: RenderableType) -> None:
        self.console.print(plain(content) if isinstance(content, str) else content, soft_wrap=False)

    def say(self, sentence: str) -> None:
        """Unwrapped, so that a path in it can be copied."""
        self.console.print(plain(sentence), soft_wrap=not self.console.is_jupyter)

    def show_json(self, value: object) -> None:
        click.echo(json.dumps(value, indent=1, default=str))

    @contextlib.contextmanager
    def progress(self) -> Iterator[Callable[[RenderableType], None]]:
        """A region that is redrawn and then cleared. A pipe gets nothing."""
        if not (self.progress_console.is_terminal or self.progress_console.is_jupyter):
            yield lambda _: None
            return
        with Live(console=self.progress_console, transient=True, auto_refresh=False) as live:
            yield lambda content: live.update(content, refresh=True)


pass_screen = click.make_pass_decorator(Screen, ensure=True)


def plain(value: object, style: str = "") -> Text:
    """Text in which neither markup nor terminal escapes take effect."""
    return Text(_CONTROL_CHARACTERS.sub("\ufffd", str(value)), style)


def status_text(status: str) -> Text:
    return plain(status, _STATUS_STYLES.get(status, "red"))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A column whose title starts with `>` is aligned right."""
    result = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        right = column.startswith(">")
        result.add_column(plain(column.lstrip(">")), justify="right" if right else "left", overflow="fold")
    for row in rows:
        result.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return result

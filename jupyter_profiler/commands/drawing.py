"""Tables and coloured text, in which users' words are never markup."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.table import Table
from rich.text import Text

from .screen import printable

_STATUS_STYLES = {
    **dict.fromkeys(("ok", "complete"), "green"),
    **dict.fromkeys(("connecting", "waiting", "recording", "collecting"), "cyan"),
    **dict.fromkeys(("partial", "idle", "busy", "cancelled"), "yellow"),
}


def plain(value: object, style: str = "") -> Text:
    return Text(printable(value), style)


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

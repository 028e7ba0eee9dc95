"""What the commands that read traces share."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

import click

from ..analysis.profile import Profile, load
from ..config import load_profiler
from ..traces.executors import Scheduler
from ..traces.rows import Rows
from .screen import Screen

paths_argument = click.argument("paths", metavar="[PATH]...", nargs=-1)
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")


@contextlib.contextmanager
def opened(screen: Screen, paths: Sequence[str], scheduler: str = "") -> Iterator[Profile]:
    """The run at `paths`, or the log dir's newest, with progress shown while the block works on it."""
    profile = load(
        paths or load_profiler().find_logdir().value, executor=Scheduler(scheduler) if scheduler else None
    )
    with screen.counting("Reading traces") as profile._progress:
        yield profile
    profile._progress = None


def show_rows(screen: Screen, rows: Rows, as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    if as_json:
        screen.show_json(rows.to_json())
    elif as_csv:
        click.echo(rows.to_csv(), nl=False)
    else:
        click.echo(rows.to_text())
    for note in rows.notes:
        screen.note(note)

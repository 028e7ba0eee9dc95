from __future__ import annotations

import click

from ..config import load_profiler
from ..errors import NotFoundError
from ..store.logdir import LogDir, Run
from ..store.staging import recover
from ..units import format_bytes
from .arguments import json_option, logdir_option
from .drawing import status_text, table
from .screen import Screen, pass_screen


@click.command("list")
@click.argument("folder", metavar="[DIR]", required=False)
@logdir_option
@json_option
@pass_screen
def list_runs(screen: Screen, folder: str | None, logdir: str | None, as_json: bool) -> None:
    """List the runs in a log dir, newest first, other tools' too."""
    store = LogDir(load_profiler(logdir=folder or logdir).find_logdir().value)
    if folder and store.is_local and not store.fs.isdir(store.root):
        raise NotFoundError(f"There is no folder {store.location}.", "Check the path.")
    recover(store)
    runs = store.runs()
    if as_json:
        screen.show_json([run.to_json() for run in runs])
    elif runs:
        screen.show(table(("Run", "Status", ">Hosts", ">Size", "Label"), map(_row, runs)))
    else:
        screen.say(f"There are no runs in {store.location} yet.")


def _row(run: Run) -> tuple[object, ...]:
    hosts = run.manifest.hosts
    traced = f"{sum(host.status == 'ok' for host in hosts)}/{len(hosts)}"
    size = format_bytes(sum(host.bytes for host in hosts))
    return run.manifest.id, status_text(run.manifest.status), traced, size, run.manifest.label

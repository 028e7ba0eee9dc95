from __future__ import annotations

import click

from ..cluster.discovery import discover, no_hosts_error
from ..config import Profiler
from ..recording import loop
from ..recording.health import probe_hosts
from .arguments import cluster_options, json_option
from .drawing import status_text, table
from .screen import Screen, pass_screen


@click.command()
@cluster_options
@json_option
@pass_screen
def hosts(screen: Screen, profiler: Profiler, as_json: bool) -> None:
    """List the hosts, and whether each can be traced now."""
    rows = loop.submit(probe_hosts(discover(profiler), profiler)).result()
    if as_json:
        screen.show_json(rows)
    elif rows:
        cells = ((row["name"], row["address"], status_text(row["status"]), row["message"]) for row in rows)
        screen.show(table(("Host", "Address", "Status", ""), cells))
    else:
        screen.say(str(no_hosts_error(profiler)))

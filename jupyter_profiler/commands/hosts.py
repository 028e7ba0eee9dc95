from __future__ import annotations

from typing import Any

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
        cells = ((row["name"], row["address"], status_text(row["status"]), _remark(row)) for row in rows)
        screen.show(table(("Host", "Address", "Status", ""), cells))
    else:
        screen.say(str(no_hosts_error(profiler)))


def _remark(row: dict[str, Any]) -> str:
    if row["message"] or not (agent := row.get("agent")):
        return row["message"]
    in_job = agent["rank"] is not None and agent["world_size"]
    return agent["framework"] + (f", rank {agent['rank']} of {agent['world_size']}" if in_job else "")

from __future__ import annotations

from typing import Any

import click
from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar

from ..api import RunningCapture
from ..config import Profiler
from ..errors import EXIT_PARTIAL, ProfilerError
from ..store.manifest import Manifest
from ..units import format_bytes
from .arguments import cluster_options, json_option, logdir_option
from .drawing import plain, status_text, table
from .screen import Screen, pass_screen

_MOST_ROWS = 24


@click.command()
@cluster_options
@logdir_option
@click.option(
    "--duration", metavar="TIME", help="How long to trace: 500ms, 2s, 1m or seconds.  [default: 2s]"
)
@click.option("--label", metavar="TEXT", help="A note to know the run by.")
@click.option("--delay", metavar="TIME", help="How long to wait first.")
@click.option("--retries", metavar="N", help="Further tries if hosts are unreachable, or all idle or busy.")
@click.option("--host-tracer-level", metavar="0-3", help="3 adds the cheapest ops.  [default: 2]")
@click.option("--device-tracer-level", metavar="0|1", help="Trace GPUs and TPUs.  [default: 1]")
@click.option("--python-tracer-level", metavar="0|1", help="Trace Python calls.  [default: 0]")
@click.option("--memory", is_flag=True, help="Have agents record allocations and shapes at any level.")
@json_option
@pass_screen
def capture(screen: Screen, profiler: Profiler, as_json: bool, **options: Any) -> None:
    """Trace every host at the same instant, into the log dir.

    An interrupt stops early and keeps the traces; a second one cancels.
    """
    running = RunningCapture(profiler, options)
    try:
        with screen.progress() as redraw:
            result = running.result(lambda state: redraw(_progress(state)))
    except KeyboardInterrupt:
        result = running.stop_and_wait()
    state = result.to_json()
    if as_json:
        screen.show_json(state)
    elif result.status != "cancelled":
        screen.show(_host_table(state))
        if result.path:
            screen.say(f"{Manifest.from_json(state).headline()} The run is {result.path}")
            screen.after_capture(result)
    if result.status == "cancelled":
        raise ProfilerError("The capture was cancelled, and nothing was saved.")
    if result.path is None:
        raise ProfilerError(state["error"] if as_json else "No host gave a trace, so nothing was saved.")
    if result.status == "partial":
        raise click.exceptions.Exit(EXIT_PARTIAL)


def _progress(state: dict[str, Any]) -> RenderableType:
    bar = ProgressBar(total=1, completed=state.get("progress", 1), width=40)
    return Group(_host_table(state), plain(state.get("phase", "").capitalize()), bar)


def _host_table(state: dict[str, Any]) -> RenderableType:
    hosts = state["hosts"]
    if len(hosts) > _MOST_ROWS:
        hosts = sorted(hosts, key=lambda host: not host["message"])[:_MOST_ROWS]
    rows = (
        (h["name"], status_text(h["status"]), format_bytes(h["bytes"]) if h["bytes"] else "", h["message"])
        for h in hosts
    )
    shown = table(("Host", "Status", ">Size", ""), rows)
    hidden = len(state["hosts"]) - len(hosts)
    return Group(shown, plain(f"and {hidden:,} more")) if hidden else shown

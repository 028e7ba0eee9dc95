"""Options that several commands take."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..config import HostEntry, load_profiler

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value and nothing else.")
logdir_option = click.option("--logdir", metavar="DIR", help="The TensorBoard log dir: a path or a URL.")


def cluster_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the ways to name hosts, and passes the resulting settings as `profiler`."""

    @click.option("--hosts", metavar="LIST", multiple=True, help="host:port or name=host:port, with commas.")
    @click.option("--cluster", metavar="FILE", multiple=True, help="A cluster spec in JSON, or a host list.")
    @click.option("--port", type=int, help="The profiler port of a cluster spec's hosts.")
    @wraps(command)
    def with_profiler(
        hosts: tuple[str, ...],
        cluster: tuple[str, ...],
        port: int | None,
        logdir: str | None = None,
        **rest: Any,
    ) -> Any:
        entries: list[HostEntry] = [*hosts, *map(Path, cluster)]
        return command(profiler=load_profiler(entries or None, logdir, port), **rest)

    return with_profiler

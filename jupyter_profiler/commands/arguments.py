"""Options that several commands take."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..cluster.subset import Subset
from ..config import HostEntry, load_profiler

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value and nothing else.")
logdir_option = click.option("--logdir", metavar="DIR", help="The TensorBoard log dir: a path or a URL.")


def cluster_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the ways to name hosts, and passes the resulting settings as `profiler`."""

    @click.option(
        "--hosts",
        metavar="LIST",
        multiple=True,
        help="host:port, name=host:port or gpu[01-04], with commas; k8s://NAMESPACE/SELECTOR; slurm://JOB-ID.",
    )
    @click.option("--cluster", metavar="FILE", multiple=True, help="A cluster spec in JSON, or a host list.")
    @click.option("--port", type=int, help="The profiler port of a spec's tasks, pods and Slurm nodes.")
    @click.option(
        "--role", metavar="ROLE", multiple=True, help="Only the hosts with this role, such as worker."
    )
    @click.option("--match", metavar="PATTERN", multiple=True, help="Only these names or addresses: 'gpu0*'.")
    @click.option("--sample", metavar="N", help="Only N of the hosts, the same ones each time.")
    @wraps(command)
    def with_profiler(
        hosts: tuple[str, ...],
        cluster: tuple[str, ...],
        port: int | None,
        role: tuple[str, ...],
        match: tuple[str, ...],
        sample: str | None,
        logdir: str | None = None,
        **rest: Any,
    ) -> Any:
        entries: list[HostEntry] = [*hosts, *map(Path, cluster)]
        subset = Subset.parse(role or None, match or None, sample)
        return command(profiler=load_profiler(entries or None, logdir, port, subset=subset), **rest)

    return with_profiler

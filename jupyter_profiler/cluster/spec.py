"""Cluster specs: `TF_CONFIG`, Vertex AI's `CLUSTER_SPEC`, or the bare mapping inside them."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..errors import InputError, quoted
from ..units import parse_integer
from .host import Host, parse_host, process_key
from .ranges import expand

_FORM = 'A cluster spec looks like {"cluster": {"worker": ["host:port", ...]}}.'
_KEYS_BESIDE_CLUSTER = {"task", "environment", "job", "trial", "rpc_layer", "session_master"}


def hosts_of_spec(spec: Mapping[str, Any], port: int | None = None) -> Iterator[Host]:
    """Every task, named `role-index`, on `port` if one is given."""
    hosts: dict[tuple[str, int], Host] = {}
    for role, index, address in _tasks(spec):
        task = replace(parse_host(f"{role}-{index}={address}"), role=role, index=index)
        host = replace(task, port=port or task.port)
        first = hosts.setdefault(process_key(host), host)
        if port and first is not host:
            warnings.warn(
                f"{host.name} shares a machine with {first.name}, and only one process can hold the "
                f"profiler port {port}, so {host.name} is left out. Unset the port to use each task's own.",
                RuntimeWarning,
                stacklevel=1,
            )
        yield first


def _tasks(spec: Mapping[str, Any]) -> Iterator[tuple[str, int, str]]:
    sections = {str(key).strip().lower(): value for key, value in spec.items()}
    roles = sections.get("cluster", {k: v for k, v in sections.items() if k not in _KEYS_BESIDE_CLUSTER})
    if not isinstance(roles, Mapping):
        raise InputError(f'The spec\'s "cluster" is {quoted(roles)}, not a mapping of roles.', _FORM)
    for key, tasks in roles.items():
        role = str(key).strip().lower()
        if isinstance(tasks, list | tuple):
            runs = [(0, tasks)]
        elif isinstance(tasks, Mapping):
            what = f"task index in {quoted(role)},"
            runs = [(parse_integer(index, what, 0, 10**9), [task]) for index, task in tasks.items()]
        else:
            raise InputError(f"The role {quoted(role)} holds {quoted(tasks)}, not a list of hosts.", _FORM)
        for first, run in runs:
            for index, address in enumerate(_addresses(role, run), first):
                yield role, index, address


def _addresses(role: str, tasks: Iterable[object]) -> Iterator[str]:
    for task in tasks:
        if not isinstance(task, str):
            raise InputError(f"A task of {quoted(role)} is {quoted(task)}, not an address.", _FORM)
        yield from expand(task)

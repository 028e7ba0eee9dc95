"""From the settings to a list of hosts."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..config import Hosts, Profiler, host_entries
from ..errors import InputError, SetupError, quoted
from .agents import LocalAgents
from .host import Host, merge_hosts
from .ranges import RANGE
from .sources import hosts_of_source, is_source
from .spec import hosts_of_spec
from .text import hosts_in_word, read_cluster_file, split_entries


def discover(profiler: Profiler) -> list[Host]:
    hosts = with_local_agents(configured_hosts(profiler), profiler)
    return profiler.subset.of(hosts) if profiler.subset else hosts


def with_local_agents(hosts: list[Host], profiler: Profiler) -> list[Host]:
    """Hosts that were given as an argument stand alone."""
    found = profiler.find_hosts()
    return hosts if found and found.source == "argument" else LocalAgents(profiler).join(hosts)


def configured_hosts(profiler: Profiler) -> list[Host]:
    """The hosts of the first source that is set; none if none is."""
    found = profiler.find_hosts()
    if found is None:
        return []
    try:
        return parse_hosts(found.value, profiler)
    except InputError as error:
        if found.source == "argument":
            raise
        raise SetupError(f"In {found.source}: {error.cause}", error.remedy) from error


def parse_hosts(hosts: Hosts, profiler: Profiler) -> list[Host]:
    """Hosts from text, specs and files. Only a `Path` names a file: text may come from a web page."""
    agents = LocalAgents(profiler)
    return merge_hosts(host for entry in host_entries(hosts) for host in _hosts_in(entry, profiler, agents))


def names_a_group(entry: object) -> bool:
    """Whether one entry of a list is a source or a range."""
    return isinstance(entry, str) and (
        is_source(entry.strip()) or bool(RANGE.search(entry.rpartition("=")[2]))
    )


def no_hosts_error(profiler: Profiler) -> SetupError:
    found = profiler.find_hosts()
    return SetupError(
        f"There is no cluster: the {found.source} names no hosts." if found else "No hosts are known.",
        "Name them as host:port, or set c.Profiler.hosts, JUPYTER_PROFILER_HOSTS, CLUSTER_SPEC or TF_CONFIG. "
        "A job on this machine appears by itself if `jupyter-profiler run` starts it, or it calls jp.serve().",
    )


def _hosts_in(entry: object, profiler: Profiler, agents: LocalAgents) -> Iterator[Host]:
    if isinstance(entry, os.PathLike):
        try:
            text = read_cluster_file(Path(entry))
            if not text.strip():
                raise InputError("The file is empty.", "Write a host list or a cluster spec into it.")
            yield from _hosts_in(text, profiler, agents)
        except InputError as error:
            raise InputError(f"In {os.fspath(entry)}: {error.cause}", error.remedy) from error
        return
    # A name may hold spaces and commas.
    if isinstance(entry, str) and ":" not in entry and (agent := agents.named(entry)):
        yield agent
        return
    for item in split_entries(entry) if isinstance(entry, str) else [entry]:
        if isinstance(item, Mapping):
            yield from hosts_of_spec(item, profiler.find_port())
        elif not isinstance(item, str):
            raise InputError(f"{quoted(item)} is not a host.", "Write each host as text: host:port.")
        elif is_source(item.strip()):
            yield from hosts_of_source(item.strip(), profiler.find_port())
        elif agent := agents.named(item):
            yield agent
        else:
            yield from hosts_in_word(item)

"""The hosts on show: the discovered ones, those that the user added, and local agents."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..cluster.allowlist import check_allowed
from ..cluster.discovery import configured_hosts, names_a_group, parse_hosts, with_local_agents
from ..cluster.host import Host, merge_hosts, process_key
from ..cluster.text import split_entries
from ..config import Profiler, location_key, private_folder
from ..errors import InputError, NotFoundError, ProfilerError, quoted

Clusters = Callable[[], list[tuple[str, list[Host]]]]
"""Gives each notebook's name, with the hosts of the cluster spec that is set in its kernel."""


@dataclass
class Source:
    name: str
    entry: str | None = None
    """The remembered text, for a source that the user added."""
    hosts: list[Host] = field(default_factory=list)
    error: ProfilerError | None = None


class Roster:
    """Added hosts are remembered for each log dir, since a log dir stands for a project."""

    def __init__(self, profiler: Profiler, clusters: Clusters = list) -> None:
        self._profiler = profiler
        self._clusters = clusters
        self._discovered_names: set[str] = set()

    def sources(self) -> list[Source]:
        """Each process appears once, under the first source that names it."""
        found = self._profiler.find_hosts()
        sources = [_read(Source(found.source), partial(configured_hosts, self._profiler))] if found else []
        for entry in self._entries():
            sources.append(_read(Source("added", entry), partial(parse_hosts, entry, self._profiler)))
        for source in sources:
            if source.entry is None or names_a_group(source.entry):
                self._discovered_names.update(host.name for host in source.hosts)
        seen: set[object] = set()
        for source in sources:
            source.hosts = [host for host in source.hosts if not {host.name, process_key(host)} & seen]
            seen.update(key for host in source.hosts for key in (host.name, process_key(host)))
        for notebook, hosts in self._clusters():
            # Every cluster has a worker-0.
            hosts = [replace(h, given_name=f"{notebook} {h.name}") if h.name in seen else h for h in hosts]
            sources.append(Source(notebook, hosts=[h for h in hosts if not {h.name, process_key(h)} & seen]))
            seen.update(key for host in sources[-1].hosts for key in (host.name, process_key(host)))
        # An agent that is one of these hosts has taken its place.
        joined = iter(with_local_agents([host for each in sources for host in each.hosts], self._profiler))
        for source in sources:
            source.hosts = [next(joined) for _ in source.hosts]
        agents = list(joined)
        return [*sources, Source("agent", hosts=agents)] if agents else sources

    def hosts(self) -> list[Host]:
        return [host for source in self.sources() for host in source.hosts]

    def select(self, wanted: Any) -> list[Host]:
        """Hosts by their listed names or as anyone writes them; all that are listed if none is named."""
        if wanted is None:
            sources = self.sources()
            hosts = [host for source in sources for host in source.hosts]
            for source in sources:
                # A job that was added once and has ended must not stand in the way of the others.
                if source.error and not (source.entry and hosts):
                    raise source.error
            return hosts
        listed = {host.name: host for host in self.hosts()}
        entries = wanted if isinstance(wanted, list) else [wanted]
        for name in entries:
            # Read as an address, the name of a node that has left would reach some other job.
            if isinstance(name, str) and name in self._discovered_names and name not in listed:
                raise NotFoundError(f"{quoted(name)} has left the list of hosts.", "Choose the hosts again.")
        return self._resolve(entries, listed)

    def _resolve(self, entries: list[Any], listed: dict[str, Host]) -> list[Host]:
        chosen: list[Host] = []
        for entry in entries:
            known = listed.get(entry) if isinstance(entry, str) else None
            chosen += [known] if known else parse_hosts([entry], self._profiler)
        if not chosen:
            raise InputError("No host is chosen.", "Choose at least one.")
        return merge_hosts(chosen)

    def add(self, text: object) -> None:
        """A source or a range is remembered as it is written, so a source is asked again each time."""
        groups, others = _groups_and_others(text)
        listed = self.hosts()
        singles = self._resolve(others, {host.name: host for host in listed}) if others or not groups else []
        hosts = singles + parse_hosts(groups, self._profiler)
        for host in hosts:
            check_allowed(host, self._profiler)
        merge_hosts([host for host in listed if not host.socket] + hosts)
        known = {process_key(host) for host in listed}
        new = [_as_entry(host) for host in singles if not host.socket and process_key(host) not in known]
        self._change(lambda entries: list(dict.fromkeys(entries + new + groups)))

    def remove(self, entry: str) -> None:
        if entry not in self._entries():
            raise NotFoundError(f"{quoted(entry)} is not an added host.", "Only added hosts can be removed.")
        self._change(lambda entries: [other for other in entries if other != entry])

    def _file(self) -> Path:
        project = location_key(self._profiler.find_logdir().value)
        return private_folder("hosts") / f"{project}.json"

    def _entries(self) -> list[str]:
        file = self._file()
        return json.loads(file.read_bytes()) if file.exists() else []

    def _change(self, change: Callable[[list[str]], list[str]]) -> None:
        file = self._file()
        with FileLock(file.with_suffix(".lock")):
            draft = file.with_suffix(".part")
            draft.write_text(json.dumps(change(self._entries())))
            draft.replace(file)


def _read(source: Source, find: Callable[[], list[Host]]) -> Source:
    try:
        source.hosts = find()
    except ProfilerError as error:
        source.error = error
    return source


def _groups_and_others(given: object) -> tuple[list[str], list[Any]]:
    groups: list[str] = []
    others: list[Any] = []
    for item in given if isinstance(given, list) else [] if given is None else [given]:
        entries = split_entries(item) if isinstance(item, str) else []
        found = [entry.strip() for entry in entries if names_a_group(entry)]
        groups += found
        # Text without a group stays whole, since a listed name may hold spaces.
        others += [entry for entry in entries if not names_a_group(entry)] if found else [item]
    return groups, others


def _as_entry(host: Host) -> str:
    return f"{host.given_name}={host.address}" if host.given_name else host.address

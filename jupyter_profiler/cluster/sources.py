"""Hosts that another system knows: `k8s://`, `slurm://`, and the schemes of plug-ins.

A source is a function from the text after `scheme://` to hosts. Each host is text, or a mapping
with `address` and any of `name`, `role` and `index`.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from dataclasses import replace
from importlib.metadata import entry_points
from itertools import islice
from typing import Any

from ..errors import InputError, NotFoundError, ProfilerError, quoted
from ..units import parse_integer
from . import kubernetes, slurm
from .host import DEFAULT_PORT, MAX_HOSTS, Host, parse_host
from .text import hosts_in_word

Source = Callable[[str], Iterable[str | Mapping[str, Any]]]

GROUP = "jupyter_profiler.host_sources"
TIME_LIMIT = 30.0
_MAX_LENGTH = 4000
_BUILT_IN: dict[str, Source] = {"k8s": kubernetes.list_pods, "slurm": slurm.list_nodes}
_SOURCE = re.compile(r"(?!grpc:|agent:)[a-z][a-z0-9+.-]{0,40}://", re.I | re.A)
_asking: dict[str, Future[list[Any]]] = {}


def is_source(entry: str) -> bool:
    return bool(_SOURCE.match(entry))


def hosts_of_source(entry: str, port: int | None) -> list[Host]:
    """`port` is for the hosts that come without one."""
    if len(entry) > _MAX_LENGTH or not entry.isprintable():
        raise InputError(
            f"{quoted(entry)} is unprintable or over {_MAX_LENGTH:,} characters.", "Check how it is written."
        )
    answer = _ask(entry)
    try:
        hosts = [host for item in answer for host in _hosts_of_item(item, port or DEFAULT_PORT)]
    except InputError as error:
        raise ProfilerError(f"{quoted(entry)} gave a bad host. {error.cause}", error.remedy) from error
    if not hosts:
        raise NotFoundError(f"{quoted(entry)} has no hosts.", "Check that the job is running.")
    return hosts


def _ask(entry: str) -> list[Any]:
    """On a thread, since a plug-in or a credential helper may hang.

    Callers share a question that is still open, so a source that hangs holds one thread.
    """
    fresh: Future[list[Any]] = Future()
    answer = _asking.setdefault(entry, fresh)
    if answer is fresh:
        threading.Thread(target=_answer, args=(entry, answer), name="host source", daemon=True).start()
    if not wait([answer], TIME_LIMIT).done:
        raise ProfilerError(
            f"{quoted(entry)} gave no answer in {TIME_LIMIT:g} s.", "Try again, or name the hosts themselves."
        )
    return answer.result()


def _answer(entry: str, answer: Future[list[Any]]) -> None:
    try:
        try:
            found = _source_of(entry)(entry.partition("://")[2])
            items = [found] if isinstance(found, str | Mapping) else list(islice(found, MAX_HOSTS + 1))
        finally:
            del _asking[entry]
    except ProfilerError as error:
        answer.set_exception(error)
    except (Exception, SystemExit) as error:
        failure = ProfilerError(f"{quoted(entry)} failed with {type(error).__name__}: {str(error)[:500]}")
        failure.__cause__ = error
        answer.set_exception(failure)
    else:
        answer.set_result(items)


def _source_of(entry: str) -> Source:
    scheme = entry.partition("://")[0].lower()
    if scheme in _BUILT_IN:
        return _BUILT_IN[scheme]
    plugins = {point.name.lower(): point for point in entry_points(group=GROUP)}
    if scheme not in plugins:
        known = ", ".join(f"{name}://" for name in {**_BUILT_IN, **plugins})
        raise InputError(
            f"{quoted(entry)} is not a host, and no source is named {scheme}://.",
            f"Write a host as host:port, or use one of: {known}",
        )
    return plugins[scheme].load()


def _hosts_of_item(item: object, port: int) -> Iterator[Host]:
    if isinstance(item, str):
        yield from hosts_in_word(item, port)
    elif isinstance(item, Mapping) and isinstance(address := item.get("address"), str):
        name, role, index = map(item.get, ("name", "role", "index"))
        yield replace(
            parse_host(f"{name}={address}" if name else address, port),
            role=str(role).lower() if role else None,
            index=None if index is None else parse_integer(index, "index", 0, 10**9),
        )
    else:
        raise InputError(
            f"{quoted(item)} is not a host.", "A source gives text, or mappings with an address."
        )

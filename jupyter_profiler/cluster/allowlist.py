"""The administrator's limit on what may be dialled."""

from __future__ import annotations

import ipaddress
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from ..config import Profiler
from ..errors import ForbiddenError, InputError, SetupError
from .host import Host
from .ranges import expand
from .text import split_words

LOCAL_AGENTS = "local-agents"
_ONE_MACHINE = re.compile(r"([\w.-]+)(?::[\d*]+)?")
_WITH_PORT = re.compile(r"(?:\[(.+)\]|([^:]+))(?::([\d*]+))?")


def is_allowed(host: Host, profiler: Profiler) -> bool:
    if profiler.allowed_hosts is None:
        return True
    by_machine, patterns = _rules(tuple(profiler.allowed_hosts))
    if host.socket:
        # An agent chooses its own name, so no rule goes by that.
        return LOCAL_AGENTS in by_machine.get(LOCAL_AGENTS, ()) or "*" in patterns
    rules = [*by_machine.get(host.machine.rstrip("."), ()), *patterns]
    return any(_admits(rule, host) for rule in rules if rule != LOCAL_AGENTS)


def check_allowed(host: Host, profiler: Profiler) -> None:
    if not is_allowed(host, profiler):
        raise ForbiddenError(
            f"{host.address} is not among the allowed hosts.",
            f"Ask the administrator to add {LOCAL_AGENTS if host.socket else 'it'} to c.Profiler.allowed_hosts.",
        )


@lru_cache(maxsize=4)
def _rules(entries: tuple[str, ...]) -> tuple[dict[str, list[str]], list[str]]:
    """The rules that name one machine, and the rest. A range can make thousands of the first kind."""
    try:
        rules = [rule for word in split_words(" ".join(entries).lower()) for rule in expand(word)]
    except InputError as error:
        raise SetupError(f"In c.Profiler.allowed_hosts: {error.cause}", error.remedy) from error
    by_machine: dict[str, list[str]] = {}
    patterns = []
    for rule in rules:
        if plain := _ONE_MACHINE.fullmatch(rule):
            by_machine.setdefault(plain[1].rstrip("."), []).append(rule)
        else:
            patterns.append(rule)
    return by_machine, patterns


def _admits(rule: str, host: Host) -> bool:
    """Names are never resolved: what a name points to can change between the check and the call."""
    match = _WITH_PORT.fullmatch(rule)
    machines, ports = (match[1] or match[2], match[3] or "*") if match else (rule, "*")
    if not fnmatchcase(str(host.port), ports):
        return False
    try:
        address = ipaddress.ip_address(host.machine)
    except ValueError:
        # `10.0.*` means addresses, and must not admit 10.0.attacker.example.
        means_addresses = re.fullmatch(r"\d[\d.*?]*", machines)
        return not means_addresses and fnmatchcase(host.machine.rstrip("."), machines.rstrip("."))
    try:
        return address in ipaddress.ip_network(machines, strict=False)
    except ValueError:
        return fnmatchcase(host.machine, machines)

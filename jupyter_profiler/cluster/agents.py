"""Local agents as hosts: their names, and which of the other hosts they are."""

from __future__ import annotations

import ipaddress
import json
import socket
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ..config import Profiler
from ..errors import NotFoundError, quoted
from .allowlist import is_allowed
from .host import AGENT_SCHEME, Host, parse_host, process_key
from .registry import LocalAgent, local_agents


class LocalAgents:
    """One look at the registry, taken when it is first needed."""

    def __init__(self, profiler: Profiler) -> None:
        self._profiler = profiler

    def named(self, text: str) -> Host | None:
        """The agent that has this name, or this address."""
        text = text.strip()
        by_address = text.startswith(AGENT_SCHEME)
        if ":" in text and not by_address:
            return None
        for host, agent in self._hosts.items():
            if text in (host.name, host.address, _name_with_pid(agent)):
                return replace(host, given_name=host.name if by_address else text)
        if by_address:
            raise NotFoundError(f"No agent runs at {quoted(text)}.", "`jupyter-profiler hosts` lists them.")
        return None

    def join(self, hosts: Sequence[Host]) -> list[Host]:
        """`hosts`, then the other allowed agents. An agent takes the place of a host that is its process."""
        joined = list(hosts)
        for host, agent in self._hosts.items():
            if not is_allowed(host, self._profiler) or process_key(host) in map(process_key, hosts):
                continue
            if (at := _place_among(joined, agent)) is not None:
                twin = joined[at]
                joined[at] = replace(host, given_name=twin.name, role=twin.role, index=twin.index)
            elif any(other.name == host.name for other in joined):
                joined.append(replace(host, given_name=_name_with_pid(agent)))
            else:
                joined.append(host)
        return joined

    @cached_property
    def _hosts(self) -> dict[Host, LocalAgent]:
        """Of two jobs that each have a rank-0, the older keeps the name."""
        named: dict[str, LocalAgent] = {}
        for agent in local_agents():
            if agent.details.get("unlisted"):
                continue
            named[_name_with_pid(agent) if agent.name in named else agent.name] = agent
        return {
            Host("localhost", 0, name, socket=agent.socket, pid=agent.pid): agent
            for name, agent in sorted(named.items(), key=lambda item: (len(item[0]), item[0]))
        }


def _name_with_pid(agent: LocalAgent) -> str:
    return f"{agent.name}-{agent.pid}"


def _place_among(hosts: Sequence[Host], agent: LocalAgent) -> int | None:
    """By the ports that it holds: TF_CONFIG alone is no proof, as every child of a worker inherits it."""
    if all(host.socket for host in hosts):
        return None
    import psutil

    try:
        connections = psutil.Process(agent.pid).net_connections("tcp")
    except psutil.Error:
        return None
    ports = {found.laddr.port for found in connections if found.status == psutil.CONN_LISTEN}
    here = {"localhost", "0.0.0.0", socket.gethostname().lower(), _machine_of_task(agent)}
    here.update(found.address for interface in psutil.net_if_addrs().values() for found in interface)
    for at, host in enumerate(hosts):
        if host.port in ports and (host.machine in here or _is_loopback(host.machine)):
            return at
    return None


def _machine_of_task(agent: LocalAgent) -> str:
    """What the cluster calls this machine."""
    try:
        spec = json.loads(agent.environment.get("TF_CONFIG") or agent.environment["CLUSTER_SPEC"])
        return parse_host(spec["cluster"][spec["task"]["type"]][spec["task"]["index"]]).machine
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""


def _is_loopback(machine: str) -> bool:
    try:
        return ipaddress.ip_address(machine).is_loopback
    except ValueError:
        return False

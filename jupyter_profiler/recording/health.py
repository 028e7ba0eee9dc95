"""Whether each host could be traced now."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..cluster.host import Host
from ..config import Profiler
from .agent.recorder import NO_FRAMEWORK
from .client import Connection
from .faults import HostFault


async def probe_hosts(hosts: Sequence[Host], profiler: Profiler) -> list[dict[str, Any]]:
    return await asyncio.gather(*(_probe(host, profiler) for host in hosts))


async def _probe(host: Host, profiler: Profiler) -> dict[str, Any]:
    row = {"name": host.name, "address": host.address, "role": host.role, "index": host.index}
    connection = Connection(host, profiler)
    try:
        await connection.open()
    except HostFault as fault:
        return {**row, "status": fault.status, "message": fault.message}
    finally:
        await connection.close()
    if agent := connection.agent:
        message = "" if agent.framework else NO_FRAMEWORK
        return {**row, "status": "ok", "message": message, "agent": asdict(agent)}
    return {**row, "status": "ok", "message": ""}

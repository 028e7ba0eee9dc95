"""Whether each host could be traced now."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..cluster.host import Host
from ..config import Profiler
from . import descriptors
from .agent.recorder import NO_FRAMEWORK
from .client import Connection
from .dialling import Dialler
from .faults import HostFault

# Well under the usual limit on open files, so that a list that refreshes by itself does not keep it raised.
_MOST_CONNECTIONS = 256


async def probe_hosts(hosts: Sequence[Host], profiler: Profiler) -> list[dict[str, Any]]:
    at_once = min(len(hosts), _MOST_CONNECTIONS, max(1, descriptors.limit.room()))
    places, dialler = asyncio.Semaphore(at_once), Dialler(profiler.connect_timeout)

    async def probe(host: Host) -> dict[str, Any]:
        async with places:
            return await _probe(host, profiler, dialler)

    descriptors.limit.reserve(at_once)
    try:
        return await asyncio.gather(*map(probe, hosts))
    finally:
        descriptors.limit.release(at_once)


async def _probe(host: Host, profiler: Profiler, dialler: Dialler) -> dict[str, Any]:
    row = {"name": host.name, "address": host.address, "role": host.role, "index": host.index}
    connection = Connection(host, profiler)
    try:
        await dialler.open(connection)
    except HostFault as fault:
        return {**row, "status": fault.status, "message": fault.message}
    finally:
        await connection.close()
    if agent := connection.agent:
        message = "" if agent.framework else NO_FRAMEWORK
        return {**row, "status": "ok", "message": message, "agent": asdict(agent)}
    return {**row, "status": "ok", "message": ""}

"""One connection to one host, be it a framework's own profiler server or an agent."""

from __future__ import annotations

from typing import NamedTuple

from ..cluster.allowlist import check_allowed
from ..cluster.host import Host
from ..config import Profiler
from ..errors import ForbiddenError
from . import faults
from .agent.client import AgentLink, Description, NotAnAgent
from .options import CaptureOptions
from .stock import PendingTrace, StockLink


class Delivery(NamedTuple):
    """Where a stock worker that cannot send its trace writes it. Agents are not told."""

    folder: str
    session_id: str
    stem: str


class Connection:
    """Methods raise HostFault. Every dial in the product goes through `open`."""

    def __init__(self, host: Host, profiler: Profiler) -> None:
        self.agent: Description | None = None
        self._host = host
        self._profiler = profiler
        self._stock_link = StockLink(host, profiler)
        self._agent_link = AgentLink(host, profiler)

    async def open(self) -> None:
        """Connects afresh and checks that a profiler answers, at no cost to a capture or to training."""
        await self.close()
        self.agent = None
        try:
            check_allowed(self._host, self._profiler)
        except ForbiddenError as error:
            raise faults.HostFault("error", str(error)) from error
        fault = faults.HostFault("error", "Its agent is not understood. Run the same release on both sides.")
        if not self._host.socket:
            try:
                return await self._stock_link.open()
            except faults.NotGrpc as not_grpc:
                fault = not_grpc
                await self._stock_link.close()
        try:
            self.agent = await self._agent_link.open()
        except NotAnAgent:
            raise fault from None

    def request(self, start: float, options: CaptureOptions, delivery: Delivery) -> PendingTrace | AgentLink:
        """`start` is by our clock."""
        if self.agent:
            return self._agent_link.request(start + self.agent.clock_offset_ns / 1e9, options)
        return self._stock_link.request(start, options, *delivery)

    async def stop(self, session_id: str) -> None:
        """Ends a capture early and keeps its data. A failure shows in that capture's own call."""
        if self.agent:
            self._agent_link.stop()
        else:
            await self._stock_link.stop(session_id)

    async def close(self) -> None:
        """Also cancels a capture in flight, which frees the worker."""
        self._agent_link.close()
        await self._stock_link.close()

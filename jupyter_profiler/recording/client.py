"""One connection to one host's profiler."""

from __future__ import annotations

import asyncio
import contextlib
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from ..cluster.allowlist import check_allowed
from ..cluster.host import Host
from ..config import Profiler
from ..errors import ForbiddenError
from . import faults
from .protocol import SERVICE, ProfileResponse, TerminateRequest

# A worker remembers every id that it is told to terminate, so all probes use the same one.
_PROBE_ID = "jupyter-profiler-probe"
_TRANSFER_TIMEOUT_S = 180
# No keepalive: workers end healthy captures over "too many pings".
_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    # With these two off, a reply stays with its worker until we read it.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.enable_retries", 0),
    # A shared pool would make a new probe wait out an earlier failure's backoff.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.service_config_disable_resolution", 1),
)


class Connection:
    """Methods raise HostFault. Every dial in the product goes through `open`."""

    def __init__(self, host: Host, profiler: Profiler) -> None:
        self._host = host
        self._profiler = profiler
        self._channel: grpc.aio.Channel | None = None

    async def open(self) -> None:
        """Connects afresh and checks that a profiler answers, at no cost to a capture or to training."""
        await self.close()
        try:
            check_allowed(self._host, self._profiler)
        except ForbiddenError as error:
            raise faults.HostFault("error", str(error)) from error
        self._channel = grpc.aio.insecure_channel(f"dns:///{self._host.address}", _CHANNEL_OPTIONS)
        try:
            await self._terminate(_PROBE_ID)
        except grpc.aio.AioRpcError as error:
            raise faults.probe_fault(error, self._host.address, self._profiler.connect_timeout) from error

    def request(self, request: Any) -> PendingTrace:
        assert self._channel is not None
        # Opened as a stream, although the reply is single, so that we choose when to read it.
        call: Any = self._channel.unary_stream(f"/{SERVICE}/Profile")(request.SerializeToString())
        return PendingTrace(call, self._host.address, request.repository_root)

    async def stop(self, session_id: str) -> None:
        """Ends a capture early and keeps its data. A failure shows in that capture's own call."""
        with contextlib.suppress(grpc.aio.AioRpcError, grpc.aio.UsageError):
            await self._terminate(session_id)

    async def close(self) -> None:
        """Also cancels a capture in flight, which frees the worker."""
        if self._channel is not None:
            await self._channel.close()

    async def _terminate(self, session_id: str) -> None:
        assert self._channel is not None
        request = TerminateRequest(session_id=session_id).SerializeToString()
        await self._channel.unary_unary(f"/{SERVICE}/Terminate")(
            request, timeout=self._profiler.connect_timeout
        )


class PendingTrace:
    def __init__(self, call: grpc.aio.UnaryStreamCall[bytes, bytes], address: str, incoming: str) -> None:
        self._call = call
        self._address = address
        self._incoming = incoming

    async def wait(self, deadline: asyncio.Future[None]) -> None:
        """Returns when the worker has its answer ready, without taking it in."""
        answered: asyncio.Future[Any] = asyncio.ensure_future(self._call.initial_metadata())
        try:
            await asyncio.wait([answered, deadline], return_when=asyncio.FIRST_COMPLETED)
            if not answered.done():
                raise faults.overdue()
        finally:
            if answered.cancel():
                self._call.cancel()

    async def read(self) -> bytes:
        """The trace, or nothing if the worker wrote it to its own disk."""
        try:
            message = await asyncio.wait_for(self._call.read(), _TRANSFER_TIMEOUT_S)
            reply = ProfileResponse.FromString(message or b"")
        except asyncio.TimeoutError as error:
            raise faults.overdue() from error
        except grpc.aio.AioRpcError as error:
            raise faults.capture_fault(error, self._address, self._incoming) from error
        except DecodeError as error:
            raise faults.HostFault("error", "Its reply is not a trace. Check the port.") from error
        if reply.empty_trace:
            raise faults.idle()
        return reply.xspace

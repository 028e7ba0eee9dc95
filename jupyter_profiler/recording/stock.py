"""A connection to the gRPC profiler server of TensorFlow or JAX."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from ..cluster.host import Host
from ..config import Profiler
from ..store.layout import XSPACE
from . import faults
from .options import CaptureOptions
from .protocol import SERVICE, ProfileOptions, ProfileRequest, ProfileResponse, TerminateRequest

# A worker remembers every id that it is told to terminate, so all probes use the same one.
_PROBE_ID = "jupyter-profiler-probe"
_TRANSFER_TIMEOUT_S = 180
_TRANSFER_CHECK_S = 1.0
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


class StockLink:
    """Methods raise HostFault."""

    def __init__(self, host: Host, profiler: Profiler) -> None:
        self._host = host
        self._profiler = profiler
        self._channel: grpc.aio.Channel | None = None

    async def open(self) -> None:
        self._channel = grpc.aio.insecure_channel(f"dns:///{self._host.address}", _CHANNEL_OPTIONS)
        try:
            await self._terminate(_PROBE_ID, self._profiler.connect_timeout)
        except grpc.aio.AioRpcError as error:
            raise faults.probe_fault(error, self._host.address, self._profiler.connect_timeout) from error

    def request(
        self, start: float, options: CaptureOptions, folder: str, session_id: str, stem: str
    ) -> PendingTrace:
        assert self._channel is not None
        duration_ms = round(options.duration * 1000)
        request = ProfileRequest(
            duration_ms=duration_ms,
            session_id=session_id,
            emit_xspace=True,
            repository_root=folder,
            host_name=stem,
            opts=ProfileOptions(
                version=1,
                start_timestamp_ns=round(start * 1e9),
                duration_ms=duration_ms,
                include_dataset_ops=True,
                enable_hlo_proto=True,
                host_tracer_level=options.host_tracer_level,
                device_tracer_level=options.device_tracer_level,
                python_tracer_level=options.python_tracer_level,
            ),
        )
        # Opened as a stream, although the reply is single, so that we choose when to read it.
        call: Any = self._channel.unary_stream(f"/{SERVICE}/Profile")(request.SerializeToString())
        return PendingTrace(call, self._host.address, folder, self._until_silent)

    async def stop(self, session_id: str) -> None:
        with contextlib.suppress(grpc.aio.AioRpcError, grpc.aio.UsageError):
            await self._terminate(session_id, self._profiler.connect_timeout)

    async def close(self) -> None:
        if self._channel is not None:
            await self._channel.close()

    async def _until_silent(self) -> None:
        """gRPC shows no progress within a reply, so probes tell a slow transfer from a dead one."""
        patience = max(self._profiler.connect_timeout, self._profiler.collect_timeout)
        while True:
            await asyncio.sleep(_TRANSFER_CHECK_S)
            try:
                await self._terminate(_PROBE_ID, patience)
            except grpc.aio.AioRpcError as error:
                if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                    return

    async def _terminate(self, session_id: str, timeout: float) -> None:
        assert self._channel is not None
        request = TerminateRequest(session_id=session_id).SerializeToString()
        await self._channel.unary_unary(f"/{SERVICE}/Terminate")(request, timeout=timeout)


class PendingTrace:
    def __init__(
        self,
        call: grpc.aio.UnaryStreamCall[bytes, bytes],
        address: str,
        incoming: str,
        until_silent: Callable[[], Awaitable[None]],
    ) -> None:
        self._call = call
        self._address = address
        self._incoming = incoming
        self._until_silent = until_silent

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

    async def read(self) -> tuple[bytes, str]:
        """The trace and its suffix. The trace is empty if the worker wrote it to its own disk."""
        reading: asyncio.Future[Any] = asyncio.ensure_future(self._call.read())
        silence = asyncio.ensure_future(self._until_silent())
        try:
            await asyncio.wait(
                [reading, silence], timeout=_TRANSFER_TIMEOUT_S, return_when=asyncio.FIRST_COMPLETED
            )
            if not reading.done():
                raise faults.overdue()
            reply = ProfileResponse.FromString(reading.result() or b"")
        except grpc.aio.AioRpcError as error:
            raise faults.capture_fault(error, self._address, self._incoming) from error
        except DecodeError as error:
            raise faults.HostFault("error", "Its reply is not a trace. Check the port.") from error
        finally:
            reading.cancel()
            silence.cancel()
        if reply.empty_trace:
            raise faults.idle()
        return reply.xspace, XSPACE

"""The caller's side of a connection to an agent."""

from __future__ import annotations

import asyncio
import ssl
import time
from dataclasses import dataclass
from os.path import expanduser
from typing import Any

from ...cluster import wire
from ...cluster.host import Host
from ...config import Profiler
from .. import faults
from ..options import CaptureOptions
from .access import TOKEN_VARIABLE, find_token, sign
from .emptiness import HOLDS_OPS

_CLOCK_SAMPLES = 5
_STALL_TIMEOUT_S = 180
_BROKEN = (OSError, EOFError)
_GARBLED = (ValueError, KeyError, TypeError)


class NotAnAgent(Exception):
    pass


@dataclass(frozen=True)
class Description:
    name: str
    pid: int
    rank: int | None
    world_size: int | None
    framework: str | None
    clock_offset_ns: int


class AgentLink:
    """Methods raise HostFault."""

    def __init__(self, host: Host, profiler: Profiler) -> None:
        self._host = host
        self._profiler = profiler
        self._reader: asyncio.StreamReader
        self._writer: asyncio.StreamWriter | None = None
        self._header: wire.Message = {}

    async def open(self) -> Description:
        """Raises NotAnAgent if something else answers."""
        try:
            return await asyncio.wait_for(self._introduce(), self._profiler.connect_timeout)
        except asyncio.TimeoutError as error:
            raise faults.silent(self._host.address, self._profiler.connect_timeout) from error
        except ssl.SSLError as error:
            raise faults.HostFault(
                "error",
                f"TLS with {self._host.address} failed: {error}. Check that c.Profiler.ca_file signed its "
                "certificate, and that the certificate has this name.",
            ) from error
        except _BROKEN as error:
            if not self._host.socket:
                raise NotAnAgent from error
            raise faults.HostFault("unreachable", "Its process has ended, or stopped its agent.") from error
        except _GARBLED as error:
            raise NotAnAgent from error

    def request(self, start: float, options: CaptureOptions) -> AgentLink:
        self._send(call="capture", start=start, duration=options.duration, **options.to_json())
        return self

    async def wait(self, deadline: asyncio.Future[None]) -> None:
        """Returns when the agent has its answer ready. The trace stays there until it is read."""
        header: asyncio.Future[Any] = asyncio.ensure_future(self._receive())
        try:
            await asyncio.wait([header, deadline], return_when=asyncio.FIRST_COMPLETED)
            if not header.done():
                self.close()
                raise faults.overdue()
            self._header = header.result()
        except (*_BROKEN, *_GARBLED) as error:
            raise faults.lost() from error
        finally:
            header.cancel()

    async def read(self) -> tuple[bytes, str]:
        status, suffix, size = (self._header.get(key) for key in ("status", "suffix", "bytes"))
        if status != "ok":
            raise faults.of_agent(str(status), str(self._header.get("message", "")))
        # The suffix becomes part of a path.
        if not (isinstance(size, int) and isinstance(suffix, str) and suffix in HOLDS_OPS):
            raise faults.HostFault("error", "Its reply is not a trace. Run the same release on both sides.")
        chunks = []
        try:
            while size > 0:
                chunk = self._reader.readexactly(min(size, 1 << 22))
                chunks.append(await asyncio.wait_for(chunk, _STALL_TIMEOUT_S))
                size -= len(chunks[-1])
        except asyncio.TimeoutError as error:
            raise faults.overdue() from error
        except _BROKEN as error:
            raise faults.lost() from error
        data = await asyncio.to_thread(b"".join, chunks)
        if not await asyncio.to_thread(HOLDS_OPS[suffix], data):
            raise faults.idle()
        return data, suffix

    def stop(self) -> None:
        self._send(call="stop")

    def close(self) -> None:
        if self._writer:
            self._writer.transport.abort()

    async def _introduce(self) -> Description:
        greeting = await self._dial(None)
        if not self._host.socket:
            await self._sign_in(await self._secure(greeting))
        told = await self._ask(call="describe")
        rank, world_size = (None if told[key] is None else int(told[key]) for key in ("rank", "world_size"))
        offset = 0 if self._host.socket else await self._clock_offset_ns()
        framework = told["framework"] and str(told["framework"])
        return Description(str(told["name"]), int(told["pid"]), rank, world_size, framework, offset)

    async def _dial(self, tls: ssl.SSLContext | None) -> wire.Message:
        self.close()
        limit = wire.MAX_MESSAGE_BYTES
        if self._host.socket:
            streams = await asyncio.open_unix_connection(self._host.socket, limit=limit)
        else:
            streams = await asyncio.open_connection(self._host.machine, self._host.port, ssl=tls, limit=limit)
        self._reader, self._writer = streams
        self._writer.write(wire.OPENING)
        greeting = await self._receive()
        if greeting.get("agent") != 1:
            raise NotAnAgent
        return greeting

    async def _secure(self, greeting: wire.Message) -> wire.Message:
        """With a CA file there is no falling back to the clear."""
        ca_file = self._profiler.ca_file
        if greeting["needs_tls"] and not ca_file:
            raise faults.HostFault(
                "error", "It uses TLS. Set c.Profiler.ca_file to what signed its certificate."
            )
        if not ca_file:
            return greeting
        if not greeting["needs_tls"]:
            raise faults.HostFault(
                "error", "It has no TLS, which c.Profiler.ca_file requires. Give it certfile and keyfile."
            )
        try:
            tls = await asyncio.to_thread(lambda: ssl.create_default_context(cafile=expanduser(ca_file)))
        except OSError as error:
            raise faults.HostFault(
                "error", f"c.Profiler.ca_file cannot be read: {error}. Check it."
            ) from error
        return await self._dial(tls)

    async def _sign_in(self, greeting: wire.Message) -> None:
        remedy = f"Set c.Profiler.token or {TOKEN_VARIABLE} to the one that the job was given."
        if not (token := find_token(self._profiler.token)):
            raise faults.HostFault("error", f"It needs a token. {remedy}")
        if not (await self._ask(signature=sign(token, greeting["challenge"])))["admitted"]:
            raise faults.HostFault("error", f"It refused the token. {remedy}")

    async def _clock_offset_ns(self) -> int:
        """Each reading was taken between our question and its answer, which bounds the offset."""
        lowest, highest = [], []
        for _ in range(_CLOCK_SAMPLES):
            asked = time.time_ns()
            reading = int((await self._ask(call="clock"))["clock_ns"])
            lowest.append(reading - time.time_ns())
            highest.append(reading - asked)
        low, high = max(lowest), min(highest)
        # Clocks that may well agree are not moved apart by the error of the measurement.
        return 0 if low <= 0 <= high else (low + high) // 2

    async def _ask(self, **message: Any) -> wire.Message:
        self._send(**message)
        return await self._receive()

    def _send(self, **message: Any) -> None:
        if self._writer and not self._writer.is_closing():
            self._writer.write(wire.encode(**message))

    async def _receive(self) -> wire.Message:
        if not (line := await self._reader.readline()):
            raise EOFError
        return wire.decode(line)

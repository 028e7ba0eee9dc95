"""What went wrong with one host, as a status and a message that says what to do."""

from __future__ import annotations

import re

import grpc

_START_A_SERVER = (
    "A tf.distribute worker answers on its TF_CONFIG port; other jobs call "
    "jp.serve(), tf.profiler.experimental.server.start(port) or jax.profiler.start_server(port)."
)


class HostFault(Exception):
    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message


class NotGrpc(HostFault):
    """Something answered, which may be an agent."""


def probe_fault(error: grpc.aio.AioRpcError, address: str, timeout: float) -> HostFault:
    code, details = error.code(), error.details() or ""
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return silent(address, timeout)
    if code is not grpc.StatusCode.UNAVAILABLE:
        return _other_fault(error, address)
    if re.search(r"HTTP/|http1|SETTINGS frame", details):
        return NotGrpc("not_a_profiler", _found_instead(address, "a server that does not speak gRPC"))
    if re.search(r"DNS|resolv|lookup", details, re.I):
        return HostFault("unreachable", f"The name in {address} cannot be resolved. Check its spelling.")
    reason = "refused the connection" if "refused" in details else "cannot be reached"
    return HostFault(
        "unreachable", f"{address} {reason}. Check that the job is running on this port. {_START_A_SERVER}"
    )


def capture_fault(error: grpc.aio.AioRpcError, address: str, incoming: str) -> HostFault:
    details = error.details() or ""
    if "another profil" in details.lower():
        return busy()
    if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        return lost()
    # A worker names the first folder on the way to `incoming` that it could not make.
    if any(incoming.startswith(path) for path in re.findall(r"(?:\w+:/)?/[^\s;'\"]+", details)):
        return not_delivered(f"could not write it to the log dir ({details})")
    return _other_fault(error, address)


def of_agent(status: str, message: str) -> HostFault:
    if status == "busy":
        return busy()
    if status == "idle":
        return HostFault(status, message[:500]) if message else idle()
    return HostFault("error", message[:500])


def silent(address: str, timeout: float) -> HostFault:
    return HostFault(
        "timeout",
        f"{address} did not answer within {timeout:g} s. Check that the process is not stopped or hung, "
        "and that no firewall drops the port.",
    )


def busy() -> HostFault:
    return HostFault(
        "busy",
        "It is already being profiled. Wait for that capture to end, or turn off the profiling in "
        "its own code (such as profile_batch in Keras).",
    )


def lost() -> HostFault:
    return HostFault(
        "lost",
        "The connection broke during the capture. Check whether the process ended or ran out of memory.",
    )


def not_delivered(what_happened: str) -> HostFault:
    return HostFault(
        "not_delivered",
        f"The worker recorded a trace but {what_happened}. TensorFlow up to 2.20 cannot send a trace back: "
        "use a log dir that the worker shares at the same path, call jp.serve() in it, or upgrade it to 2.21.",
    )


def idle() -> HostFault:
    return HostFault(
        "idle", "It ran nothing during the capture. Capture while the job is training, or for longer."
    )


def overdue() -> HostFault:
    return HostFault(
        "timeout",
        "It did not send its trace in time. Check that it is not hung or cut off, and that its clock is right; "
        "for very large traces, capture for less or raise c.Profiler.collect_timeout.",
    )


def too_large() -> HostFault:
    return HostFault(
        "error", "It wrote an empty file, as a trace over 2 GB does. Capture for less, or at a lower level."
    )


def _found_instead(address: str, found: str) -> str:
    return f"{address} is {found}. Check the port. {_START_A_SERVER}"


def _other_fault(error: grpc.aio.AioRpcError, address: str) -> HostFault:
    if error.code() is grpc.StatusCode.UNIMPLEMENTED:
        return HostFault("not_a_profiler", _found_instead(address, "a gRPC service with no profiler"))
    details = (error.details() or "")[:500].rstrip(".")
    return HostFault("error", f"It answered {error.code().name}: {details}. See the worker's log.")

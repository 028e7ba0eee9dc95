"""Work on a caller's executor or a Dask cluster, whose workers may be on other machines."""

from __future__ import annotations

import contextlib
import pickle
import socket
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeVar

from ..errors import InputError, ProfilerError, SetupError, missing_extra, quoted
from .files import TraceFile

_T = TypeVar("_T")
_CONNECT_S = 5
_FIRST_WORKER_S = 10
_INSTALL = "Install jupyter_profiler {} on every worker, with the extra that the log dir needs."


@dataclass(frozen=True)
class Scheduler:
    """A Dask scheduler, which is dialled for each piece of work, so that it may restart in between."""

    address: str


@contextlib.contextmanager
def as_executor(given: Any) -> Iterator[Executor]:
    """`given` is an Executor, a dask.distributed Client or a Scheduler."""
    if isinstance(given, Executor):
        yield given
        return
    if not isinstance(given, Scheduler) and not hasattr(given, "get_executor"):
        raise InputError(
            f"{quoted(given)} is not an executor.",
            "Pass a concurrent.futures.Executor or a dask.distributed Client.",
        )
    with (
        _connected(given.address) if isinstance(given, Scheduler) else contextlib.nullcontext(given) as client
    ):
        if client.status != "running":
            raise InputError(f"The Dask client is {client.status}.", "Pass one that is connected.")
        yield client.get_executor(pure=False)


def submit(executor: Executor, work: Callable[[TraceFile], _T], file: TraceFile) -> Future[_T]:
    # Dask's scheduler imports whatever a task names. This way only workers need the package.
    return executor.submit(pickle.loads, pickle.dumps(_Call(work, file, version("jupyter_profiler"))))


def result(future: Future[_T]) -> _T:
    try:
        return future.result()
    except ImportError as error:
        raise SetupError(
            f"A worker cannot run the analysis: {error}.", _INSTALL.format(version("jupyter_profiler"))
        ) from error
    except CancelledError as error:
        raise ProfilerError(
            "The analysis was cancelled, or its scheduler went away.", "Check the cluster, and try again."
        ) from error
    except Exception as error:
        if type(error).__name__ != "KilledWorker":
            raise
        raise ProfilerError(
            "Each Dask worker that was given one of the traces died.",
            "Give the workers more memory or fewer threads, or capture for less time.",
        ) from error


class _Call:
    """Unpickling it does the work."""

    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_worker, self._arguments


def _on_worker(work: Callable[[TraceFile], _T], file: TraceFile, wanted: str) -> _T:
    worker = f"The worker on {socket.gethostname()}"
    if (installed := version("jupyter_profiler")) != wanted:
        raise SetupError(f"{worker} has jupyter_profiler {installed}.", _INSTALL.format(wanted))
    # Else the host would be left out as unreadable, and the result would differ from the local one.
    try:
        TraceFile.at(file.location)
    except ProfilerError as error:
        raise SetupError(
            f"{worker} cannot see the trace. {error.cause}",
            "Workers read the log dir themselves: mount it at the same path, or give them the bucket's "
            "credentials and the extra for it.",
        ) from None
    return work(file)


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError as error:
        raise missing_extra("dask", "Analysis on Dask") from error
    try:
        with warnings.catch_warnings():
            # Our processes leave pandas out, which Dask would report at length.
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except Exception as error:  # A malformed address fails in many ways.
        raise SetupError(
            f"The Dask scheduler at {quoted(address)} cannot be reached: {error}.",
            "Check that it is running, and give its address as tcp://host:8786.",
        ) from error
    with contextlib.closing(client):
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except distributed.TimeoutError as error:
            raise SetupError(
                f"The Dask scheduler at {address} has no workers.", f"Start one: dask worker {address}"
            ) from error
        yield client

"""Running one function on each host's trace: here, on a local process pool, or on any executor."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from ..errors import ProfilerError
from ..startup import trim_startup
from ..store.layout import trace_stem
from . import executors
from .cache import CachedTrace
from .files import TraceFile
from .limits import UnreadableTrace
from .tables import TraceInfo

_T = TypeVar("_T")
Progress = Callable[[int, int], None]
"""Called with the hosts done and the hosts in all."""
# Starting a pool takes about as long as reading this much, besides the largest file.
_POOL_WORTH_BYTES = 30_000_000
_COST_OF_A_FILE_BYTES = 500_000
_GZIP_RATIO = 10
_MOST_WORKERS = 4


@dataclass
class HostValue(Generic[_T]):
    name: str
    file: TraceFile
    info: TraceInfo
    value: _T


def map_hosts(
    function: Callable[[CachedTrace], _T],
    files: Sequence[TraceFile],
    cached_as: str,
    executor: Any = None,
    progress: Progress | None = None,
) -> tuple[list[HostValue[_T]], list[str]]:
    """The readable hosts in the order of their names, and a note for each other. Raises if none is readable.

    `cached_as` is the cache entry whose presence makes `function` cheap. `executor` is what
    `executors.as_executor` takes.
    """
    outcomes: dict[TraceFile, tuple[TraceInfo, _T] | UnreadableTrace] = {}
    report = progress or (lambda done, total: None)
    report(0, len(files))
    with _local_pool(files, cached_as) if executor is None else executors.as_executor(executor) as pool:
        for file, outcome in _run(function, files, pool, is_ours=executor is None):
            outcomes[file] = outcome
            report(len(outcomes), len(files))
    errors = [outcome for file in files if isinstance(outcome := outcomes[file], UnreadableTrace)]
    if len(errors) == len(files):
        raise errors[0]
    hosts = [HostValue("", file, *outcome) for file in files if isinstance(outcome := outcomes[file], tuple)]
    _name(hosts)
    return sorted(hosts, key=lambda host: natural_order(host.name)), [f"{e} It is left out." for e in errors]


def natural_order(name: str) -> list[str | int]:
    """Puts worker-2 before worker-10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]{1,18})", name))]


def _apply(function: Callable[[CachedTrace], _T], file: TraceFile) -> tuple[TraceInfo, _T] | UnreadableTrace:
    source = CachedTrace(file)
    try:
        return source.info, function(source)
    except UnreadableTrace as error:
        # A copy, since the traceback would keep the file's bytes alive.
        return UnreadableTrace(error.cause, error.remedy)


def _run(
    function: Callable[[CachedTrace], _T], files: Sequence[TraceFile], pool: Executor | None, is_ours: bool
) -> Iterator[tuple[TraceFile, tuple[TraceInfo, _T] | UnreadableTrace]]:
    if pool is None:
        yield from ((file, _apply(function, file)) for file in files)
        return
    work = partial(_apply, function)
    submit = pool.submit if is_ours else partial(executors.submit, pool)
    futures = {submit(work, file): file for file in files}
    try:
        yield from ((futures[future], executors.result(future)) for future in as_completed(futures))
    except BrokenExecutor as error:
        raise ProfilerError(
            "A process that was reading a trace crashed or ran out of memory.",
            "Free some memory, or open fewer or shorter traces.",
        ) from error
    finally:
        for future in futures:
            future.cancel()


@contextlib.contextmanager
def _local_pool(files: Sequence[TraceFile], cached_as: str) -> Iterator[Executor | None]:
    """None when a pool would not pay, or could not see the files."""
    costs = sorted(
        _COST_OF_A_FILE_BYTES + file.size * (_GZIP_RATIO if file.location.endswith(".gz") else 1)
        for file in files
        if not file.location.startswith("memory://") and not CachedTrace(file).has(cached_as)
    )
    if sum(costs[:-1]) < _POOL_WORTH_BYTES:
        yield None
        return
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    import loky

    workers = min(_MOST_WORKERS, len(costs), loky.cpu_count())
    pool = loky.ProcessPoolExecutor(workers, initializer=trim_startup)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _name(hosts: Sequence[HostValue[_T]]) -> None:
    """The manifest's name, else the rank, else the file's; with more of the path where names would clash."""
    for host in hosts:
        by_rank = None if host.info.rank is None else f"rank-{host.info.rank}"
        host.name = host.file.given_name or by_rank or trace_stem(host.file.file_name)
    plain_names = [host.name for host in hosts]
    for parts in (1, 2, 0):
        uses = Counter(host.name for host in hosts)
        for host, plain_name in zip(hosts, plain_names, strict=True):
            if uses[host.name] > 1:
                host.name = f"{plain_name} ({'/'.join(host.file.location.split('/')[-parts:])})"

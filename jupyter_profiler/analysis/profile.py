"""A run, opened."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from ..config import load_profiler
from ..errors import InputError, quoted
from ..traces.cache import CachedTrace, prune
from ..traces.locating import RunFiles, locate
from ..traces.mapping import HostValue, Progress, map_hosts
from ..traces.rows import Rows
from .comparison import Comparison, op_times
from .devices import DEVICE_COLUMNS, cached_device_usage
from .job import Job
from .memory import cached_memory
from .memory_result import MemoryProfiles
from .notes import by_host
from .ops import cached_op_totals, check_op_choices, op_statistics
from .report import Report
from .summary import cached_step_ops, cached_summary

_T = TypeVar("_T")


class Profile:
    """The traces of one run. Nothing is read until it is asked for, and what is derived is cached."""

    def __init__(self, run: RunFiles, executor: Any = None) -> None:
        self._run = run
        self._executor = executor
        self._progress: Progress | None = None
        self.path = run.location

    @property
    def hosts(self) -> list[str]:
        """The names of the hosts whose traces can be read."""
        return [host.name for host in self._map(_nothing, "info")[0]]

    @property
    def notes(self) -> list[str]:
        """What is missing from the run or was left out of it, and the workers' own warnings."""
        return self._map(_nothing, "info")[1]

    def report(self, *, executor: Any = None) -> Report:
        """Why the job is slow, or what bounds it. `executor` is as for `load`, for this call alone."""
        reader = self if executor is None else self._on(executor)
        hosts, notes = reader._map(cached_summary, "summary")
        return Report(Job(hosts), self, notes)

    def ops(
        self,
        sort_by: str = "total",
        ascending: bool = False,
        limit: int | None = None,
        group_by: str = "name",
    ) -> Rows:
        """Framework ops and device kernels.

        `sort_by` is total, self, avg, min, max or count. `group_by` is name, type, host or device.
        """
        check_op_choices(sort_by, group_by, limit)
        hosts, notes = self._map(cached_op_totals, "ops")
        table = op_statistics({host.name: host.value for host in hosts}, sort_by, ascending, group_by)
        return Rows(table.slice(0, limit), notes)

    def devices(self) -> Rows:
        """Busy and idle time of each accelerator, split into compute, communication and copies."""
        hosts, notes = self._map(cached_device_usage, "devices")
        rows = [{"host": host.name, **device} for host in hosts for device in host.value]
        return Rows(pa.Table.from_pylist(rows, DEVICE_COLUMNS), notes)

    def memory(self) -> MemoryProfiles:
        """For each device and allocator: use over time, the peak, what was live then, and each op's total."""
        hosts, notes = self._map(cached_memory, "memory")
        return MemoryProfiles({host.name: host.value for host in hosts}, notes)

    def sql(self, query: str) -> Rows:
        """Runs DuckDB SQL on the views events, attributes, counters, allocations, hosts and devices."""
        from ..traces.sql import check_query, open_database

        check_query(query)
        with open_database(self._map_here) as database:
            return database.query(query)

    def export(self, file: str | os.PathLike[str]) -> Path:
        """Writes all hosts to one file, on one clock: .json or .json.gz for Perfetto, or .parquet."""
        from ..traces.export.perfetto import cached_first_instant, write_chrome_trace
        from ..traces.export.target import checked_target, replacing
        from ..traces.sql import open_database

        target = checked_target(file, self._run.files)
        suffix = target.name.lower().rpartition(".")[2]
        with replacing(target) as draft:
            if suffix == "parquet":
                with open_database(self._map_here) as database:
                    database.write_events(draft, self._clock_offsets())
            else:
                hosts, _ = self._map(cached_first_instant, "first-instant")
                write_chrome_trace(draft, hosts, self._clock_offsets(), suffix == "gz", self._progress)
        return target

    def _clock_offsets(self) -> dict[str, int]:
        """How far each host's clock was ahead, in nanoseconds."""
        if len(self._run.files) == 1:
            return dict.fromkeys(self.hosts, self._run.files[0].clock_offset_ns)
        return {
            host.name: host.clock_offset_ns for host in Job(self._map(cached_summary, "summary")[0]).hosts
        }

    def _map_here(
        self, function: Callable[[CachedTrace], _T], cached_as: str
    ) -> tuple[list[HostValue[_T]], list[str]]:
        """As `_map`, for work that leaves files on this machine, where an executor may not run."""
        return self._on(None)._map(function, cached_as)

    def _on(self, executor: Any) -> Profile:
        profile = Profile(self._run, executor)
        profile._progress = self._progress
        return profile

    def __repr__(self) -> str:
        return f"<Profile of {len(self._run.files)} traces in {self.path}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return import_module("jupyter_profiler.display.outputs").profile_output(self)

    def _map(
        self, function: Callable[[CachedTrace], _T], cached_as: str
    ) -> tuple[list[HostValue[_T]], list[str]]:
        """Each readable host's result, and the run's notes."""
        hosts, unread = map_hosts(function, self._run.files, cached_as, self._executor, self._progress)
        prune(load_profiler().cache_bytes)
        own_notes = by_host(((host.name, note) for host in hosts for note in host.info.notes), len(hosts))
        return hosts, [*self._run.notes, *unread, *own_notes]


def load(path: Any, *more_paths: Any, executor: Any = None) -> Profile:
    """Opens a trace file, a run folder, or the newest run under a folder; local or an fsspec URL.

    Several paths, or a list of them, are read as one run. `executor`, a concurrent.futures.Executor or a
    dask.distributed Client, reduces each host's trace; its workers read the files themselves.
    """
    several = isinstance(path, Iterable) and not isinstance(path, str | bytes)
    paths = [getattr(item, "path", item) for item in (*(path if several else [path]), *more_paths)]
    if not paths or not all(isinstance(item, str | os.PathLike) and os.fspath(item) for item in paths):
        raise InputError(f"{quoted(path)} is not a path.", "Name a trace file, a run folder or a log dir.")
    return Profile(locate([os.fspath(item) for item in paths]), executor)


def compare(base: Any, new: Any) -> Comparison:
    """What changed from one run to another. Each is a path, a Capture or a Profile."""
    profiles = [run if isinstance(run, Profile) else load(run) for run in (base, new)]
    # The ops come first, since reading a trace for them leaves its summary in the cache too.
    base_ops, new_ops = (
        op_times(
            [host.value for host in profile._map(cached_step_ops, "step-ops")[0] if host.value is not None]
        )
        for profile in profiles
    )
    return Comparison(profiles[0].report(), profiles[1].report(), base_ops, new_ops)


def _nothing(source: CachedTrace) -> None:
    """Every map brings the host's name and info."""

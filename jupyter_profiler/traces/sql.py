"""SQL over all hosts at once. DuckDB reads Parquet files, so memory does not grow with the run."""

from __future__ import annotations

import contextlib
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError, ProfilerError, quoted
from .cache import CachedTrace
from .mapping import HostValue, natural_order
from .rows import Rows
from .sql_files import CACHED_AS, stage

MapHosts = Callable[[Callable[[CachedTrace], Path], str], tuple[list[HostValue[Path]], list[str]]]

_VIEWS_HINT = (
    "The views are events, attributes, counters, allocations, hosts and devices. "
    "DESCRIBE events lists the columns of one."
)
_HOSTS = pa.schema(
    [(name, pa.string()) for name in ("host", "file", "framework", "hostname")]
    + [(name, pa.int64()) for name in ("rank", "world_size", "clock_offset_ns")]
)
_DEVICES = pa.schema([(name, pa.string()) for name in ("host", "device", "description")])
# Host names reach the views as data, never as SQL. A filter on `host` skips the other hosts' files.
_VIEWS = """
SET enable_progress_bar = false;
SET python_enable_replacements = false;
CREATE VIEW hosts AS FROM {hosts};
CREATE VIEW devices AS FROM {devices};
SET VARIABLE host_names = (SELECT list(host) FROM hosts);
CREATE VIEW events AS
    SELECT {host}, device, thread, name, category, start_ns, duration_ns, self_ns, depth,
        id, parent, launch, op, type, track
    FROM {events};
CREATE VIEW attributes AS
    SELECT {host}, event, key, integer, real, text FROM {attributes}
    UNION ALL
    SELECT {host}, id, key, integer, real, text FROM {events} JOIN {kind_attributes} USING (place, kind);
CREATE VIEW counters AS SELECT {host}, * EXCLUDE (place) FROM {counters};
CREATE VIEW allocations AS SELECT {host}, * EXCLUDE (place) FROM {allocations};
"""


@dataclass
class Database:
    connection: duckdb.DuckDBPyConnection
    notes: list[str]

    def query(self, text: str) -> Rows:
        try:
            table = self._run(text)
        except duckdb.OutOfMemoryException as error:
            raise ProfilerError(
                "The query ran out of memory.", "Narrow it, or begin it with: SET memory_limit = '8GB';"
            ) from error
        except duckdb.Error as error:
            raise _bad_query(error) from error
        return Rows(pa.table(list(map(_plain, table.columns)), _distinct(table.column_names)), self.notes)

    def write_events(self, file: Path, clock_offsets: Mapping[str, int]) -> None:
        """The events view as Parquet, on one clock."""
        offset = "$offsets[list_position($hosts, host)]"
        try:
            # To keep the order, DuckDB would hold much of the table in memory.
            self._run(
                "SET preserve_insertion_order = false; "
                f"COPY (SELECT * REPLACE (start_ns - {offset} AS start_ns) FROM events) "
                f"TO {_literal(file)} (FORMAT parquet, USE_TMP_FILE false)",
                {"hosts": list(clock_offsets), "offsets": list(clock_offsets.values())},
            )
        except duckdb.IOException as error:
            raise OSError(str(error)) from error

    def _run(self, text: str, parameters: Mapping[str, Any] | None = None) -> pa.Table:
        """On another thread, since Ctrl-C alone does not stop DuckDB."""

        def fetch() -> pa.Table:
            relation = self.connection.sql(text, params=parameters)
            return pa.table({}) if relation is None else relation.to_arrow_table()

        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(fetch)
            try:
                return running.result()
            finally:
                while not running.done():
                    self.connection.interrupt()
                    wait([running], timeout=0.1)


def check_query(text: str) -> None:
    """Refuses what can be refused before any trace is read."""
    try:
        statements = duckdb.connect().extract_statements(text.encode().decode()) if text else []
    except (AttributeError, UnicodeError):
        raise InputError(f"The query {quoted(text)} is not text.", "Give one SQL statement.") from None
    except duckdb.Error as error:
        raise _bad_query(error) from error
    if not statements:
        raise InputError("The query is empty.", _VIEWS_HINT)


def _bad_query(error: duckdb.Error) -> InputError:
    # DuckDB's message may end with a caret under the mistake, so the hint starts a new line.
    return InputError(f"The query failed. {str(error).rstrip()}\n", _VIEWS_HINT)


@contextlib.contextmanager
def open_database(map_hosts: MapHosts) -> Iterator[Database]:
    """`map_hosts` has to run on this machine."""
    with tempfile.TemporaryDirectory(prefix="jupyter-profiler-sql-") as folder:
        workspace = Path(folder)
        try:
            hosts, notes = map_hosts(partial(stage, workspace), CACHED_AS)
            views = _arrange(workspace, hosts)
        except OSError as error:
            raise ProfilerError(
                f"The tables cannot be written to {workspace.parent}: {error.strerror or error}.",
                "Free some space there, or set TMPDIR to another folder.",
            ) from error
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "memory_limit": "2GB",
            "temp_directory": str(workspace / "spill"),
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute(views)
            yield Database(connection, notes)


def _arrange(workspace: Path, hosts: Sequence[HostValue[Path]]) -> str:
    """Puts the files where the views look for them, and gives the SQL that makes the views."""
    host_rows, device_rows = [], []
    for place, host in enumerate(hosts, 1):
        host.value.rename(workspace / f"place={place:07}")
        identity = {"host": host.name, "file": host.file.location}
        host_rows.append(vars(host.info) | identity | {"clock_offset_ns": host.file.clock_offset_ns})
        device_rows += [
            {"host": host.name, "device": device, "description": host.info.devices[device]}
            for device in sorted(host.info.devices, key=natural_order)
        ]
    sources = {"host": "getvariable('host_names')[place] AS host"}
    for name, rows, schema in (("hosts", host_rows, _HOSTS), ("devices", device_rows, _DEVICES)):
        pq.write_table(pa.Table.from_pylist(rows, schema), workspace / name)
        sources[name] = f"read_parquet({_pattern(workspace, name)}, hive_partitioning = false)"
    for name in ("events", "attributes", "kind_attributes", "counters", "allocations"):
        files = _pattern(workspace, f"place=*/{name}.parquet")
        sources[name] = f"read_parquet({files}, hive_types = {{'place': INTEGER}}) AS {name}_files"
    return _VIEWS.format(**sources)


def _pattern(folder: Path, pattern: str) -> str:
    return _literal(Path(re.sub(r"[*?[]", r"[\g<0>]", str(folder)), pattern))


def _literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Sums come as decimals, which JSON would hold as text. They are whole numbers unless too large."""
    if _plain_type(column.type, pa.int64()) == column.type:
        return column
    with contextlib.suppress(pa.ArrowInvalid):
        return column.cast(_plain_type(column.type, pa.int64()))
    return column.cast(_plain_type(column.type, pa.float64()), safe=False)


def _plain_type(kind: pa.DataType, whole: pa.DataType) -> pa.DataType:
    if pa.types.is_decimal(kind):
        return pa.float64() if kind.scale else whole
    if pa.types.is_timestamp(kind) and kind.unit == "ns":  # Python's datetime cannot hold them.
        return pa.timestamp("us", kind.tz)
    if pa.types.is_map(kind):
        return pa.map_(_plain_type(kind.key_type, whole), _plain_type(kind.item_type, whole))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(_plain_type(kind.value_type, whole))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain_type(field.type, whole)) for field in kind])
    return kind


def _distinct(names: list[str]) -> list[str]:
    """A row is a dict, so a second `name` becomes `name_1`."""
    result: list[str] = []
    for name in names:
        candidate, number = name, 0
        while candidate in result or (number and candidate in names):
            number += 1
            candidate = f"{name}_{number}"
        result.append(candidate)
    return result

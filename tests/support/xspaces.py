"""Builds XSpace files with TensorFlow's own schema, without importing TensorFlow."""

import importlib.util
from pathlib import Path

_schema = Path(importlib.util.find_spec("tensorflow").origin).parent / "tsl/profiler/protobuf/xplane_pb2.py"
_spec = importlib.util.spec_from_file_location("xplane_pb2", _schema)
xplane_pb2 = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(xplane_pb2)

EPOCH_NS = 1_800_000_000 * 10**9


def _id_of(table, name):
    found = next((key for key, entry in table.items() if entry.name == name), len(table) + 1)
    table[found].name = name
    return found


def _add_stats(plane, target, stats):
    for key, value in stats.items():
        field = {int: "int64_value", float: "double_value", str: "str_value"}[type(value)]
        target.stats.add(metadata_id=_id_of(plane.stat_metadata, key), **{field: value})


def write_xspace(path, threads, devices=None, clock_ms=0, warnings=()):
    """`threads` maps a line's name to events, each `(name, start_ms, duration_ms[, stats])`.

    `devices` maps a name such as GPU:0 to its own lines.
    """
    space = xplane_pb2.XSpace(warnings=warnings)
    planes = {"/host:CPU": threads, **{f"/device:{name}": lines for name, lines in (devices or {}).items()}}
    last_ms = 0
    for name, lines in planes.items():
        plane = space.planes.add(name=name)
        for line_name, events in lines.items():
            line = plane.lines.add(name=line_name)
            for event_name, start, duration, *stats in events:
                event = line.events.add(
                    metadata_id=_id_of(plane.event_metadata, event_name),
                    offset_ps=round(start * 1e9),
                    duration_ps=round(duration * 1e9),
                )
                _add_stats(plane, event, stats[0] if stats else {})
                last_ms = max(last_ms, start + duration)
    began = EPOCH_NS + round(clock_ms * 1e6)
    environment = space.planes.add(name="Task Environment")
    window = {"profile_start_time": began, "profile_stop_time": began + round(last_ms * 1e6)}
    _add_stats(environment, environment, window)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(space.SerializeToString())
    return path

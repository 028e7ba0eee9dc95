"""Makes traces fit to commit: small, and without the recording machine's paths."""

import gzip
import json
import sys
from pathlib import Path

from jupyter_profiler.schema import build_messages

# Fields left out here pass through untouched.
_XSpace = build_messages(
    {
        "Stat": {"metadata_id": (1, "int64"), "uint64_value": (3, "uint64")},
        "StatMetadata": {"name": (2, "string")},
        "StatMetadataEntry": {"key": (1, "int64"), "value": (2, "StatMetadata")},
        "Plane": {
            "name": (2, "string"),
            "stat_metadata": (5, "repeated StatMetadataEntry"),
            "stats": (6, "repeated Stat"),
        },
        "XSpace": {"planes": (1, "repeated Plane")},
    }
)["XSpace"]


def window(xspace: bytes) -> tuple[int, int]:
    """When tracing started and stopped, in nanoseconds of the worker's clock."""
    plane = next(plane for plane in _XSpace.FromString(xspace).planes if plane.name == "Task Environment")
    names = {entry.key: entry.value.name for entry in plane.stat_metadata}
    stats = {names[stat.metadata_id]: stat.uint64_value for stat in plane.stats}
    return stats["profile_start_time"], stats["profile_stop_time"]


def publishable_xspace(xspace: bytes) -> bytes:
    # The metadata plane holds whole compiled programs, which can outweigh the events.
    planes = [plane for plane in _XSpace.FromString(xspace).planes if plane.name != "/host:metadata"]
    return _without_paths(_XSpace(planes=planes).SerializeToString())


def publishable_chrome_trace(file: Path) -> bytes:
    trace = json.loads(file.read_bytes()) | {"traceName": file.name}
    return gzip.compress(_without_paths(json.dumps(trace).encode()), mtime=0)


def _without_paths(data: bytes) -> bytes:
    for path in (sys.prefix, str(Path(__file__).parents[2]), sys.base_prefix + "/lib"):
        # The same length keeps protobuf's framing valid.
        data = data.replace(path.encode(), b"/".ljust(len(path.encode()), b"x"))
    return data

"""Building Chrome traces, and looking at what was read from them."""

import io
import json

from jupyter_profiler.traces.chrome import read_chrome


def read(content):
    """Bytes, text, or a value to write as JSON."""
    if not isinstance(content, bytes | str):
        content = json.dumps(content)
    return read_chrome(io.BytesIO(content.encode() if isinstance(content, str) else content))


def complete(name, ts, dur, cat="", pid=1, tid=1, **args):
    return {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args}


def process(pid, name):
    return {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}


def thread(pid, tid, name):
    return {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}


def spans(trace):
    """Name, start and duration."""
    names = [trace.kinds[kind].name for kind in trace.kind]
    return list(zip(names, trace.start.tolist(), trace.duration.tolist(), strict=True))


def meanings(trace):
    """Each name's device and category."""
    pairs = zip(trace.track, trace.kind, strict=True)
    return {trace.kinds[k].name: (trace.tracks[t].device, trace.kinds[k].category) for t, k in pairs}


def attributes(trace):
    """A dict for each event."""
    found = [{} for _ in trace.kind]
    for row in trace.attributes.to_pylist():
        (value,) = (row[column] for column in ("integer", "real", "text") if row[column] is not None)
        assert row["key"] not in found[row["event"]]
        found[row["event"]][row["key"]] = value
    return found


def everything(trace):
    tracks = [trace.tracks[track] for track in trace.track]
    tables = trace.counters.to_pylist(), trace.allocations.to_pylist()
    return trace.info, tracks, spans(trace), meanings(trace), attributes(trace), tables

"""The questions that the page asks. Times are whole nanoseconds from the run's origin."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InputError, quoted
from ..ops import op_statistics, op_totals
from .cluster import MOST_OPEN_HOSTS, Cluster
from .layout import layout
from .rows import RowWriter, find_lane
from .snapshot import snapshot

if TYPE_CHECKING:
    from ..profile import Profile

_Json = dict[str, Any]
_MOST_BINS = 4096
_MOST_ROWS = 256
_MOST_TOTALS = 200
_LONGEST_TEXT = 500
_FARTHEST_NS = 2**61


class Timeline:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    @cached_property
    def _cluster(self) -> Cluster:
        return Cluster(self._profile)

    def answer(self, query: _Json) -> _Json:
        """`query["ask"]` names one of the methods below. An empty query asks for the outline."""
        answers = {
            "outline": lambda _: self._cluster.outline(),
            "layout": self._layout,
            "view": self._view,
            "event": self._event,
            "search": self._search,
            "totals": self._totals,
        }
        ask = query.get("ask", "outline") if isinstance(query, dict) else query
        if not isinstance(query, dict) or not isinstance(ask, str) or ask not in answers:
            raise InputError(f"The timeline cannot answer {quoted(ask)}.", f"Ask for {', '.join(answers)}.")
        return answers[ask](query)

    def snapshot(self, max_bytes: int) -> _Json:
        """What the page needs to draw the timeline with no server, in at most this much JSON."""
        return snapshot(self._cluster, max_bytes)

    def _layout(self, query: _Json) -> _Json:
        host = self._cluster.open(self._host(query.get("host")))
        return {"groups": layout(host, len(self._cluster.hosts) == 1)}

    def _view(self, query: _Json) -> _Json:
        """`rows` are `<host>/<key>`, and the range is cut into `bins`."""
        start, end = _range(query)
        bins = _whole(query.get("bins"), "bins", 1, _MOST_BINS)
        edges = np.unique(start + np.linspace(0, end - start, bins + 1).astype(np.int64))
        writer = RowWriter(self._cluster)
        names = _list(query, "rows", _MOST_ROWS)
        rows = {name: writer.row(*row, edges) for name, row in [(name, self._row(name)) for name in names]}
        return {"rows": rows, "kinds": writer.kinds}

    def _event(self, query: _Json) -> _Json:
        """The event of `row` that begins at `start`."""
        number, key = self._row(query.get("row"))
        host = self._cluster.open(number)
        track, lane = find_lane(host, key)
        start = _time(query, "start") + self._cluster.zero(number)
        members = lane.touching(start, start + 1)
        if not len(members):
            raise InputError("The row has no event at that time.", "Open the run again.")
        event = host.tracks[track].start + int(members[-1])
        kind = host.trace.kinds[host.trace.kind[event]]
        return {
            "name": kind.name,
            "category": kind.category,
            "thread": host.trace.tracks[track].thread,
            "self": int(host.trace.nesting.self_ns[event]),
            "attributes": [list(pair) for pair in host.attributes(event)],
        }

    def _search(self, query: _Json) -> _Json:
        """One host's match number `index` (-1 is the last), or else its first from `start` on."""
        number, text = self._host(query.get("host")), _text(query.get("text"), "text")
        host, zero = self._cluster.open(number), self._cluster.zero(number)
        trace, matches = host.trace, host.matches(text)
        if not len(matches):
            return {"total": 0, "hit": None}
        if "index" in query:
            index = _whole(query["index"], "index", -1, len(matches) - 1) % len(matches)
        else:
            index = int(np.searchsorted(trace.start[matches], _time(query, "start") + zero)) % len(matches)
        event = int(matches[index])
        track, lane = host.place(event)
        hit = {
            "index": index,
            "row": f"{number}/t{track}.{lane}",
            "name": trace.kinds[trace.kind[event]].name,
            "start": int(trace.start[event]) - zero,
            "length": int(trace.duration[event]),
        }
        return {"total": len(matches), "hit": hit}

    def _totals(self, query: _Json) -> _Json:
        """The time that each op of these hosts spent inside the range."""
        start, end = _range(query)
        tables = {}
        for host in [self._host(host) for host in _list(query, "hosts", MOST_OPEN_HOSTS)]:
            zero = self._cluster.zero(host)
            tables[str(host)] = op_totals(self._cluster.open(host).ops_within(start + zero, end + zero))
        table = op_statistics(tables)
        ops = [
            {"name": op["name"], "count": op["count"], "total": round(op["total_ms"] * 1e6)}
            for op in table.slice(0, _MOST_TOTALS).to_pylist()
        ]
        return {"ops": ops, "more": len(table) - len(ops)}

    def _host(self, value: object) -> int:
        return _whole(value, "host", 0, len(self._cluster.hosts) - 1)

    def _row(self, name: object) -> tuple[int, str]:
        host, _, key = _text(name, "row").partition("/")
        return self._host(int(host) if host.isdecimal() else host), key


def _refused(name: str, value: object, wanted: str) -> InputError:
    return InputError(f"The timeline query's {name} is {quoted(value)}.", f"Give {wanted}.")


def _whole(value: object, name: str, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise _refused(name, value, f"a whole number from {least} to {most}")
    return value


def _time(query: _Json, name: str) -> int:
    return _whole(query.get(name), name, -_FARTHEST_NS, _FARTHEST_NS)


def _range(query: _Json) -> tuple[int, int]:
    start = _time(query, "start")
    return start, _whole(query.get("end"), "end", start + 1, _FARTHEST_NS)


def _text(value: object, name: str) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= _LONGEST_TEXT:
        raise _refused(name, value, f"text of 1 to {_LONGEST_TEXT} characters")
    return value


def _list(query: _Json, name: str, most: int) -> list[Any]:
    value = query.get(name)
    if not isinstance(value, list) or not 0 < len(value) <= most:
        raise _refused(name, value, f"a list of 1 to {most} items")
    return value

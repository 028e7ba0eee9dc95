"""A run's memory profiles, as `Profile.memory()` returns them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from ..traces.rows import Rows
from ..units import format_bytes

_SHOWN_ALLOCATORS = 8
_SHOWN_ROWS = 5
_HOW_TO_RECORD = (
    "Record with profile_memory=True in PyTorch or MXNet. TensorFlow records memory by itself, but on a CPU "
    "only large blocks."
)


class MemoryProfiles(list[dict[str, Any]]):
    """A dict of plain values for each host, device and allocator."""

    def __init__(self, hosts: Mapping[str, list[dict[str, Any]]], notes: Sequence[str]) -> None:
        super().__init__({"host": host, **profile} for host, found in hosts.items() for profile in found)
        self.notes = list(notes)
        if not self:
            self.notes.insert(0, f"This run has no memory events. {_HOW_TO_RECORD}")
        elif without := [host for host, found in hosts.items() if not found]:
            self.notes.append(
                f"{len(without):,} of {len(hosts):,} hosts have no memory events, such as {without[0]}."
            )

    def __repr__(self) -> str:
        largest = sorted(self, key=lambda profile: -profile["peak_bytes"])
        parts = [_describe(profile) for profile in largest[:_SHOWN_ALLOCATORS]]
        if hidden := len(self) - len(parts):
            parts.append(f"and {hidden:,} more allocators with lower peaks")
        return "\n\n".join([*parts, *self.notes])


def _describe(profile: dict[str, Any]) -> str:
    peak = ("at least " if profile["estimated"] else "") + format_bytes(profile["peak_bytes"])
    lines = [f"{profile['host']} {profile['device']} ({profile['allocator']}): peak {peak}"]
    if earlier := profile["earlier_bytes"]:
        lines.append(f"  {format_bytes(earlier)} of it was allocated before the trace began.")
    if not profile["by_op"]:
        lines.append("  The trace does not say which ops allocated it.")
    for title, key in (("Live at the peak", "live_at_peak"), ("Allocated in all", "by_op")):
        if rows := profile[key]:
            shown = [row | {"bytes": format_bytes(row["bytes"])} for row in rows[:_SHOWN_ROWS]]
            table = Rows(pa.Table.from_pylist(shown)).to_text().splitlines()
            more = [f"and {len(rows) - len(shown):,} more"] * (len(rows) > len(shown))
            lines += [f"  {title}:", *(f"    {line}" for line in table + more)]
    return "\n".join(lines)

"""`capture.json`: what was asked for, and what became of each host."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

FORMAT = 1


@dataclass
class HostResult:
    name: str
    address: str = ""
    status: str = "ok"
    file: str | None = None
    bytes: int = 0
    message: str = ""
    role: str | None = None
    index: int | None = None
    clock_offset_ns: int = 0
    """How far the host's clock was ahead of ours, if it told us."""

    def fail(self, status: str, message: str) -> None:
        self.status, self.message, self.file, self.bytes = status, message, None, 0


@dataclass
class Manifest:
    id: str = ""
    label: str = ""
    started: str = ""
    duration_ms: int | None = None
    options: dict[str, Any] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    status: str = "running"
    hosts: list[HostResult] = field(default_factory=list)

    def settle_status(self) -> None:
        traced = sum(host.status == "ok" for host in self.hosts)
        self.status = "failed" if not traced else "complete" if traced == len(self.hosts) else "partial"

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **vars(self), "hosts": [dict(vars(host)) for host in self.hosts]}

    def to_bytes(self) -> bytes:
        return json.dumps(self.to_json(), indent=1).encode()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Manifest:
        """Raises ValueError if `data` is no manifest. Keys that a later release adds are passed over."""
        try:
            hosts = [HostResult(**_known_keys(HostResult, host)) for host in data["hosts"]]
            manifest = cls(**{**_known_keys(cls, data), "hosts": hosts})
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"not a manifest: {error!r}") from error
        texts = [manifest.label, manifest.started, manifest.status]
        texts += [text for host in hosts for text in (host.name, host.status, host.file or "", host.message)]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("not a manifest: a name or status is not text")
        return manifest

    def headline(self) -> str:
        traced = sum(host.status == "ok" for host in self.hosts)
        total = f"{len(self.hosts)} host{'s' * (len(self.hosts) != 1)}"
        if traced == len(self.hosts):
            return f"Traced {total}."
        return f"Partial capture: traced {traced} of {total}." if traced else "No host gave a trace."

    def summary(self) -> str:
        """The headline, then each cause of a missing host."""
        lines = [self.headline()]
        by_status: dict[str, list[HostResult]] = {}
        for host in self.hosts:
            if host.status != "ok":
                by_status.setdefault(host.status, []).append(host)
        for status, hosts in by_status.items():
            others = f" and {len(hosts) - 1} more" if len(hosts) > 1 else ""
            lines.append(f"{hosts[0].name}{others} ({status}): {hosts[0].message}")
        return " ".join(lines)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="milliseconds")


def _known_keys(cls: type, data: Mapping[str, Any]) -> dict[str, Any]:
    return {f.name: data[f.name] for f in fields(cls) if data.get(f.name) is not None}

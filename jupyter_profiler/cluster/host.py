"""One process to trace, and the ways people write it."""

from __future__ import annotations

import ipaddress
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import InputError, quoted
from ..units import parse_integer

DEFAULT_PORT = 6009
AGENT_SCHEME = "agent://"
MAX_HOSTS = 20_000
_MAX_NAME = 200
_FORMS = "Write a host as host:port, [::1]:port or name=host:port."
_ADDRESS = re.compile(
    r"(?:grpc://)?(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:/\[\]]+))(?::(?P<port>[^:/]*))?/?", re.I
)
_DNS_NAME = re.compile(r"(?:[a-z0-9_][a-z0-9_-]*\.)*[a-z0-9_][a-z0-9_-]*\.?")
# Resolvers read `2130706433` and `0x7f.1` as addresses; in a host list they are slips.
_NUMERIC_ENDING = re.compile(r"(?:^|\.)(?:\d+|0x[0-9a-f]*)\.?$")


@dataclass(frozen=True)
class Host:
    machine: str
    port: int
    given_name: str = ""
    role: str | None = None
    index: int | None = None
    socket: str = ""
    """A local agent's, with its `pid`. Only the registry sets it: no text can name a socket."""
    pid: int = 0

    @property
    def address(self) -> str:
        if self.socket:
            return f"{AGENT_SCHEME}{self.pid}"
        return f"[{self.machine}]:{self.port}" if ":" in self.machine else f"{self.machine}:{self.port}"

    @property
    def name(self) -> str:
        """The port is part of the default name, which keeps workers on one machine apart."""
        return self.given_name or f"{self.machine.replace(':', '_')}_{self.port}"


def parse_host(text: str, port: int = DEFAULT_PORT) -> Host:
    name, equals, address = (part.strip() for part in text.rpartition("="))
    if equals and not (name and name.isprintable() and len(name) <= _MAX_NAME):
        raise InputError(
            f"The name in {quoted(text)} is empty, unprintable or over {_MAX_NAME} characters.", _FORMS
        )
    match = _ADDRESS.fullmatch(address) if len(address) < 300 else None
    machine = _canonical_machine(match["ipv6"], match["name"]) if match else None
    if match is None or machine is None:
        raise InputError(f"{quoted(text)} is not a host.", _FORMS)
    if match["port"] is not None:
        port = parse_integer(match["port"], f"port of {quoted(text)},", 1, 65535)
    return Host(machine, port, unicodedata.normalize("NFC", name))


def _canonical_machine(ipv6: str | None, name: str) -> str | None:
    try:
        if ipv6:
            return str(ipaddress.IPv6Address(ipv6))
        name = name.encode("idna").decode().lower()
        if _NUMERIC_ENDING.search(name):
            return str(ipaddress.IPv4Address(name))
    except ValueError:
        return None
    return name if _DNS_NAME.fullmatch(name) else None


def process_key(host: Host) -> tuple[str, int]:
    """Equal for two spellings of one process."""
    if host.socket:
        return host.socket, host.pid
    return ("127.0.0.1" if host.machine == "localhost" else host.machine.rstrip("."), host.port)


def merge_hosts(hosts: Iterable[Host]) -> list[Host]:
    """One host for each process, in the order given. A name that someone chose beats a default one."""
    merged: dict[tuple[str, int], Host] = {}
    for count, host in enumerate(hosts):
        known = merged.get(process_key(host))
        if known is None or (host.given_name and not known.given_name):
            merged[process_key(host)] = host
        # Ranges that overlap can repeat a few hosts without end.
        if len(merged) > MAX_HOSTS or count > 4 * MAX_HOSTS:
            raise InputError(f"There are more than {MAX_HOSTS:,} hosts.", "Capture a part of the cluster.")
    named: dict[str, Host] = {}
    for host in merged.values():
        if (twin := named.setdefault(host.name, host)) is not host:
            raise InputError(
                f"The name {quoted(host.name)} is given to both {twin.address} and {host.address}.",
                "Give each host its own name.",
            )
    return list(merged.values())

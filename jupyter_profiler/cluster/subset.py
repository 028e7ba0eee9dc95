"""A part of the cluster: by role, by pattern, or a sample."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..errors import InputError, NotFoundError, quoted
from ..units import parse_integer
from .host import MAX_HOSTS, Host
from .ranges import expand
from .text import split_words

Words = str | Iterable[str] | None
_MOST_NAMED = 8


@dataclass(frozen=True)
class Subset:
    roles: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    sample: int | None = None

    @classmethod
    def parse(cls, role: Words, match: Words, sample: object) -> Subset:
        size = None if sample is None else parse_integer(sample, "sample", 1, MAX_HOSTS)
        subset = cls(_words(role, "role"), _words(match, "pattern"), size)
        for pattern in subset.patterns:
            next(expand(pattern))  # A bad range is refused now, and not at each beat of a watch.
        return subset

    def of(self, hosts: list[Host]) -> list[Host]:
        """Roles first, then patterns, then the sample. The order is kept."""
        if hosts and self.roles:
            hosts = self._with_role(hosts)
        if hosts and self.patterns:
            hosts = self._matching(hosts)
        if self.sample:
            # Ranking by a hash means that a host that comes or goes changes at most one member.
            drawn = set(sorted(hosts, key=lambda h: hashlib.sha256(h.name.encode()).digest())[: self.sample])
            hosts = [host for host in hosts if host in drawn]
        return hosts

    def _with_role(self, hosts: list[Host]) -> list[Host]:
        if chosen := [host for host in hosts if host.role in self.roles]:
            return chosen
        roles = list(dict.fromkeys(host.role for host in hosts if host.role))
        raise NotFoundError(
            f"No host has the role {quoted(', '.join(self.roles))}.",
            f"The roles are {_some(roles)}."
            if roles
            else f"These hosts have no roles; choose by pattern among {_some([h.name for h in hosts])}.",
        )

    def _matching(self, hosts: list[Host]) -> list[Host]:
        exact = {text for pattern in self.patterns for text in expand(pattern)}
        wild = [text for text in exact if re.search(r"[*?\[]", text)]

        def matches(host: Host) -> bool:
            spellings = {host.name.lower(), host.address, host.machine}
            return bool(spellings & exact) or any(fnmatchcase(s, text) for text in wild for s in spellings)

        if chosen := list(filter(matches, hosts)):
            return chosen
        raise NotFoundError(
            f"No host matches {quoted(', '.join(self.patterns))}.",
            f"A pattern covers a whole name or address, as in 'worker-*'. There are {_some([h.name for h in hosts])}.",
        )


def _words(given: Words, what: str) -> tuple[str, ...]:
    if given is None:
        return ()
    texts = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    if words := tuple(word for text in texts for word in split_words(str(text).lower())):
        return words
    raise InputError(f"The {what} is empty.", "Name one, or leave the argument out.")


def _some(names: list[str]) -> str:
    hidden = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {hidden:,} more" if hidden > 0 else "")

"""Compressed lists, as Slurm and pdsh write them: `gpu[01-04,07]`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product

from ..errors import InputError, quoted
from .host import MAX_HOSTS

# An IPv6 address in brackets always has a colon, so it is never one of these.
RANGE = re.compile(r"\[[0-9, -]*\]")
_SPAN = re.compile(r"([0-9]{1,18})(?: ?- ?([0-9]{1,18}))?")
_MOST_RANGES = 8
_FORM = "Write a range as gpu[01-04,07], with the lower number first."


def expand(text: str) -> Iterator[str]:
    """Each text that `text` stands for, the last range counting fastest."""
    between = RANGE.split(text, _MOST_RANGES + 1)
    if len(between) > _MOST_RANGES + 1:
        raise InputError(f"{quoted(text)} has more than {_MOST_RANGES} ranges.", _FORM)
    count = 1
    ranges = []
    for bracket in RANGE.findall(text):
        spans = [_span(part, text) for part in bracket[1:-1].split(",", MAX_HOSTS + 1)[: MAX_HOSTS + 1]]
        count *= sum(len(numbers) for numbers, _ in spans)
        if count > MAX_HOSTS:
            raise InputError(
                f"{quoted(text)} stands for more than {MAX_HOSTS:,} hosts.", "Capture a part of the cluster."
            )
        ranges.append(spans)
    numerals = ([str(n).zfill(width) for numbers, width in spans for n in numbers] for spans in ranges)
    for chosen in product(*numerals):
        yield between[0] + "".join(map(str.__add__, chosen, between[1:]))


def _span(part: str, text: str) -> tuple[range, int]:
    """The numbers, and the width to which they are padded."""
    match = _SPAN.fullmatch(part.strip())
    if match and (numbers := range(int(match[1]), int(match[2] or match[1]) + 1)):
        return numbers, len(match[1])
    raise InputError(f"In {quoted(text)}, {quoted(part)} is neither a number nor a rising range.", _FORM)

"""Host lists and JSON specs, as people type and save them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, quoted
from .host import DEFAULT_PORT, Host, parse_host
from .ranges import RANGE, expand

MAX_BYTES = 4_000_000
_LIMIT_REMEDY = "Check that it is a host list or a cluster spec."
_JSON_START = re.compile(r"""\{|\[\s*["'\]]""")
_STRING = r'("(?:[^"\\\n]|\\.)*"?)'
_COMMENT = re.compile(_STRING + r"|(?<!:)//.*|#.*|/\*[\s\S]*?(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
_WORD = rf"(?:{RANGE.pattern}|[^\s,;])+"
# A label selector holds commas and spaces, but never a colon or a bracket, as the next host or source would.
_SELECTOR = r"""(?i:k8s)://[^ ,;"']*(?:[ ,]+[^ ,;:\["']+(?![^ ,;"']))*"""
_ENTRY = re.compile(rf"""["']?{_SELECTOR}|{_WORD}""")
_MARKDOWN_FENCE = re.compile(r"^```\w*$", re.M)
_MPI_SLOTS = re.compile(r"(?:max[_-])?slots=\d+", re.I)


def read_cluster_file(path: Path) -> str:
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.", "Check its path.") from error
    except UnicodeError as error:
        raise InputError("The file is not UTF-8 text.", "Save it again as UTF-8.") from error


def split_entries(text: str) -> list[Any]:
    """The hosts in a list, each still as text, or the one spec that JSON holds."""
    if len(text) > MAX_BYTES:
        raise InputError(f"The list of hosts is longer than {MAX_BYTES // 10**6} MB.", _LIMIT_REMEDY)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = _MARKDOWN_FENCE.sub("", text)
    bare = _blank_out(_COMMENT, text)
    if _JSON_START.match(bare.lstrip()):
        parsed = _parse_json(_blank_out(_TRAILING_COMMA, bare))
        return parsed if isinstance(parsed, list) else [parsed]
    entries: list[str] = []
    for line in dict.fromkeys(text.split("\n")):
        words = re.sub(" ?= ?", "=", " ".join(line.partition("#")[0].split()))
        entries += (word.strip("\"'") for word in _ENTRY.findall(words))
    return [entry for entry in dict.fromkeys(entries) if entry and not _MPI_SLOTS.fullmatch(entry)]


def split_words(text: str) -> list[str]:
    """At commas, semicolons and white space, except inside a range."""
    return re.findall(_WORD, text)


def hosts_in_word(word: str, port: int = DEFAULT_PORT) -> Iterator[Host]:
    """One host, or those of a range. In `worker=gpu[1-4]`, the name is the role of them all."""
    name, equals, addresses = word.rpartition("=")
    if not RANGE.search(addresses):
        yield parse_host(word, port)
        return
    for index, address in enumerate(expand(addresses)):
        host = parse_host(name + equals + address, port)
        role = host.given_name
        yield replace(host, given_name=f"{role}-{index}", role=role.lower(), index=index) if role else host


def _blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of each match outside a string, so that errors keep their line and column."""
    return pattern.sub(lambda match: match[1] or re.sub(".", " ", match[0]), text)


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_refuse_repeated_keys)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"The cluster spec is not valid JSON: {error}.",
            "Check its brackets and commas, and use straight double quotes.",
        ) from error


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise InputError(f"The cluster spec has {quoted(key)} twice.", "Join the two entries.")
        mapping[key] = value
    return mapping

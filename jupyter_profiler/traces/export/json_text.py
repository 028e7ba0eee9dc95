"""JSON text, made a column at a time."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Long kernel names, repeated, can pass the 2 GB that a plain string array holds.
TEXT = pa.large_string()
_THOUSANDTHS = pa.array([f".{n:03}".rstrip("0").rstrip(".") for n in range(1000)], TEXT)
_ESCAPES = {"\\": "\\\\", '"': '\\"'}
_CONTROL_ESCAPES = {chr(code): f"\\u{code:04x}" for code in range(32)}


def joined(*parts: str | pa.Array | np.ndarray) -> pa.Array:
    """Row by row. Numbers become their digits."""
    columns = [pa.scalar(part, TEXT) if isinstance(part, str) else pc.cast(part, TEXT) for part in parts]
    return pc.binary_join_element_wise(*columns, pa.scalar("", TEXT))


def strings(texts: pa.Array) -> pa.Array:
    distinct = texts.cast(TEXT).dictionary_encode()
    values = distinct.dictionary
    has_controls = pc.any(pc.match_substring_regex(values, r"[\x00-\x1f]")).as_py()
    for character, escape in (_ESCAPES | _CONTROL_ESCAPES if has_controls else _ESCAPES).items():
        values = pc.replace_substring(values, character, escape)
    return joined('"', values, '"').take(distinct.indices)


def microseconds(nanoseconds: np.ndarray) -> tuple[np.ndarray, pa.Array]:
    """The parts of an exact decimal, for `joined`. None may be negative."""
    whole, rest = np.divmod(nanoseconds, 1000)
    return whole, _THOUSANDTHS.take(rest)


def members(attributes: pa.Table, owner: np.ndarray, owners: int) -> pa.Array:
    """For each owner, its attributes as the inside of an object."""
    key, text = (attributes[name].cast(TEXT).combine_chunks() for name in ("key", "text"))
    integer, real = (attributes[name].combine_chunks() for name in ("integer", "real"))
    reals = pc.if_else(pc.is_finite(real), real.cast(TEXT), joined('"', real, '"'))
    value = pc.coalesce(integer.cast(TEXT), reals, strings(text), pa.scalar("null", TEXT))
    pairs = joined(strings(key), ":", value).take(np.argsort(owner, kind="stable"))
    offsets = np.append(0, np.cumsum(np.bincount(owner, minlength=owners)))
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, pairs), pa.scalar(",", TEXT))


def as_bytes(texts: pa.Array) -> pa.Buffer:
    """All of them, end to end."""
    whole = pa.LargeListArray.from_arrays([0, len(texts)], texts)
    return pc.binary_join(whole, pa.scalar("", TEXT))[0].as_buffer()

"""Turns lists of undecoded JSON values into typed columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain, count
from typing import Generic, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..tables import ATTRIBUTES
from .syntax import decode_leniently

K = TypeVar("K", bound=Hashable)
_NUMBER = r"^-?\d+(\.\d+)?([eE][-+]?\d{1,3})?$"
# A start, a duration and a base time of this size still add up within 64 bits of nanoseconds.
MAX_MICROSECONDS = 3e15
# Below this, a double holds microseconds to the picosecond.
_EXACT_MICROSECONDS = 2**31
_OBJECTS = msgspec.json.Decoder(list[dict[str, msgspec.Raw]])
_STRINGS = msgspec.json.Decoder(list[str])


class Codes(Generic[K]):
    """Numbers distinct values in the order in which they appear."""

    def __init__(self) -> None:
        self._codes: dict[K, int] = defaultdict(count().__next__)

    def __getitem__(self, value: K) -> int:
        return self._codes[value]

    def of(self, values: Iterable[K]) -> np.ndarray:
        return np.fromiter(map(self._codes.__getitem__, values), np.int32)

    @property
    def values(self) -> list[K]:
        return list(self._codes)


def texts_of(values: Iterable[msgspec.Raw]) -> pa.Array:
    # JSON text cannot hold a NUL, so one can end each value.
    joined = b"\0".join([*values, b""])
    ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0)
    offsets = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
    return pa.StringArray.from_buffers(
        len(ends), pa.py_buffer(offsets), pa.py_buffer(joined.replace(b"\0", b""))
    )


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def times_of(values: Iterable[msgspec.Raw]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For microseconds as numbers or strings: nanoseconds, the picoseconds left over, and which are valid."""
    texts = pc.ascii_trim(texts_of(values), '" ')
    rows = np.flatnonzero(matches(texts, _NUMBER))
    micros = texts.take(rows).cast(pa.float64()).to_numpy()
    in_range = np.abs(micros) < MAX_MICROSECONDS
    rows, micros = rows[in_range], micros[in_range]
    whole = np.trunc(micros)
    fraction = micros - whole
    large = np.flatnonzero(np.abs(micros) >= _EXACT_MICROSECONDS)
    large = large[matches(texts.take(rows[large]), r"\.\d+$")]
    if len(large):
        digits = texts.take(rows[large])
        whole[large] = pc.ascii_rtrim(digits, "0123456789").cast(pa.float64()).to_numpy()
        decimals = pc.ascii_ltrim(digits, "-0123456789").cast(pa.float64()).to_numpy()
        fraction[large] = np.copysign(decimals, micros[large])
    nanos, picos = np.zeros(len(texts), np.int64), np.zeros(len(texts), np.int16)
    valid = np.zeros(len(texts), bool)
    nanos[rows], picos[rows] = np.divmod(np.rint(fraction * 1e6).astype(np.int64), 1000)
    nanos[rows] += whole.astype(np.int64) * 1000
    valid[rows] = True
    return nanos, picos, valid


def attributes_of(args: list[msgspec.Raw], first_record: int) -> pa.RecordBatch:
    """A row for each entry of each record's args. Its `event` is the record's position in the file."""
    objects = _objects_of(args)
    sizes = np.fromiter(map(len, objects), np.int32, len(objects))
    owners = np.repeat(np.arange(first_record, first_record + len(objects), dtype=np.int32), sizes)
    keys: Codes[str] = Codes()
    key_codes = keys.of(chain.from_iterable(objects))
    values = texts_of(chain.from_iterable(map(dict.values, objects))).dictionary_encode()
    columns = [column.take(values.indices) for column in _typed(values.dictionary)]
    key = pa.DictionaryArray.from_arrays(key_codes, pa.array(keys.values, pa.string()))
    batch = pa.record_batch([pa.array(owners), key, *columns], schema=ATTRIBUTES)
    if sum(column.null_count for column in columns) == 2 * len(batch):
        return batch
    return batch.filter(pc.not_equal(values.dictionary, "null").take(values.indices))


def _objects_of(args: list[msgspec.Raw]) -> list[dict[str, msgspec.Raw]]:
    try:
        return decode_leniently(_OBJECTS, msgspec.json.encode(args))
    except msgspec.ValidationError:
        # Args that are no object become the one attribute `args`.
        wrapped = pc.replace_substring_regex(texts_of(args), r"(?s)^[^{].*", r'{"args":\0}')
        return decode_leniently(_OBJECTS, _array_of(wrapped))


def _array_of(texts: pa.Array) -> bytes:
    return f"[{','.join(texts.to_pylist())}]".encode()


def numbers_in(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The integers and the reals, with nulls elsewhere. Ids that pass 64 bits are neither."""
    texts = pc.if_else(pc.ends_with(texts, ".0"), pc.utf8_slice_codeunits(texts, 0, -2), texts)
    is_whole = pc.match_substring_regex(texts, r"^-?\d+$")
    digits = pc.ascii_ltrim(texts, "-")
    length = pc.binary_length(digits)
    fits = pc.or_(pc.less(length, 19), pc.and_(pc.equal(length, 19), pc.less_equal(digits, str(2**63 - 1))))
    is_real = pc.and_not(pc.match_substring_regex(texts, _NUMBER), is_whole)
    return (
        pc.if_else(pc.and_(is_whole, fits), texts, None).cast(pa.int64()),
        pc.if_else(is_real, texts, None).cast(pa.float64()),
    )


def _typed(texts: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """The integer, real and text columns. True is 1, and lists and objects stay JSON."""
    integers, reals = numbers_in(texts)
    integers = pc.coalesce(integers, pc.index_in(texts, pa.array(["false", "true"])).cast(pa.int64()))
    is_text = pc.and_(pc.and_(integers.is_null(), reals.is_null()), pc.not_equal(texts, "null"))
    is_string = matches(texts, '^"')
    is_json = is_text.to_numpy(zero_copy_only=False) & ~is_string
    words: Codes[str] = Codes()
    codes = np.full(len(texts), -1, np.int32)
    codes[is_string] = words.of(decode_leniently(_STRINGS, _array_of(texts.filter(is_string))))
    codes[is_json] = words.of(map(_on_one_line, texts.filter(is_json).to_pylist()))
    dictionary = pa.array(words.values, pa.string())
    return integers, reals, pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), dictionary)


def _on_one_line(text: str) -> str:
    return msgspec.json.format(text, indent=0)

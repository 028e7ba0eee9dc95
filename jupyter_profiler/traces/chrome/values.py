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
INTEGER = r"^-?\d{1,18}$"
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
    # JSON text cannot hold a NUL, so one can separate the values.
    joined = b"\0".join(values)  # type: ignore[arg-type]
    if not joined:
        return pa.nulls(0, pa.string())
    separators = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0)
    offsets = np.r_[0, separators, len(joined)].astype(np.int32)
    offsets[1:] -= np.arange(len(offsets) - 1, dtype=np.int32)
    data = joined.replace(b"\0", b"")
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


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
    return batch.filter(pc.invert(pc.match_substring_regex(values.dictionary, "^null$")).take(values.indices))


def _objects_of(args: list[msgspec.Raw]) -> list[dict[str, msgspec.Raw]]:
    try:
        return decode_leniently(_OBJECTS, b"[%b]" % b",".join(args))  # type: ignore[arg-type]
    except msgspec.ValidationError:
        # Args that are no object become the one attribute `args`.
        wrapped = pc.replace_substring_regex(texts_of(args), r"(?s)^[^{].*", r'{"args":\0}')
        return decode_leniently(_OBJECTS, _array_of(wrapped))


def _array_of(texts: pa.Array) -> bytes:
    return f"[{','.join(texts.to_pylist())}]".encode()


def _typed(texts: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """The integer, real and text columns. True is 1, and lists and objects stay JSON."""
    is_number = matches(texts, r"^[-\d]")
    is_integer = matches(texts, INTEGER)
    is_long = np.flatnonzero(matches(texts, r"^-?\d{19,}$"))
    # Ids and addresses that pass 64 bits keep their digits as text.
    fits = np.array(
        [len(t) < 21 and -(2**63) <= int(t) < 2**63 for t in texts.take(is_long).to_pylist()], bool
    )
    is_integer[is_long[fits]] = True
    is_real = is_number & ~is_integer
    is_real[is_long] = False
    is_flag = matches(texts, "^[tf]")

    integers, reals = np.zeros(len(texts), np.int64), np.zeros(len(texts))
    integers[is_integer] = texts.filter(is_integer).cast(pa.int64()).to_numpy()
    integers[is_flag] = matches(texts.filter(is_flag), "^t")
    reals[is_real] = texts.filter(is_real).cast(pa.float64()).to_numpy()

    words: Codes[str] = Codes()
    codes = np.full(len(texts), -1, np.int32)
    is_string, is_nested = matches(texts, '^"'), matches(texts, r"^[\[{]")
    is_nested[is_long[~fits]] = True
    codes[is_string] = words.of(decode_leniently(_STRINGS, _array_of(texts.filter(is_string))))
    codes[is_nested] = words.of(map(_on_one_line, texts.filter(is_nested).to_pylist()))
    return (
        pa.array(integers, mask=~(is_integer | is_flag)),
        pa.array(reals, mask=~is_real),
        pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(words.values, pa.string())),
    )


def _on_one_line(text: str) -> str:
    return msgspec.json.format(text, indent=0)

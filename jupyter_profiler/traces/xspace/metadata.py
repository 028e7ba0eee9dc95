"""A plane's tables of names, and its stats as attributes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

UNNAMED = "(unnamed)"


class Names:
    """A map from ids to rows. An id that the plane does not define gets the last row, `UNNAMED`."""

    def __init__(self, entries: pa.StructArray) -> None:
        entries = _detached(entries)
        self.values = entries.field("value")
        self.names = pa.concat_arrays([self.values.field("name").fill_null(""), pa.array([UNNAMED])])
        self._ids = entries.field("key").to_numpy()
        self._table: np.ndarray | None = None
        # Profilers count ids from one, which allows a lookup several times faster than hashing.
        if len(self._ids) and self._ids.min() >= 0 and self._ids.max() < 4 * len(self._ids) + 1024:
            self._table = np.full(self._ids.max() + 3, len(self._ids), np.int32)
            self._table[self._ids + 1] = np.arange(len(self._ids))

    def rows(self, ids: np.ndarray) -> np.ndarray:
        if self._table is not None:
            return self._table.take(ids + 1, mode="clip")
        return pc.index_in(ids, pa.array(self._ids)).fill_null(len(self._ids)).to_numpy()

    def lookup(self, ids: pa.Array) -> pa.DictionaryArray:
        encoded = ids.dictionary_encode()
        names = self.names.take(self.rows(encoded.dictionary.to_numpy()))
        return pa.DictionaryArray.from_arrays(encoded.indices, names, safe=False)


def attributes_of(owners: np.ndarray, stats: pa.StructArray, names: Names, schema: pa.Schema) -> pa.Table:
    columns = [
        pa.array(owners, pa.int32()),
        names.lookup(stats.field("metadata_id")),
        _detached(pc.coalesce(stats.field("int64_value"), stats.field("uint64_value"))),
        _detached(stats.field("double_value")),
        _texts(stats, names),
    ]
    return pa.table(columns, schema=schema)


def as_dict(attributes: pa.Table) -> dict[str, Any]:
    return {
        row["key"]: next(
            (row[column] for column in ("integer", "real") if row[column] is not None), row["text"]
        )
        for row in attributes.to_pylist()
    }


def _detached(column: pa.Array) -> pa.Array:
    """A copy, since a decoded column keeps all the columns decoded with it in memory."""
    return pa.concat_arrays([column])


def _texts(stats: pa.StructArray, names: Names) -> pa.DictionaryArray:
    """Strings, references to shared strings, and the size of binary values, as one column."""
    strings, blobs = stats.field("str_value"), stats.field("bytes_value")
    if blobs.null_count < len(blobs):
        sizes = pc.binary_length(blobs).cast(pa.string())
        strings = pc.coalesce(strings, pc.binary_join_element_wise(sizes, "bytes", " "))
    own, shared = strings.dictionary_encode(), names.lookup(stats.field("ref_value"))
    indices = pc.coalesce(own.indices, pc.add(shared.indices, pa.scalar(len(own.dictionary), pa.int32())))
    dictionary = pa.concat_arrays([own.dictionary, shared.dictionary])
    return pa.DictionaryArray.from_arrays(indices, dictionary, safe=False)

"""A result that is a table."""

from __future__ import annotations

import csv
import html
import io
import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, overload

import pyarrow as pa

from ..errors import missing_extra

_SHOWN_ROWS = 30
_WIDEST_CELL = 70
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Rows(Sequence[dict[str, Any]]):
    """A sequence of dicts, which converts to text, JSON, CSV, Arrow or a DataFrame."""

    def __init__(self, table: pa.Table, notes: Sequence[str] = ()) -> None:
        self._table = table
        self.notes = list(notes)

    def __len__(self) -> int:
        return self._table.num_rows

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> Rows: ...
    def __getitem__(self, index: int | slice) -> dict[str, Any] | Rows:
        if isinstance(index, slice):
            return Rows(self._table[index], self.notes)
        return self._table.slice(range(len(self))[index], 1).to_pylist()[0]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self._table.to_batches(max_chunksize=4096):
            yield from batch.to_pylist()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows | list) and list(self) == list(other)

    def to_arrow(self) -> pa.Table:
        return self._table

    def to_pandas(self) -> Any:
        try:
            return self._table.to_pandas()
        except ImportError as error:
            raise missing_extra("pandas", "A DataFrame") from error

    def to_json(self) -> list[dict[str, Any]]:
        """Plain values that `json.dumps` takes."""
        return [{key: _json_value(value) for key, value in row.items()} for row in self]

    def to_csv(self) -> str:
        """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        output = io.StringIO()
        writer = csv.writer(output)
        writer.writerow(map(_spreadsheet_cell, self._table.column_names))
        writer.writerows(map(_spreadsheet_cell, row.values()) for row in self)
        return output.getvalue()

    def to_text(self) -> str:
        lines = [self._table.column_names, *([_cell(value) for value in row.values()] for row in self)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pads = [str.rjust if _is_number(field.type) else str.ljust for field in self._table.schema]
        return "\n".join(
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths, strict=True)).rstrip()
            for line in lines
        )

    def __repr__(self) -> str:
        return "\n".join([self[:_SHOWN_ROWS].to_text(), *self._footnotes()])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Any) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(_cell(cell))}</{tag}>' for cell in cells)}</tr>"

        head = line("th", self._table.column_names)
        body = "".join(line("td", row.values()) for row in self[:_SHOWN_ROWS])
        footnotes = "".join(f"<p>{html.escape(note)}</p>" for note in self._footnotes())
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{footnotes}"

    def _footnotes(self) -> list[str]:
        hidden = len(self) - _SHOWN_ROWS
        return [f"and {hidden:,} more rows"] * (hidden > 0) + self.notes


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    text = (
        text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL // 2]}…{text[1 - _WIDEST_CELL // 2 :]}"
    )
    return text if text.isprintable() else "".join(c if c.isprintable() else "\ufffd" for c in text)


def _json_value(value: object) -> object:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)


def _spreadsheet_cell(value: object) -> object:
    is_formula = isinstance(value, str) and (
        value[:1] in _FORMULA_STARTS or value.lstrip()[:1] in _FORMULA_STARTS
    )
    return f"'{value}" if is_formula else value

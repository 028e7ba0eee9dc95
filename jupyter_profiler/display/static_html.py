"""A view as plain HTML, for nbconvert and wherever else our script does not run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from ..analysis.breakdown import PARTS
from ..analysis.wording import counted, short, time_text
from .views import Json

_MOST_ROWS = 10
_SMALLEST_SHARE = 0.005
# As in labextension/style/colors.css, which is not there when this is shown.
_COLORS = {
    "input": "#e69f00",
    "compute": "#0072b2",
    "communication": "#009e73",
    "waiting": "#c3c9d1",
    "compile": "#cc79a7",
    "copy": "#f0e442",
    "dispatch": "#56b4e9",
    "host": "#d55e00",
}


def static_report(view: Json) -> str:
    ops = view["ops"]
    top_ops = zip(*(ops[key][:_MOST_ROWS] for key in ("name", "count", "self_ms", "total_ms")), strict=True)
    return _article(
        view["title"],
        view["verdict"],
        _findings(view["findings"], first_is_told=True),
        _bars([(host["name"], host["parts_ms"]) for host in view["hosts"][:_MOST_ROWS]]),
        _more(view["host_count"] - min(_MOST_ROWS, len(view["hosts"])), "more host"),
        _table(
            ("Op", "Calls", "Self", "Total"),
            [(short(name), f"{calls:,}", _time(own), _time(total)) for name, calls, own, total in top_ops],
        ),
        _notes(view["notes"]),
    )


def static_comparison(view: Json) -> str:
    def changes(heading: str, rows: list[Json]) -> str:
        cells = [
            (short(row["name"]), _time(row["base_ms"]), _time(row["new_ms"]), _change(row["change_ms"]))
            for row in rows[:_MOST_ROWS]
        ]
        return _table((heading, "Base", "New", "Change"), cells)

    return _article(
        f"{view['base']['title']} → {view['new']['title']}",
        view["message"],
        _bars([("Base", view["base"]["parts_ms"]), ("New", view["new"]["parts_ms"])]),
        changes("Part of the step", view["causes"]),
        *(
            f"<p><b>{heading}</b></p>{_findings(view[key], first_is_told=False)}"
            for heading, key in (("Fixed", "findings_fixed"), ("New findings", "findings_new"))
            if view[key]
        ),
        changes("Op", view["ops"]),
        _notes(view["notes"]),
    )


def _article(title: str, verdict: str, *blocks: str) -> str:
    # The classes keep MathJax from reading an op's name between dollar signs as TeX.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em;overflow-wrap:anywhere">'
        f"<p><small>{escape(title)}</small></p><p><b>{escape(verdict)}</b></p>{''.join(blocks)}</div>"
    )


def _findings(findings: list[Json], first_is_told: bool) -> str:
    items = [
        f"<li><b>{escape(finding['kind'].replace('_', ' ').capitalize())} ({finding['share']:.0%}).</b> "
        f"{'' if first_is_told and not rank else escape(finding['message'])}"
        f"<br>Fix: {escape(finding['advice'])}</li>"
        for rank, finding in enumerate(findings)
    ]
    return f"<ol>{''.join(items)}</ol>" if items else ""


def _bars(rows: Sequence[tuple[str, dict[str, float]]]) -> str:
    longest = max(sum(parts.values()) for _, parts in rows)
    if not longest:
        return ""
    shown = [part for part in PARTS if any(parts[part] >= _SMALLEST_SHARE * longest for _, parts in rows)]
    legend = " ".join(f"{_block(part, '0.8em')} {PARTS[part]}&emsp;" for part in shown)
    lines = "".join(
        f'<tr><td style="text-align:left">{escape(short(name))}</td>'
        '<td style="width:28em;text-align:left;white-space:nowrap">'
        f"{''.join(_block(part, f'{parts[part] / longest:.1%}') for part in shown)}</td>"
        f"<td>{_time(sum(parts.values()))}</td></tr>"
        for name, parts in rows
    )
    return f"<p><small>{legend}</small></p>{_framed(lines)}"


def _block(part: str, width: str) -> str:
    style = f"display:inline-block;height:0.8em;width:{width};background-color:{_COLORS[part]}"
    return f'<span title="{PARTS[part]}" style="{style}"></span>'


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        first, *rest = map(escape, cells)
        others = "".join(f"<{tag}>{cell}</{tag}>" for cell in rest)
        return f'<tr><{tag} style="text-align:left">{first}</{tag}>{others}</tr>'

    body = "".join(line("td", row) for row in rows)
    return _framed(f"<thead>{line('th', headings)}</thead><tbody>{body}</tbody>") if rows else ""


def _framed(rows: str) -> str:
    return f'<table style="margin-left:0">{rows}</table>'


def _notes(notes: list[str]) -> str:
    shown = "".join(f"<p><small>Note: {escape(note)}</small></p>" for note in notes[:_MOST_ROWS])
    return shown + _more(len(notes) - _MOST_ROWS, "more note")


def _more(count: int, noun: str) -> str:
    return f"<p><small>And {counted(count, noun)}.</small></p>" if count > 0 else ""


def _time(ms: float) -> str:
    return time_text(ms * 1e6)


def _change(ms: float) -> str:
    return "+" * (ms > 0) + _time(ms)

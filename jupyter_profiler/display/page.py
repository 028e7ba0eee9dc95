"""The report as one HTML file that needs no server and no network."""

from __future__ import annotations

import base64
import hashlib
import os
from html import escape
from pathlib import Path

from ..analysis.profile import Profile
from ..analysis.timeline import Timeline
from ..errors import InputError, quoted
from ..traces.export.target import replacing
from .bounds import packed
from .static_html import static_report
from .views import report_view

_STATIC = Path(__file__).parent.parent / "static"
# Before compression, after which the file is small enough to mail.
_TIMELINE_BYTES = 20_000_000


def report_html(profile: Profile) -> str:
    view = report_view(profile)
    data = packed({"report": view, "timeline": Timeline(profile).snapshot(_TIMELINE_BYTES)})
    script, style = ((_STATIC / name).read_text("utf-8") for name in ("page.js", "page.css"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:"
    page = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(view["title"])} · Profile</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<noscript>{static_report(view)}</noscript>
<main></main>
<script id="data" type="text/plain">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""
    # A file name that is not UTF-8 leaves lone surrogates in a host's name.
    return page.encode(errors="replace").decode()


def write_report_html(profile: Profile, file: str) -> Path:
    # This also keeps `--html run/*.xplane.pb`, with the name forgotten, from overwriting a trace.
    if "://" in file or not file.lower().endswith((".html", ".htm")):
        raise InputError(
            f"{quoted(file)} is not a local HTML file.", "Give --html a name such as report.html."
        )
    target = Path(os.path.abspath(os.path.expanduser(file)))
    with replacing(target) as draft:
        draft.write_bytes(report_html(profile).encode())
    return target

from __future__ import annotations

import click

from ..units import format_bytes
from .arguments import json_option
from .results import opened, paths_argument
from .screen import Screen, pass_screen


@click.command()
@paths_argument
@click.option("-o", "--output", required=True, metavar="FILE", help="Ends in .json, .json.gz or .parquet.")
@json_option
@pass_screen
def export(screen: Screen, paths: tuple[str, ...], output: str, as_json: bool) -> None:
    """Merge all hosts into one file, for Perfetto or as Parquet.

    PATH is a trace file, a run folder, or a log dir, which stands for its newest run.
    The hosts' times are put on one clock.
    """
    with opened(screen, paths) as profile:
        file = profile.export(output)
        notes = profile.notes
    size = file.stat().st_size
    if as_json:
        screen.show_json({"path": str(file), "bytes": size})
    else:
        screen.say(f"Wrote {file} ({format_bytes(size)}).")
    for note in notes:
        screen.note(note)

"""python -m benchmarks.zoo record [NAME...] [--into DIR], or score [DIR]"""

from pathlib import Path

import click

from . import recorder, scoring


@click.group()
def main() -> None:
    """Small real programs, healthy or with one planted fault."""


@main.command()
@click.argument("names", nargs=-1)
@click.option("--into", type=click.Path(file_okay=False, path_type=Path), default=scoring.RECORDINGS)
def record(names: tuple[str, ...], into: Path) -> None:
    """Run and trace the named programs or frameworks (tf, keras, jax, torch), or all of them."""
    if unknown := [name for name in names if name.split("_")[0] not in recorder.FRAMEWORKS]:
        raise click.UsageError(f"{unknown[0]} does not start with one of {', '.join(recorder.FRAMEWORKS)}.")
    if not recorder.record(names or recorder.FRAMEWORKS, into):
        raise click.ClickException("Some programs were not recorded.")


@main.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path), default=scoring.RECORDINGS)
def score(folder: Path) -> None:
    """Print how the report does on each recording."""
    scoring.score(folder)


main()

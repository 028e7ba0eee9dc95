"""The demo notebook, as shipped in the package."""

import shutil
from pathlib import Path

NOTEBOOK = Path(__file__).with_name("demo.ipynb")


def copy_notebook(folder: Path) -> Path:
    """Put the notebook in `folder`, unless a copy, which may hold the user's edits, is there already."""
    folder.mkdir(parents=True, exist_ok=True)
    copy = folder / NOTEBOOK.name
    if not copy.exists():
        shutil.copyfile(NOTEBOOK, copy)
    return copy

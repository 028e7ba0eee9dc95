"""The agent of a notebook's kernel. The server calls `stand_by` by name, perhaps from another release."""

from __future__ import annotations

import os

from .server import serve_unlisted


def stand_by() -> None:
    """Lets the Jupyter server trace this kernel, without making it a host of every capture."""
    from ipykernel.connect import get_connection_file

    serve_unlisted().annotate(kernel=os.path.basename(get_connection_file()))

"""A command's output in a cell."""

from __future__ import annotations

from ..commands.screen import Screen


class NotebookScreen(Screen):
    def prepare_for_analysis(self) -> None:
        """The kernel is the user's, so its imports are left alone."""

    def is_live(self) -> bool:
        # Redrawing takes a widget, which a saved notebook would reopen as "model not found".
        return False

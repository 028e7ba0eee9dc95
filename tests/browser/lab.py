"""JupyterLab in a browser page, as a user drives it."""

from playwright.sync_api import expect


class Lab:
    def __init__(self, page, server):
        self.page = page
        self.server = server
        self.problems = []
        self.sidebar = page.get_by_role("region", name="Profiler", exact=True)
        self.toast = page.locator(".jp-toast-message").filter(has_not_text="Jupyter news")

    def open(self):
        self.page.goto(f"{self.server.url}lab?reset&token={self.server.token}")
        self._wait_until_ready()

    def reload(self):
        self.page.reload()
        self._wait_until_ready()

    def wait_until_saved(self, text):
        """Lab saves its workspace a moment after each change."""
        while text not in self.server.request("lab/api/workspaces/default").body.decode():
            self.page.wait_for_timeout(100)

    def _wait_until_ready(self):
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("jupyterapp.restored.then(() => null)")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def execute(self, command, **args):
        self.page.evaluate(
            "([command, args]) => jupyterapp.commands.execute(command, args).then(() => null)",
            [command, args],
        )

    def show_sidebar(self):
        self.execute("jupyter-profiler:show")
        return self.sidebar

    def run_from_palette(self, label):
        self.page.keyboard.press("Control+Shift+C")
        self.page.locator(".lm-CommandPalette-input").fill(label)
        expect(self.page.locator(".lm-CommandPalette-item.lm-mod-active")).to_contain_text(label)
        self.page.keyboard.press("Enter")

    def new_notebook(self):
        self.execute("notebook:create-new", kernelName="python3")
        self.page.wait_for_function(
            "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )

    def run_cell(self, source):
        """Start `source` in the notebook's last cell, and return that cell without waiting for it."""
        cells = self.page.locator(".jp-NotebookPanel:visible .jp-CodeCell")
        count = cells.count()
        cell = cells.nth(count - 1)
        cell.locator(".cm-content").fill(source)
        self.page.keyboard.press("Shift+Enter")
        expect(cells).to_have_count(count + 1)
        return cell

    def expect_refusal(self, status):
        """Forgive the line that Chromium logs for a response which the test provoked."""
        self.problems.remove(next(text for text in self.problems if f"status of {status}" in text))

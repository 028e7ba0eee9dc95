import contextlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.lab import Lab
from tests.support.servers import jupyter_server

expect.set_options(timeout=30_000)


# Not for the session: Playwright keeps an event loop running, which would break asyncio.run in other tests.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def lab_server(tmp_path_factory):
    """Call it with further arguments to start a server that lasts for the module."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **settings: stack.enter_context(
            jupyter_server(
                tmp_path_factory.mktemp("lab") / "root",
                "--LabApp.expose_app_in_browser=True",
                *arguments,
                **settings,
            )
        )


@pytest.fixture
def open_lab(browser):
    """Call it with a server. A console error, or a request to anywhere else, fails the test."""
    context = browser.new_context(viewport={"width": 1400, "height": 1000})
    labs = []

    def open_lab(server):
        lab = Lab(context.new_page(), server)
        labs.append(lab)

        def block(route):
            lab.problems.append(f"outside request: {route.request.url}")
            route.abort()

        lab.page.route(lambda url: not url.startswith(server.url), block)
        lab.page.on("pageerror", lambda error: lab.problems.append(str(error)))
        lab.page.on("console", lambda line: line.type == "error" and lab.problems.append(line.text))
        lab.open()
        return lab

    yield open_lab
    problems = [problem for lab in labs for problem in lab.problems]
    context.close()
    assert problems == []

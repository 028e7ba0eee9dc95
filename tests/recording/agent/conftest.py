import contextlib

import pytest

from tests.support.agents import Served


@pytest.fixture
def served():
    """Call it to start a process with an agent."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **settings: stack.enter_context(Served(*arguments, **settings))

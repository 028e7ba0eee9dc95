"""The manual's examples run. A block fenced as `py` needs what a test cannot have, such as a cluster."""

import re
import shlex
import shutil

import click
import pytest

from jupyter_profiler.cli import command_line
from tests.support.kernels import ipython_kernel
from tests.support.processes import ROOT, run_cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = sorted(
    {line for page in PAGES for line in re.findall(r"^ *jupyter-profiler (\w+ ?.*)$", page.read_text(), re.M)}
)


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "tests/data/format_1", tmp_path / "logs")
    return tmp_path


def test_python_examples(folder, jax_worker, monkeypatch):
    monkeypatch.setenv("JUPYTER_PROFILER_HOSTS", jax_worker.address)
    examples = [
        (page.name, code)
        for page in PAGES
        for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    ]
    assert len(examples) >= 8
    with ipython_kernel(folder) as kernel:
        for page, code in examples:
            output = kernel.run(code)
            assert output.ok, (page, code, output.text, output.errors)


@pytest.mark.parametrize("line", COMMANDS)
def test_command_examples(line, folder):
    """Those that read `logs` are run; the rest name hosts or scripts, and are only parsed."""
    name, *arguments = shlex.split(line.rstrip("\\"), comments=True)
    command = command_line.get_command(click.Context(command_line), name)
    assert command.make_parser(click.Context(command, **command.context_settings)).parse_args(list(arguments))
    if "logs" in arguments and "--scheduler" not in arguments:
        done = run_cli(name, *arguments, cwd=folder)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]

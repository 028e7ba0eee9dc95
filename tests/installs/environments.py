"""Clean virtual environments, made with no Node on the PATH."""

import json
import os
import shutil
import subprocess
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from tests.support.processes import ROOT

OLDEST_PYTHON = "3.10"
# Taken at import: each test has a cache folder of its own, in which uv would download everything again.
_INSTALLING = {
    **{name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")},
    "UV_SYSTEM_CERTS": "true",
    "UV_PYTHON_DOWNLOADS": "never",
}


def run(*command, **settings):
    """The standard output of a command that must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def oldest_python():
    found = subprocess.run(
        [find_uv_bin(), "python", "find", "--no-project", OLDEST_PYTHON],
        env={**_INSTALLING, "PYENV_VERSION": OLDEST_PYTHON},
        capture_output=True,
        text=True,
    )
    if found.returncode:
        warnings.warn(f"No Python {OLDEST_PYTHON} was found: using {sys.version}", stacklevel=2)
    return found.stdout.strip() or sys.executable


@dataclass
class Environment:
    folder: Path

    @property
    def python(self):
        return str(self.folder / "bin" / "python")

    def versions(self):
        listed = run(find_uv_bin(), "pip", "list", "-p", self.python, "--format=json", cwd=self.folder)
        return {package["name"]: package["version"] for package in json.loads(listed)}

    def cli(self, *arguments):
        return run(self.folder / "bin" / "jupyter-profiler", *arguments, cwd=self.folder)

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json"))


class Installer:
    """Works on a clone of the last commit, so that no file that git lacks can help."""

    def __init__(self, folder):
        self.folder = folder
        self.clone = folder / "clone"
        self.pyproject = self.clone / "pyproject.toml"
        run("git", "clone", "--quiet", ROOT, self.clone)
        self._tools = folder / "tools"
        self._tools.mkdir()
        for tool in ("git", "sh", "uname"):
            (self._tools / tool).symlink_to(shutil.which(tool))

    def run(self, *command):
        return run(*command, env={**_INSTALLING, "PATH": str(self._tools)}, cwd=self.folder)

    def uv(self, *arguments):
        return self.run(find_uv_bin(), *arguments)

    def build(self, requirements):
        """A folder with the sdist, and the wheel that was made from it."""
        pins, dist = self.folder / "build-pins.txt", self.folder / "dist"
        pins.write_text("\n".join(requirements))
        self.uv("build", "-p", sys.executable, "--build-constraints", pins, "--out-dir", dist, self.clone)
        return dist

    def create(self, name, python, *requirements):
        environment = Environment(self.folder / name)
        self.uv("venv", "-p", python, environment.folder)
        self.add(environment, *requirements)
        return environment

    def add(self, environment, *requirements):
        self.uv("pip", "install", "-p", environment.python, *requirements)

"""What is shipped, and what it declares."""

import ast
import json
import sys
import tarfile
import zipfile
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.installs.environments import run

# Imported only in a process that has imported them already.
FRAMEWORKS = {"jax", "jaxlib", "torch"}

IMPORT_EVERY_MODULE = """
import importlib, json, pathlib, jupyter_profiler as jp
root, failed = pathlib.Path(jp.__file__).parent, {}
for file in root.rglob("*.py"):
    name = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    if file.stem not in ("__main__", "sitecustomize"):
        try:
            importlib.import_module(f"jupyter_profiler.{name}")
        except jp.ProfilerError as error:
            assert "pip install" in str(error), error
        except ImportError as error:
            failed[name] = error.name
print(json.dumps(failed))
"""


def imported_by(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_the_sdist_has_sources_and_bundles_and_no_bulk(sdist):
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"jupyter_profiler/static/page.js", "labextension/build.mjs", "LICENSE"} <= names
    assert [name for name in names if {"tests", "benchmarks", "node_modules"} & set(name.split("/"))] == []
    assert sdist.stat().st_size < 2_000_000


def test_every_import_is_declared(wheel, pyproject):
    project, providers = pyproject["project"], packages_distributions()
    extras = [
        each for name, extra in project["optional-dependencies"].items() if name != "dev" for each in extra
    ]
    declared = {canonicalize_name(Requirement(each).name) for each in project["dependencies"] + extras}
    with zipfile.ZipFile(wheel) as archive:
        sources = [archive.read(name) for name in archive.namelist() if name.endswith(".py")]
    imported = {module for source in sources for module in imported_by(source)}
    outside = imported - sys.stdlib_module_names - FRAMEWORKS - {"jupyter_profiler"}
    assert "grpc" in outside
    assert {each for each in outside if declared.isdisjoint(map(canonicalize_name, providers[each]))} == set()


def test_with_no_extra_only_a_frameworks_own_modules_fail_to_import(newest):
    assert json.loads(run(newest.python, "-c", IMPORT_EVERY_MODULE, cwd=newest.folder)) == {
        "demo.train": "tensorflow",
        "recording.backends.jax": "jax",
        "recording.backends.pytorch": "torch",
        "recording.backends.tensorflow": "tensorflow",
    }


def test_the_oldest_environment_has_exactly_the_lower_bounds(oldest, pyproject):
    installed = oldest.versions()
    bounds = dict(each.split(">=") for each in pyproject["project"]["dependencies"])
    assert {name: Version(installed[name]) for name in bounds} == {
        name: Version(bound) for name, bound in bounds.items()
    }


def test_no_extra_has_a_bound_that_is_not_tested(pyproject):
    extras = pyproject["project"]["optional-dependencies"].values()
    assert [each for extra in extras for each in extra if ">" in each] == []


def test_the_extension_asks_for_the_oldest_jupyterlab(installer, oldest):
    wanted = json.loads((installer.clone / "labextension" / "package.json").read_text())["dependencies"]
    core = next(oldest.folder.glob("lib/*/site-packages/jupyterlab/staging/package.json"))
    shipped = json.loads(core.read_text())["resolutions"]
    names = [name for name in wanted if name.startswith("@jupyterlab/")]
    assert [wanted[name] for name in names] == [shipped[name].replace("~", "^") for name in names]


def test_tensorflow_keeps_its_own_protobuf(beside_tensorflow):
    installed = beside_tensorflow.versions()
    assert installed["tensorflow"].startswith("2.15.")
    assert installed["protobuf"].startswith("4.")

"""What users' programs and stored runs rely on. Add to `promises.json`; never take from it."""

import inspect
import json
import re
import shutil
from pathlib import Path
from pkgutil import resolve_name

import click
import pytest

import jupyter_profiler as jp
from jupyter_profiler.cli import command_line
from jupyter_profiler.server.app import API_ROUTES
from tests.support.processes import run_cli

DATA = Path(__file__).parent / "data"
PROMISES = json.loads((DATA / "promises.json").read_text())


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if isinstance(value, dict):
        return {
            path
            for key, item in value.items()
            for path in (prefix + key, *key_paths(item, f"{prefix}{key}."))
        }
    return set()


@pytest.fixture
def logdir(tmp_path):
    return shutil.copytree(DATA / "format_1", tmp_path / "logs")


def test_every_exported_name_is_promised():
    assert {f"jupyter_profiler:{name}" for name in jp.__all__} <= PROMISES["python"].keys()


@pytest.mark.parametrize(("name", "signature"), PROMISES["python"].items())
def test_python_names_and_arguments(name, signature):
    """A signature lists the positional arguments in order, then `*` and the keywords."""
    target = resolve_name(name)
    assert target is not None
    if signature is not None:
        positional, _, keywords = (part.split() for part in signature.partition("*"))
        parameters = [
            found for found in inspect.signature(target).parameters.values() if found.name != "self"
        ]
        assert [found.name for found in parameters[: len(positional)]] == positional
        assert set(keywords) <= {found.name for found in parameters}
        added = [found for found in parameters if found.name not in positional]
        assert all(found.default is not found.empty or found.kind.name.startswith("VAR") for found in added)


@pytest.mark.parametrize(("name", "flags"), PROMISES["commands"].items())
def test_commands_and_flags(name, flags):
    command = command_line.get_command(click.Context(command_line), name)
    assert set(flags.split()) <= {flag for parameter in command.params for flag in parameter.opts}


def test_settings():
    assert set(PROMISES["settings"].split()) <= set(jp.Profiler.class_trait_names(config=True))


@pytest.mark.parametrize(("path", "verbs"), PROMISES["routes"].items())
def test_routes(path, verbs):
    handler = next(handler for pattern, handler in API_ROUTES if re.fullmatch(pattern, path))
    assert set(verbs.split()) <= vars(handler).keys()


@pytest.mark.parametrize(("command", "keys"), PROMISES["json"].items())
def test_json_keys(command, keys, logdir, mock_host, request):
    places = {"LOGS": logdir, "HOST": mock_host().address}
    if "GPU" in command:
        places["GPU"] = request.getfixturevalue("shared_traces") / "public/jax_mi300_conv"
    done = run_cli(*(places.get(word, word) for word in command.split()), "--json", cwd=logdir.parent)
    assert set(keys.split()) <= key_paths(json.loads(done.stdout)), done.stderr


def test_a_stored_run_of_format_1_opens_whole(logdir):
    stored = json.loads(next(logdir.rglob("capture.json")).read_text())
    (listed,) = json.loads(run_cli("list", logdir, "--json").stdout)
    assert {key: listed[key] for key in stored if key != "hosts"} | {"hosts": stored["hosts"]} == stored
    for host, kept in zip(listed["hosts"], stored["hosts"], strict=True):
        assert kept.items() <= host.items()
    report = jp.load(logdir).report()
    assert [host["name"] for host in report.hosts] == ["worker-0", "worker-1", "worker-2"]
    assert (report.findings[0].kind, report.findings[0].host) == ("straggler", "worker-1")
    assert "evaluator-0 (unreachable)" in report.notes[0]

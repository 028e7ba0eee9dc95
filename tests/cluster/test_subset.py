import asyncio
import json

import pytest

import jupyter_profiler as jp
from jupyter_profiler.cluster.discovery import parse_hosts
from jupyter_profiler.cluster.subset import Subset
from jupyter_profiler.config import Profiler
from jupyter_profiler.errors import InputError
from tests.support.processes import run_cli

CLUSTER = "chief=head[1] worker=gpu[01-12] ps=10.0.0.[1-2]:7"


def chosen(hosts=CLUSTER, role=None, match=None, sample=None):
    return [host.name for host in Subset.parse(role, match, sample).of(parse_hosts(hosts, Profiler()))]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"role": "PS, chief"}, ["chief-0", "ps-0", "ps-1"]),
        ({"match": "worker-1"}, ["worker-1"]),
        ({"match": ["worker-1?", "*:7"]}, ["worker-10", "worker-11", "ps-0", "ps-1"]),
        ({"match": "GPU[01,11-12]"}, ["worker-0", "worker-10", "worker-11"]),
        ({"role": "ps", "match": "*-0", "sample": 5}, ["ps-0"]),
    ],
)
def test_choosing(arguments, expected):
    assert chosen(**arguments) == expected


def test_a_sample_lasts_and_outlives_the_loss_of_other_hosts():
    hosts = [f"gpu{n}" for n in range(100)]
    sample = chosen(hosts, sample=10)
    assert len(sample) == 10 and sample != chosen(hosts)[:10]
    assert chosen(hosts[::-1], sample=10) == sample[::-1]
    fewer = [host for n, host in enumerate(hosts) if n % 2 or f"{host}_6009" in sample]
    assert chosen(fewer, sample=10) == sample


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"role": "wroker"}, "The roles are chief, worker, ps"),
        ({"hosts": "a b", "role": "worker"}, "no roles.*a_6009, b_6009"),
        ({"match": "tpu*"}, "There are chief-0, worker-0.*and 7 more"),
        ({"match": "gpu[3-1]"}, "rising range"),
        ({"role": " "}, "role is empty"),
        ({"sample": 0}, "sample 0 is not allowed"),
    ],
)
def test_refusals_name_what_exists(arguments, message):
    with pytest.raises(InputError, match=message):
        chosen(**arguments)


def test_the_command_line_and_python_capture_the_same_part(mock_host, tmp_path):
    parameters, workers = mock_host(), [mock_host() for _ in range(4)]
    spec = {"ps": [parameters.address], "worker": [worker.address for worker in workers]}
    options = (
        "--hosts",
        json.dumps(spec),
        "--role",
        "worker",
        "--match",
        "*-[1-3]",
        "--sample",
        "2",
        "--json",
    )
    listed = [row["name"] for row in json.loads(run_cli("hosts", *options).stdout)]
    part = {"role": "worker", "match": "*-[1-3]", "sample": 2}
    for capture in (
        jp.capture(spec, "50ms", tmp_path, **part),
        asyncio.run(jp.capture_async(spec, "50ms", tmp_path, **part)),
    ):
        assert [host.name for host in capture.hosts] == listed
    assert len(listed) == 2 and not parameters.requests and not workers[0].requests

import contextlib
import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import jupyter_profiler as jp
from jupyter_profiler.errors import InputError, ProfilerError, SetupError
from jupyter_profiler.store.logdir import LogDir
from jupyter_profiler.traces.executors import Scheduler
from tests.support.processes import free_port, run_cli, wait_until
from tests.support.runs import ZOO, copy_run
from tests.support.s3 import s3_settings
from tests.support.servers import jupyter_server

CASE = "tf_straggler_slow_input"
# Workers cannot import a test module.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


def local_cluster(workers, **settings):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **settings,
    )


@pytest.fixture(scope="module")
def client(s3_endpoint, tmp_path_factory):
    """Its workers have their own cache, as they would on other machines."""
    environment = {**s3_settings(s3_endpoint), "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("workers"))}
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        client.register_plugin(Environment(environment))
        yield client


class Environment(WorkerPlugin):
    def __init__(self, variables):
        self.variables = variables

    def setup(self, worker):
        os.environ.update(self.variables)


@pytest.fixture
def run(tmp_path):
    return copy_run(CASE, tmp_path / "logs", 0, "")


def read_here(private_home):
    return list(private_home.glob("*/jupyter_profiler/*-v*"))


def test_each_kind_of_executor_gives_the_local_result(client, run, private_home):
    reports = [jp.load(run).report(executor=client), jp.load(run, executor=client.get_executor()).report()]
    ops = jp.load(run, executor=client).ops().to_json()
    assert not read_here(private_home)
    with ThreadPoolExecutor(2) as threads:
        reports.append(jp.load(run).report(executor=threads))
    assert read_here(private_home)
    assert [report.to_json() for report in reports] == [jp.load(run).report().to_json()] * 3
    assert ops == jp.load(run).ops().to_json()


def test_the_command_line_and_the_server_use_workers_that_read_the_bucket(client, s3, tmp_path, private_home):
    logdir, address = LogDir(s3), client.scheduler.address
    for file in (ZOO / CASE).glob("*.pb"):
        logdir.fs.put_file(str(file), logdir.path("plugins/profile/run", file.name))
    result = run_cli("report", s3, "--scheduler", address, "--json")
    assert (result.returncode, result.stderr) == (0, "")
    with jupyter_server(
        tmp_path / "root", f"--Profiler.logdir={s3}", f"--Profiler.scheduler={address}"
    ) as server:
        served = server.api("captures/run/report").json()
        assert not read_here(private_home) and not read_here(tmp_path / "root-home")
        assert server.api("captures/run/report.html").status == 200
    assert json.loads(result.stdout) == served == jp.load(s3).report().to_json()
    assert served["findings"][0]["kind"] == "straggler"


def die_on_reading(once_file):
    """Makes a worker kill itself when it has read a trace, if it is the first to get that far."""
    from jupyter_profiler.traces.files import TraceFile

    read = TraceFile.read

    def read_and_die(file):
        trace = read(file)
        with contextlib.suppress(FileExistsError):
            once_file.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    TraceFile.read = read_and_die


def test_a_worker_killed_midway_changes_nothing(client, run, tmp_path):
    client.run(die_on_reading, tmp_path / "killed")
    report = jp.load(run).report(executor=client)
    assert (tmp_path / "killed").exists()
    assert report.to_json() == jp.load(run).report().to_json()
    client.wait_for_workers(2)


def test_workers_that_cannot_see_a_trace_say_so(client, run):
    profile = jp.load(run, executor=client)
    (run / "worker-1.xplane.pb").unlink()
    with pytest.raises(SetupError, match=r"worker on .* cannot see the trace.*worker-1.*mount it"):
        profile.report()


def test_workers_that_lack_the_package_say_so(client, run):
    def hide():
        for name in [name for name in sys.modules if name.startswith("jupyter_profiler.")]:
            del sys.modules[name]
        sys.modules["jupyter_profiler"] = None

    client.run(hide)
    try:
        with pytest.raises(SetupError, match=r"Install jupyter_profiler \S+ on every worker"):
            jp.load(run).report(executor=client)
    finally:
        client.run(lambda: sys.modules.pop("jupyter_profiler"))


def test_a_scheduler_without_workers_is_not_waited_on_for_ever(run, monkeypatch):
    monkeypatch.setattr("jupyter_profiler.traces.executors._FIRST_WORKER_S", 0.2)
    with local_cluster(0) as cluster, pytest.raises(SetupError, match="has no workers"):
        jp.load(run, executor=Scheduler(cluster.scheduler_address)).report()


def test_a_scheduler_that_goes_away_midway_is_reported(run):
    with (
        local_cluster(0) as cluster,
        Client(cluster.scheduler_address, timeout=1, set_as_default=False) as client,
        ThreadPoolExecutor(1) as thread,
    ):
        report = thread.submit(jp.load(run).report, executor=client)
        wait_until(lambda: cluster.scheduler.tasks)
        cluster.close()
        with pytest.raises(ProfilerError, match="scheduler went away"):
            report.result(60)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}"])
def test_an_unreachable_scheduler_gets_one_line(run, address):
    result = run_cli("report", run, "--scheduler", address.format(free_port()))
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert line.startswith("Error: The Dask scheduler at")


def test_a_missing_extra_and_a_wrong_argument_are_named(run, monkeypatch):
    with pytest.raises(InputError, match="is not an executor"):
        jp.load(run).report(executor=4)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SetupError, match=r"jupyter_profiler\[dask\]"):
        jp.load(run, executor=Scheduler("tcp://127.0.0.1:1")).report()

import zipfile

import pytest

from jupyter_profiler.errors import NotFoundError
from jupyter_profiler.store.logdir import LogDir


@pytest.fixture
def logs(tmp_path):
    for name in [
        "logs/plugins/profile/2024_01_01_00_00_00/a.xplane.pb",
        "logs/plugins/profile/2024_01_01_00_00_00/a.trace.json.gz",
        "logs/plugins/profile/2024_01_01_00_00_00/a.memory_profile.json.gz",
        "logs/plugins/profile/2024_01_01_00_00_00/ALL_HOSTS.op_stats_v2.pb",
        "logs/exp/train/plugins/profile/2024_06_01_00_00_00/b.xplane.pb",
        "logs/exp/train/plugins/profile/2024_06_01_00_00_00/capture.json",
        "logs/plugins/profile/2024_02_01_00_00_00/.cached_tools.json",
        "logs/torch/node_1.17.pt.trace.json",
        "logs/torch/config.json",
        "logs/.staging/x/run/c.xplane.pb",
        "outside/d.xplane.pb",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    (tmp_path / "logs/link").symlink_to(tmp_path / "outside")
    (tmp_path / "logs/torch/e.xplane.pb").symlink_to(tmp_path / "outside/d.xplane.pb")
    return tmp_path / "logs"


def test_runs_at_any_depth_newest_first(logs):
    assert [(run.manifest.id, [h.name for h in run.manifest.hosts]) for run in LogDir(str(logs)).runs()] == [
        ("torch", ["node_1.17"]),
        ("exp/train/2024_06_01_00_00_00", ["b"]),
        ("2024_01_01_00_00_00", ["a"]),
    ]


@pytest.mark.parametrize("root", ["", "torch", "plugins", "plugins/profile"])
def test_each_listed_id_finds_its_run(logs, root):
    logdir = LogDir(str(logs / root))
    runs = logdir.runs()
    assert runs
    assert [logdir.run(run.manifest.id) for run in runs] == runs


@pytest.mark.parametrize("run_id", ["../outside", "link", "", ".", "/", ".staging/x/run", "exp", "a\0"])
def test_no_id_leads_out_of_the_runs(logs, run_id):
    with pytest.raises(NotFoundError):
        LogDir(str(logs)).delete(run_id)
    assert (logs.parent / "outside/d.xplane.pb").exists()


def test_deleting_loose_traces_spares_their_neighbours(logs):
    LogDir(str(logs)).delete("torch")
    assert sorted(file.name for file in (logs / "torch").iterdir()) == ["config.json", "e.xplane.pb"]


def test_an_archive_unpacks_to_a_log_dir_without_caches(logs):
    with LogDir(str(logs)).archive("2024_01_01_00_00_00") as archive:
        assert zipfile.ZipFile(archive).namelist() == [
            "plugins/profile/2024_01_01_00_00_00/a.trace.json.gz",
            "plugins/profile/2024_01_01_00_00_00/a.xplane.pb",
        ]

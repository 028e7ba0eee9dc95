import csv
import io
import json
import shutil
import subprocess
import sys

import pytest

import jupyter_profiler as jp
from jupyter_profiler.errors import InputError
from tests.support.processes import run_cli
from tests.support.xspaces import write_xspace

EAGER_PROGRAM = """
import sys, tensorflow as tf
x = tf.ones((300, 300))
tf.profiler.experimental.start(sys.argv[1])
tf.matmul(tf.sqrt(x) + x + x, x)
tf.profiler.experimental.stop()
"""
XPROF_PROGRAM = """
import sys
from xprof.convert.raw_to_tool_data import xspace_to_tool_data
data = xspace_to_tool_data([sys.argv[1]], "framework_op_stats", {})[0]
print(data.decode() if isinstance(data, bytes) else data)
"""


@pytest.fixture
def run(tmp_path):
    main = [("ExecutorState::Process", 0, 20), ("loop:While", 0, 10), ("a:MatMul", 1, 2), ("a:MatMul", 4, 4)]
    stream = [("gemm", 0, 4), ("ncclAllReduce", 2, 4), ("MemcpyH2D", 5, 2), ("Memset", 9, 1)]
    device = {"Stream #1": stream[:1], "Stream #2": stream[1:], "XLA Ops": stream}
    write_xspace(tmp_path / "w0.xplane.pb", {"main": main}, {"GPU:0": device, "GPU:1": {}})
    write_xspace(tmp_path / "w1.xplane.pb", {"main": [("a:MatMul", 0, 3), ("b:MatMul", 3, 1)]})
    return tmp_path


def test_statistics_leave_out_plumbing_and_nested_time(run):
    rows = {row.pop("name"): tuple(row.values()) for row in jp.load(run).ops()}
    assert list(rows) == ["loop", "a", "gemm", "ncclAllReduce", "MemcpyH2D", "Memset", "b"]
    assert rows["loop"] == ("While", 1, 10, 4, 10, 10, 10)
    assert rows["a"] == ("MatMul", 3, 9, 9, 3, 2, 4)


@pytest.mark.parametrize("key", ["total", "self", "avg", "min", "max", "count"])
@pytest.mark.parametrize("ascending", [False, True])
def test_sorting(run, key, ascending):
    values = [row.get(key) or row[f"{key}_ms"] for row in jp.load(run).ops(key, ascending)]
    assert values == sorted(values, reverse=not ascending)


def test_grouping(run):
    def counts(group):
        return {row["name"]: row["count"] for row in jp.load(run).ops(group_by=group)}

    assert counts("type") == {"While": 1, "MatMul": 4, "kernel": 2, "copy": 1, "fill": 1}
    assert counts("host") == {"w0": 7, "w1": 2}
    assert counts("device") == {"CPU": 5, "GPU:0": 4}
    with pytest.raises(InputError, match="name, type, host, device"):
        counts("colour")


def test_device_time_is_split_without_overlap(run):
    (device,) = jp.load(run).devices()
    assert list(device.values()) == ["w0", "GPU:0", 2, 8, 2, 4, 2, 2]


def test_a_trace_with_no_ops(tmp_path):
    profile = jp.load(write_xspace(tmp_path / "a.xplane.pb", {}))
    assert (profile.ops(), profile.devices()) == ([], [])


def test_text_json_csv_and_dataframe(run):
    rows = jp.load(run).ops(limit=2)
    assert json.loads(run_cli("ops", run, "--limit", 2, "--json").stdout) == rows.to_pandas().to_dict(
        "records"
    )
    assert rows.to_text().splitlines()[2].split() == [
        "a",
        "MatMul",
        "3",
        *(f"{ms}.000" for ms in (9, 9, 3, 2, 4)),
    ]
    assert next(csv.DictReader(io.StringIO(run_cli("ops", run, "--csv").stdout)))["self_ms"] == "4.0"


def test_names_stay_text(tmp_path):
    names = ['=HYPERLINK("x")', "+1", "-1", "@a", " =1", "<img>\x1b[2J"]
    file = write_xspace(
        tmp_path / "a.xplane.pb", {}, {"GPU:0": {"Stream #1": [(name, 0, 1) for name in names]}}
    )
    rows = jp.load(file).ops()
    exported = {row["name"] for row in csv.DictReader(io.StringIO(rows.to_csv()))}
    assert exported == {f"'{name}" for name in names[:-1]} | {names[-1]}
    assert "<img>" not in rows._repr_html_()
    assert "\x1b" not in rows.to_text()


def test_eager_ops_are_counted_exactly(tmp_path):
    subprocess.run([sys.executable, "-c", EAGER_PROGRAM, tmp_path], check=True)
    for _ in range(2):
        counts = {row["name"]: row["count"] for row in jp.load(tmp_path).ops()}
        assert counts == {"Sqrt": 1, "AddV2": 2, "MatMul": 1}


def test_totals_agree_with_xprof(shared_traces, tmp_path):
    file = shutil.copy(shared_traces / "planted/keras_healthy/worker-0.xplane.pb", tmp_path)
    table = json.loads(subprocess.check_output([sys.executable, "-c", XPROF_PROGRAM, file]))[0]
    columns = [column["id"] for column in table["cols"]]
    theirs = [dict(zip(columns, (cell["v"] for cell in row["c"]), strict=True)) for row in table["rows"]]
    expected = {
        row["operation"]: row["total_time"] / 1000 for row in theirs if row["type"] not in ("IDLE", "Dataset")
    }
    ours = {row["name"]: row["total_ms"] for row in jp.load(file).ops()}
    # The one eager op: its time here includes its dispatch.
    assert ours["AssignVariableOp"] > expected.pop("AssignVariableOp")
    assert len(expected) > 10
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("jax_mi300_conv", [{"name": "GPU:0", "busy_ms": 0.889028}, {"name": "GPU:7", "busy_ms": 3.586493}]),
        ("torch_bert_h100", [{"compute_ms": 0.307198, "copy_ms": 0.002240, "busy_ms": 0.309438}]),
        ("torch_bert_h100", [{"idle_ms": 3.907825 - 0.309438}]),
    ],
)
def test_device_time_matches_upstream(shared_traces, folder, expected):
    for device, known in zip(jp.load(shared_traces / "public" / folder).devices(), expected, strict=True):
        assert {key: device[key] for key in known} == pytest.approx(known, abs=2e-6)

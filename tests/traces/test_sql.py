import json
import shutil
import signal
import subprocess
import sys
import tempfile
import threading

import pytest

import jupyter_profiler as jp
from jupyter_profiler.errors import InputError
from jupyter_profiler.traces.cache import cache_folder, prune
from jupyter_profiler.traces.sql import open_database
from tests.support.chrome import complete
from tests.support.processes import ROOT, run_cli, wait_until

ODD_HOST = "o'b{0}=[x]"
TOTALS = "SELECT host, count(*) AS n, sum(self_ns) AS own FROM events GROUP BY 1 ORDER BY 1"
EXPECTED = [{"host": "a", "n": 2, "own": 10_000}, {"host": ODD_HOST, "n": 1, "own": 7_000}]


@pytest.fixture
def run(tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    counter = {"ph": "C", "name": "queue", "pid": 1, "ts": 2, "args": {"value": 3}}
    records = [complete("outer", 1, 10, size=5, label="x"), complete("inner", 2, 4), counter]
    (folder / "a.json").write_text(json.dumps(records))
    (folder / f"{ODD_HOST}.json").write_text(json.dumps([complete("outer", 1, 7)]))
    return folder


def values(rows):
    return [tuple(row.values()) for row in rows]


def test_the_views_hold_what_was_recorded(run):
    sql = jp.load(run).sql
    events = sql(
        "SELECT name, start_ns, duration_ns, self_ns, depth, id, parent FROM events WHERE host = 'a'"
    )
    assert values(events) == [("outer", 1000, 10_000, 6000, 0, 0, None), ("inner", 2000, 4000, 4000, 1, 1, 0)]
    assert values(sql("SELECT * FROM attributes ORDER BY key")) == [
        ("a", 0, "label", None, None, "x"),
        ("a", 0, "size", 5, None, None),
    ]
    assert values(sql("FROM counters")) == [("a", "CPU", "queue", 2000, 3.0)]
    assert values(sql("SELECT host FROM hosts")) == [("a",), (ODD_HOST,)]
    assert sql("FROM allocations") == sql("FROM devices") == []


def test_kernels_join_their_launches(shared_traces):
    rows = jp.load(shared_traces / "public/torch_dlrm_8rank").sql(
        "SELECT k.host, l.category, count(*) FROM events k "
        "JOIN events l ON l.host = k.host AND l.id = k.launch "
        "WHERE k.name LIKE 'nccl%' AND k.category = 'kernel' GROUP BY ALL ORDER BY 1"
    )
    assert values(rows) == [(f"rank-{rank}", "launch", 8) for rank in range(8)]


def test_events_have_the_attributes_that_their_kind_shares(shared_traces):
    rows = jp.load(shared_traces / "public/jax_tpu_v6e").sql(
        "SELECT count(*) FROM events e JOIN attributes a ON a.host = e.host AND a.event = e.id "
        "WHERE thread = 'XLA Ops' AND key = 'flops' GROUP BY device ORDER BY device"
    )
    assert values(rows) == [(1504,), (1503,), (1503,), (1503,)]


def test_results_are_plain_json_and_lose_no_column(run):
    (row,) = (
        jp.load(run)
        .sql(
            "SELECT 1 AS a, 2 AS a, 3 AS a_1, sum(depth) AS s, 1.5 AS d, [sum(depth)] AS l, "
            "{'x': 0.25} AS r, (10 ** 20)::HUGEINT AS h, make_timestamp_ns(1) AS t FROM events"
        )
        .to_json()
    )
    assert json.dumps(row) == json.dumps(
        {"a": 1, "a_2": 2, "a_1": 3, "s": 1, "d": 1.5, "l": [1], "r": {"x": 0.25}, "h": 1e20}
        | {"t": "1970-01-01 00:00:00"}
    )


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT nme FROM events", "nme"),
        ("SELECT name::INT FROM events", "convert"),
        ("FROM text", "text"),
        (" -- nothing", "empty"),
    ],
)
def test_a_bad_query_names_the_cause_and_the_views(run, query, cause):
    with pytest.raises(InputError, match=f"(?s){cause}.*views are events, attributes"):
        jp.load(run).sql(query)


def test_nothing_is_downloaded_or_left_behind(run, tmp_path, monkeypatch):
    scratch = tmp_path / "it's [a]=b"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    profile = jp.load(run)
    settings = "SELECT current_setting('autoinstall_known_extensions'), current_setting('temp_directory')"
    ((downloads, spill),) = values(profile.sql(settings))
    assert not downloads and spill.startswith(str(scratch))
    assert profile.sql(TOTALS) == EXPECTED
    assert not any(scratch.iterdir())


def test_a_damaged_cache_is_rebuilt(run):
    jp.load(run).sql(TOTALS)
    entries = list(cache_folder().glob("*/sql-*.parquet"))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-9])
    assert jp.load(run).sql(TOTALS) == EXPECTED


def test_the_cache_need_not_be_writable(run, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(run / "a.json"))
    assert jp.load(run).sql(TOTALS) == EXPECTED


def test_pruning_the_cache_does_not_disturb_a_query(run):
    jp.load(run).sql(TOTALS)
    with open_database(jp.load(run)._map_here) as database:
        prune(0)
        assert not any(cache_folder().iterdir())
        assert database.query(TOTALS) == EXPECTED


def test_a_bad_host_is_left_out_with_a_note(run, shared_traces):
    shutil.copy(shared_traces / "public/damaged/text_converted.xplane.pb", run)
    rows = jp.load(run).sql(TOTALS)
    assert rows == EXPECTED
    assert "text_converted.xplane.pb cannot be read" in rows.notes[0]


def test_an_interrupt_stops_a_query(run, tmp_path):
    begun = tmp_path / "begun.csv"

    def interrupt():
        wait_until(begun.exists)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A suite started in the background inherits an ignored SIGINT.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            jp.load(run).sql(
                f"COPY (SELECT 1) TO '{begun}'; SELECT sum(hash(range)) FROM range(1e15::BIGINT)"
            )
    finally:
        signal.signal(signal.SIGINT, handler)


def test_the_query_command(run):
    assert json.loads(run_cli("query", run, TOTALS, "--json").stdout) == EXPECTED
    failed = run_cli("query", run, "FROM nowhere", "--json")
    assert (failed.returncode, failed.stdout) == (2, "")
    assert "nowhere" in failed.stderr and "Traceback" not in failed.stderr


def test_ops_do_not_wait_for_duckdb(run):
    program = (
        "import sys, jupyter_profiler as jp; jp.load(sys.argv[1]).ops(); sys.exit('duckdb' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, run], check=True)


def test_the_documented_queries_find_rows(shared_traces):
    blocks = (ROOT / "docs/queries.md").read_text().split("```sql\n")[1:]
    profile = jp.load(shared_traces / "public/tf_v100")
    assert blocks and all(len(profile.sql(block.partition("```")[0])) for block in blocks)

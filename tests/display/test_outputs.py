import random
import shutil

import nbformat
import pytest
from nbconvert import HTMLExporter

import jupyter_profiler as jp
from jupyter_profiler.display.outputs import MIME_TYPE
from tests.support.runs import MARKUP, ZOO, run_folder, unpacked, write_manifest, write_steps


def notebook_with(result):
    output = nbformat.v4.new_output("display_data", result._repr_mimebundle_())
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[output])])


def test_a_profile_and_its_report_carry_the_view_the_timeline_and_plain_forms():
    profile = jp.load(ZOO / "tf_straggler_large_batch")
    report = profile.report()
    for result in (profile, report):
        bundle = result._repr_mimebundle_()
        content = unpacked(bundle[MIME_TYPE]["data"])
        assert content["report"]["verdict"] == report.verdict
        assert content["timeline"]
        assert report.to_text() in bundle["text/plain"]
        assert "Straggler" in bundle["text/html"]


def test_nbconvert_shows_the_result_and_keeps_names_as_text(tmp_path):
    trace = write_steps(tmp_path / "a.pt.trace.json", [1000] * 6, [MARKUP])
    slower = write_steps(tmp_path / "b.pt.trace.json", [2000] * 6, [MARKUP])
    for result, words in (
        (jp.load(trace), "No problem found"),
        (jp.compare(trace, slower), "Slower: a step"),
    ):
        page, _ = HTMLExporter(template_name="basic").from_notebook_node(notebook_with(result))
        assert words in page
        assert "&lt;img src=x" in page
        assert "<img" not in page


@pytest.mark.parametrize("kind", ["profile", "comparison"])
def test_an_output_stays_under_500_kb_with_names_that_do_not_compress(tmp_path, kind):
    chance, folder = random.Random(0), run_folder(tmp_path, 0)
    for host in range(2):
        ops = [chance.randbytes(400).hex() for _ in range(1000)]
        write_steps(folder / f"h{host}.pt.trace.json", [100_000] * 3, ops)
    failed = [(f"lost-{host}", chance.randbytes(1000).hex()) for host in range(1000)]
    write_manifest(folder, chance.randbytes(400_000).hex(), failed)
    notebook = notebook_with(jp.load(folder) if kind == "profile" else jp.compare(folder, folder))
    assert len(nbformat.writes(notebook).encode()) < 500_000
    content = unpacked(notebook.cells[0].outputs[0].data[MIME_TYPE]["data"])
    assert content["report" if kind == "profile" else kind]["op_count"] == 2000


def test_a_report_whose_traces_are_gone_still_shows_its_text(tmp_path, private_home):
    folder = shutil.copytree(ZOO / "keras_healthy", tmp_path / "run")
    report = jp.load(folder).report()
    shutil.rmtree(folder)
    shutil.rmtree(private_home)
    bundle = report._repr_mimebundle_()
    assert list(bundle) == ["text/plain"]
    assert report.to_text() in bundle["text/plain"]

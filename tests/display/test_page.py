import json
import re

from tests.support.processes import run_cli
from tests.support.runs import MARKUP, run_folder, unpacked, write_manifest, write_steps


def test_the_file_holds_the_report_and_no_markup_from_the_trace(tmp_path):
    folder, target = run_folder(tmp_path, 0), tmp_path / "report.html"
    write_steps(folder / "a.pt.trace.json", [1000] * 6, [MARKUP])
    write_manifest(folder, f"</title>{MARKUP}", [(MARKUP, MARKUP)])
    result = run_cli("report", folder, "--html", target, "--json")
    page = target.read_text("utf-8")
    content = unpacked(re.search(r'<script id="data"[^>]*>([^<]*)', page)[1])
    assert content["report"]["verdict"] == json.loads(result.stdout)["verdict"]
    assert content["report"]["ops"]["name"] == [MARKUP]
    assert "<img" not in page
    assert (page.count("</script"), page.count("</noscript"), page.count("</title")) == (2, 1, 1)


def test_a_target_that_is_a_trace_or_in_no_folder_is_refused(tmp_path):
    trace = write_steps(tmp_path / "a.pt.trace.json", [1000] * 6)
    before = trace.read_bytes()
    for target, words in ((trace, "report.html"), (tmp_path / "no" / "r.html", "cannot be written")):
        result = run_cli("report", trace, "--html", target)
        assert result.returncode == 2
        assert words in result.stderr
    assert trace.read_bytes() == before

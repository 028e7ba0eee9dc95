import shutil

import nbformat
import pytest
from playwright.sync_api import expect

import jupyter_profiler as jp
from jupyter_profiler.display.outputs import MIME_TYPE
from jupyter_profiler.display.page import report_html
from tests.support.runs import MARKUP, ZOO, copy_run, write_steps


@pytest.fixture(scope="module")
def server(lab_server):
    server = lab_server()
    logs = server.root / "logs"
    copy_run("keras_input_generator", logs, 0, "starved")
    copy_run("keras_healthy", logs, 1, "fed")
    copy_run("tf_straggler_large_batch", logs, 2, MARKUP, [("ps-0", MARKUP)])
    return server


@pytest.fixture
def open_file(browser):
    """Call it with an HTML file. A console error, or any request, fails the test."""
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert problems == []


def shown(page):
    return page.locator(".jprof-report:visible")


def test_from_the_sidebar_to_reports_that_download_compare_and_come_back(
    server, open_lab, open_file, tmp_path
):
    lab = open_lab(server)
    sidebar, report = lab.show_sidebar(), shown(lab.page)
    sidebar.get_by_text("holds up the other hosts").click()
    expect(report.get_by_role("list", name="Findings")).to_contain_text("Straggler")
    expect(report.locator(".jprof-bar-row")).to_have_count(3)
    report.get_by_role("button", name="See which").click()
    expect(report.get_by_role("region", name="Failed hosts")).to_contain_text(MARKUP)

    with lab.page.expect_download() as download:
        report.get_by_role("button", name="Download").click()
    download.value.save_as(tmp_path / "sent.html")
    for view in (report, shown(open_file(tmp_path / "sent.html"))):
        view.get_by_role("tab", name="Overview").click()
        view.get_by_role("button", name="Show me").first.click()
        expect(view.get_by_role("tabpanel", name="Timeline").locator("canvas").first).to_be_visible()

    sidebar.get_by_role("button", name="Compare").click()
    sidebar.get_by_role("checkbox", name="fed").click()
    sidebar.get_by_role("checkbox", name="starved").click()
    expect(report.get_by_role("region", name="Fixed")).to_contain_text("Input bound")
    report.get_by_role("button", name="Swap").click()
    expect(report.get_by_role("region", name="New findings")).to_contain_text("Input bound")

    lab.wait_until_saved('["fed", "starved"]')
    lab.reload()
    expect(report.get_by_role("table", name="Parts")).to_contain_text("Input wait")
    lab.page.locator(".lm-DockPanel-tabBar").get_by_text(MARKUP).click()
    expect(report).to_contain_text("holds up the other hosts")


def test_a_trace_file_opens_without_being_fetched_copied_or_saved_over(server, open_lab):
    trace = server.root / "a 100% #1.pt.trace.json.gz"
    shutil.copy(next((ZOO / "torch_memory_growth").glob("*.gz")), trace)
    content = trace.read_bytes()
    (server.root / "broken.xplane.pb").write_bytes(b"not a trace")
    lab, asked = open_lab(server), []
    report, files = shown(lab.page), lab.page.locator(".jp-DirListing-item")
    lab.page.on("request", lambda request: asked.append(request.url))

    files.filter(has_text="broken").dblclick()
    expect(lab.page.locator(".jprof-tab").get_by_role("alert")).to_contain_text("broken.xplane.pb")
    expect(lab.page.get_by_role("button", name="Try again")).to_be_visible()
    lab.expect_refusal(400)
    lab.execute("application:close")

    files.filter(has_text=trace.name).dblclick()
    report.get_by_role("tab", name="Memory").click()
    expect(report.get_by_role("table", name="Live at the peak")).to_contain_text("MB")
    lab.execute("docmanager:save-all")
    lab.wait_until_saved("jupyter-profiler-files:a 100%")
    lab.reload()
    expect(report).to_contain_text("Memory growth")
    assert not [url for url in asked if "trace.json" in url and "content=1" in url]
    assert trace.read_bytes() == content
    assert not list(server.root.glob(".ipynb_checkpoints/*trace*"))


def test_an_untrusted_notebook_shows_its_outputs_without_a_kernel(server, open_lab):
    bundles = [
        jp.load(ZOO / "tf_straggler_large_batch")._repr_mimebundle_(),
        jp.compare(ZOO / "keras_input_generator", ZOO / "keras_healthy")._repr_mimebundle_(),
        {MIME_TYPE: {"format": 1, "data": MARKUP}},
    ]
    outputs = [nbformat.v4.new_output("display_data", bundle) for bundle in bundles]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)])
    nbformat.write(notebook, server.root / "saved.ipynb")
    lab = open_lab(server)
    no_kernel = {"shouldStart": False, "canStart": False}
    lab.execute("docmanager:open", path="saved.ipynb", kernelPreference=no_kernel)

    run, comparison, damaged = (lab.page.locator(".jprof-output").nth(at) for at in range(3))
    run.get_by_role("button", name="Show me").first.click()
    expect(run.locator("canvas").first).to_be_visible()
    expect(comparison.get_by_role("region", name="Fixed")).to_contain_text("Input bound")
    expect(damaged).to_contain_text("cannot be shown")
    assert server.request("api/kernels").json() == []
    # ipywidgets' own extension throws this in any notebook that has no kernel.
    lab.problems[:] = [text for text in lab.problems if "null (reading 'kernel')" not in text]


def test_many_hosts_and_many_ops_stay_usable(open_file, tmp_path):
    for host in range(20):
        ops = [MARKUP, *(f"op_{number}" for number in range(0 if host else 5000))]
        write_steps(tmp_path / f"h{host}.pt.trace.json", [100_000] * 3, ops, 70_000 if host == 1 else 0)
    (tmp_path / "report.html").write_text(report_html(jp.load(tmp_path)), "utf-8")
    report = shown(open_file(tmp_path / "report.html"))

    names = report.locator(".jprof-bar-row > .jprof-line")
    expect(report.locator(".jprof-cells > span")).to_have_count(20)
    expect(names.first).to_have_text("h1")
    report.get_by_title("h1: 70 ms").click()
    expect(names).to_have_text(["h1", "All hosts"])

    report.get_by_role("tab", name="Ops").click()
    table = report.get_by_role("table", name="Ops")
    rows = table.get_by_role("row")
    expect(rows.nth(1)).to_contain_text(MARKUP)
    table.get_by_role("button", name="Op", exact=True).click()
    expect(rows.nth(3)).to_contain_text("op_1")
    table.evaluate("table => table.scrollTo(0, table.scrollHeight)")
    expect(rows.last).to_contain_text("op_4999")
    assert rows.count() < 200
    report.get_by_label("Search ops").fill("OP_123")
    expect(rows).to_have_count(12)

import zipfile

from playwright.sync_api import expect

WAIT_FOR_FILE = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)"


def test_the_panel_works_without_the_server_extension(lab_server, open_lab, jax_worker):
    server = lab_server("--ServerApp.jpserver_extensions={'jupyter_profiler': False}")
    lab = open_lab(server)
    lab.new_notebook()
    lab.expect_refusal(404)  # the sidebar's look for running captures
    cell = lab.run_cell(
        f"import jupyter_profiler as jp; panel = jp.ProfilerPanel('jax={jax_worker.address}', 'runs'); panel"
    )
    panel = cell.locator(".jprof-widget")
    expect(panel).to_contain_text("Reachable")

    lab.run_cell("panel.duration = '4s'")
    expect(panel.get_by_label("Duration")).to_have_value("4s")
    panel.get_by_role("button", name="Capture 1 host").press("Enter")
    expect(panel.get_by_role("progressbar")).to_be_visible()

    lab.run_cell(WAIT_FOR_FILE)
    expect(panel).to_contain_text("Complete")
    panel.get_by_role("button", name="Refresh").click()
    expect(panel.get_by_role("alert")).to_contain_text("The kernel is not answering")
    (server.root / "go").touch()
    expect(panel.get_by_role("alert")).to_have_count(0)
    expect(panel.locator(".jprof-run-verdict")).to_contain_text("step")

    with lab.page.expect_download() as download:
        panel.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert any(name.endswith("jax.xplane.pb") for name in archive.namelist())

    panel.get_by_role("checkbox", name="jax").uncheck()
    state = lab.run_cell("print(panel.status, panel.selected, panel.last_capture.path.is_dir())")
    expect(state.locator(".jp-OutputArea")).to_have_text("complete [] True")

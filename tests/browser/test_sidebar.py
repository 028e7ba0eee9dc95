import re
import zipfile
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.processes import free_port, wait_until


@pytest.fixture(scope="module")
def server(lab_server):
    return lab_server()


@pytest.fixture
def lab(open_lab, server):
    lab = open_lab(server)
    yield lab
    lab.page.close()
    for capture in server.api("captures").json():
        server.api(f"captures/{capture['id']}", "DELETE")
    for host in server.api("hosts").json():
        server.api(f"hosts/{quote(host['entry'], safe='')}", "DELETE")


def add_hosts(sidebar, text):
    sidebar.get_by_label("Hosts to add").fill(text)
    sidebar.get_by_label("Hosts to add").press("Enter")
    expect(sidebar.get_by_label("Hosts to add")).to_have_value("")


def start_capture(sidebar, duration):
    sidebar.get_by_label("Duration").fill(duration)
    sidebar.get_by_label("Duration").press("Enter")


def traces(server):
    return sorted(path.name for path in server.root.glob("logs/plugins/profile/*/*.xplane.pb"))


def test_from_no_hosts_to_a_downloaded_and_deleted_run(lab, server, tf_worker, jax_worker):
    sidebar = lab.show_sidebar()
    expect(sidebar).to_contain_text("jax.profiler.start_server(6009)")
    add_hosts(sidebar, f"tf={tf_worker.address}, jax={jax_worker.address}")
    expect(sidebar).to_contain_text("2 of 2 reachable")

    label = "<img src=x onerror=alert(1)>"
    sidebar.get_by_label("Label").fill(label)
    sidebar.get_by_label("Duration").fill("500ms")
    sidebar.get_by_role("button", name="Capture 2 hosts").click()
    expect(lab.toast).to_contain_text("Captured 2 hosts.")
    expect(sidebar.get_by_role("button", name=label)).to_contain_text("Complete")
    assert traces(server) == ["jax.xplane.pb", "tf.xplane.pb"]

    with lab.page.expect_download() as download:
        sidebar.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert {"tf.xplane.pb", "capture.json"} <= {name.rpartition("/")[2] for name in archive.namelist()}

    sidebar.get_by_role("button", name="Delete").press("Enter")
    expect(sidebar.get_by_role("button", name="Keep")).to_be_focused()
    lab.page.keyboard.press("Escape")
    assert traces(server)
    sidebar.get_by_role("button", name="Delete").click()
    sidebar.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    expect(sidebar).to_contain_text("No captures yet.")
    assert not traces(server)


def test_bad_input_and_a_dead_host_are_explained(lab, server, mock_host):
    sidebar = lab.show_sidebar()
    sidebar.get_by_label("Hosts to add").fill("worker:99999")
    sidebar.get_by_role("button", name="Add").click()
    expect(sidebar.get_by_role("alert")).to_contain_text("99999")
    expect(sidebar.get_by_label("Hosts to add")).to_have_value("worker:99999")
    lab.expect_refusal(400)

    good = mock_host()
    add_hosts(sidebar, f"good={good.address} dead=127.0.0.1:{free_port()} spare={mock_host().address}")
    expect(sidebar).to_contain_text("2 of 3 reachable")
    start_capture(sidebar, "soon")
    expect(sidebar.get_by_role("alert")).to_contain_text("soon")
    lab.expect_refusal(400)

    sidebar.get_by_role("checkbox", name="spare").press("Space")
    sidebar.get_by_text("Options").click()
    sidebar.get_by_label("Python tracer").select_option("On")
    start_capture(sidebar, "200ms")
    expect(lab.toast).to_contain_text("Captured 1 of 2 hosts.")
    expect(sidebar.get_by_role("region", name="History")).to_contain_text(re.compile("Partial.*Unreachable"))
    assert traces(server) == ["good.xplane.pb"]
    assert good.requests[-1].opts.python_tracer_level == 1

    sidebar.get_by_role("button", name="Remove dead").click()
    expect(sidebar).to_contain_text("2 of 2 reachable")


def test_a_capture_survives_a_reload_and_can_be_stopped_or_discarded(lab, server, mock_host):
    sidebar = lab.show_sidebar()
    add_hosts(sidebar, f"worker={mock_host().address}")
    start_capture(sidebar, "60s")
    expect(sidebar.get_by_role("status")).to_contain_text("Recording")
    sidebar.get_by_role("button", name="Discard").click()
    expect(sidebar.get_by_role("progressbar")).to_have_count(0)
    assert not traces(server)

    start_capture(sidebar, "60s")
    expect(sidebar.get_by_role("status")).to_contain_text("Recording")
    lab.reload()
    lab.show_sidebar().get_by_role("button", name="Stop").click()
    expect(lab.toast).to_contain_text("Captured 1 host.")
    assert traces(server) == ["worker.xplane.pb"]


def test_the_palette_captures_while_a_cell_is_busy(lab, server, mock_host):
    server.api("hosts", "POST", {"hosts": f"worker={mock_host().address}"})
    lab.new_notebook()
    cell = lab.run_cell("import time; print('busy', flush=True); time.sleep(600)")
    expect(cell.locator(".jp-OutputArea")).to_contain_text("busy")
    lab.run_from_palette("Capture a Profile")
    expect(lab.toast).to_contain_text("Captured 1 host.")
    expect(cell.locator(".jp-InputPrompt")).to_contain_text("*")


def test_tensorboard_opens_in_one_tab(lab, server, tf_worker):
    sidebar = lab.show_sidebar()
    add_hosts(sidebar, tf_worker.address)
    start_capture(sidebar, "200ms")
    expect(lab.toast).to_contain_text("Captured 1 host.")
    (capture,) = server.api("captures").json()
    # TensorBoard's own page asks the internet for fonts and charts; the server's tests cover what it serves.
    lab.page.route("**/jupyter-profiler/tensorboard/**", lambda route: route.fulfill(body="TensorBoard"))

    frame = lab.page.locator("iframe[title=TensorBoard]")
    for _ in range(2):
        sidebar.get_by_role("button", name="Open in TensorBoard").click()
        expect(frame).to_have_attribute("src", re.compile(f"^{server.url}.*{capture['id']}"), timeout=120_000)
    tab = lab.page.get_by_role("tab", name="TensorBoard")
    tab.locator(".lm-TabBar-tabCloseIcon").click()
    wait_until(lambda: not tab.count())
    lab.run_from_palette("Open the Newest Profile in TensorBoard")
    expect(frame).to_be_visible()

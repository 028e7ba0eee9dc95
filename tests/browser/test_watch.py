import re

import pytest
from playwright.sync_api import expect

from tests.support.scripted_host import ScriptedHost


@pytest.fixture(scope="module")
def server(lab_server):
    return lab_server()


def test_a_watch_charts_pins_and_announces_a_slow_window(open_lab, server, tmp_path):
    with ScriptedHost(tmp_path, [20, "busy", 50, 50, 20]) as host:
        server.api("hosts", "POST", {"hosts": f"worker={host.address}"})
        lab = open_lab(server)
        sidebar = lab.show_sidebar()
        switch = sidebar.get_by_role("switch", name="Watch")
        chart = sidebar.get_by_role("group", name="Step time")
        sidebar.get_by_label("Duration").fill("10ms")
        sidebar.get_by_label("Every").fill("often")
        switch.click()
        expect(sidebar.get_by_role("alert")).to_contain_text("often")
        lab.expect_refusal(400)

        sidebar.get_by_label("Every").fill("500ms")
        switch.click()
        expect(chart.get_by_role("button", name="Normal").first).to_be_visible()
        switch.click()
        expect(switch).not_to_be_checked()

    expect(chart.get_by_role("button", name="Skipped")).to_be_disabled()
    history = sidebar.get_by_role("region", name="History")
    expect(history.get_by_text("Pinned")).to_have_count(3)
    expect(history.get_by_role("button", expanded=True)).to_have_count(0)
    expect(lab.toast).to_have_text([re.compile("150% slower")])
    lab.page.get_by_role("alert").get_by_role("button", name="Compare").click()
    report = lab.page.locator(".jprof-report:visible")
    expect(report).to_contain_text("+150.0%")
    report.get_by_role("button", name="Swap").click()

    lab.wait_until_saved('"Baseline"]')
    lab.reload()
    expect(report).to_contain_text("60.0%")
    expect(sidebar.get_by_label("Duration")).to_have_value("10ms")
    chart.get_by_role("button", name="Baseline").click()
    expect(report.get_by_role("button", name="Download")).to_be_visible()
    expect(lab.toast).to_have_count(0)


def test_a_thousand_hosts_are_grouped_filtered_and_summarised(open_lab, server):
    hosts = [
        {
            "name": f"{role}-{index}",
            "address": f"{role}{index}.example:6009",
            "role": role,
            "source": "added",
            "entry": "k8s://ml/job=train",
            "status": "unreachable" if index == 777 else "ok",
            "message": "Nothing listens there." if index == 777 else None,
        }
        for role, count in [("ps", 40), ("worker", 960)]
        for index in range(count)
    ]
    run = {
        "id": "run",
        "label": "big",
        "started": "2026-01-01T00:00:00Z",
        "status": "partial",
        "hosts": hosts,
    }
    lab = open_lab(server)
    lab.page.route("**/api/hosts?*", lambda route: route.fulfill(json=hosts))
    lab.page.route("**/api/captures?*", lambda route: route.fulfill(json=[run]))
    sidebar = lab.show_sidebar()
    rows = sidebar.locator(".jprof-host")
    expect(rows).to_have_text([re.compile("worker-777")])
    expect(sidebar.get_by_role("region", name="History")).to_contain_text("1 unreachable999 savedworker-777")
    expect(sidebar.get_by_label("Remove k8s://ml/job=train and its 1,000 hosts")).to_be_visible()

    sidebar.get_by_role("checkbox", name="All of ps").uncheck()
    expect(sidebar).to_contain_text("Capture 960 hosts")
    sidebar.get_by_role("button", name="worker 960").click()
    expect(rows).to_have_count(50)
    sidebar.get_by_label("Filter hosts").fill("worker-95")
    sidebar.get_by_role("button", name="Only these").click()
    expect(sidebar).to_contain_text("Capture 11 hosts")

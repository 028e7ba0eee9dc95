import re

import pytest
from playwright.sync_api import expect

import jupyter_profiler as jp
from jupyter_profiler.display.page import report_html
from tests.support.timelines import HOSTILE, write_cluster

PIXEL = """(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data].slice(0, 3)"""


@pytest.fixture(scope="module")
def server(lab_server):
    server = lab_server()
    write_cluster(server.root / "logs" / "plugins" / "profile" / "run")
    return server


class Timeline:
    def __init__(self, page):
        page.get_by_role("tab", name="Timeline").click()
        self.page = page
        self.root = page.locator(".jprof-timeline")
        self.canvas = self.root.locator("canvas")
        self.span = self.root.locator(".jprof-timeline-span")
        self.details = self.root.get_by_role("region", name="Selection")
        self.search = self.root.get_by_role("searchbox")
        self.status = self.root.get_by_role("status")

    def wait(self):
        expect(self.root.get_by_role("group")).to_have_attribute("aria-busy", "false")

    def point(self, label, ms):
        """In the row with this label, so far into the first of the three steps that it opens on."""
        box, row = self.canvas.bounding_box(), self.root.get_by_role("button", name=label).bounding_box()
        return box["x"] + box["width"] * (ms + 12) / 324, row["y"] + row["height"] / 2


def test_recovering_from_an_error_and_reading_the_straggler(server, open_lab):
    lab = open_lab(server)
    page = lab.page
    page.route("**/timeline?*", lambda route: route.fulfill(status=500, json={"error": "It broke."}), times=1)
    lab.execute("jupyter-profiler:open-runs", ids=["run"], titles=["run"])
    timeline = Timeline(page)
    expect(timeline.root.get_by_role("alert")).to_contain_text("It broke.")
    lab.expect_refusal(500)
    timeline.root.get_by_role("button", name="Try again").click()
    timeline.wait()
    expect(timeline.root.get_by_role("button", name="rank-1 straggler")).to_have_attribute(
        "aria-expanded", "true"
    )
    expect(timeline.span).to_have_text("324 ms of 1 s")
    for host, doing in (("rank-0", "Waiting for other hosts"), ("rank-1", "Untraced host time")):
        page.mouse.move(*timeline.point(host, 50))
        expect(page.get_by_role("tooltip")).to_contain_text(doing)

    page.mouse.wheel(0, -100)
    page.mouse.click(*timeline.point("trainer", 50))
    expect(timeline.details).to_contain_text(re.compile("ProfilerStep.*on rank-1.*100 ms.*Self time"))
    # That wheel came before the click, so it was the page's.
    expect(timeline.span).to_have_text("324 ms of 1 s")

    page.keyboard.down("Shift")
    page.mouse.move(*timeline.point("rank-0", -2))
    page.mouse.down()
    page.mouse.move(*timeline.point("rank-0", 198), steps=3)
    page.mouse.up()
    page.keyboard.up("Shift")
    expect(timeline.details).to_contain_text("on rank-0")
    expect(timeline.details.get_by_role("row", name="aten::mm").get_by_role("cell")).to_have_text(
        ["aten::mm", "2", "40 ms", ""]
    )

    for key, span in (("w", "231 ms"), ("s", "324 ms"), ("0", "1 s")):
        page.keyboard.press(key)
        expect(timeline.span).to_have_text(f"{span} of 1 s")
    page.mouse.wheel(0, -100)
    expect(timeline.span).to_have_text("741 ms of 1 s")
    page.keyboard.press("Escape")
    expect(timeline.details).to_have_count(0)

    page.keyboard.press("/")
    page.keyboard.type("onerror")
    expect(timeline.status).to_have_text("1 of 1 on rank-1")
    for key, host in (("Enter", "rank-2"), ("Enter", "rank-0"), ("Shift+Enter", "rank-2")):
        page.keyboard.press(key)
        expect(timeline.status).to_have_text(f"1 of 1 on {host}")
    expect(timeline.details.get_by_role("definition").last).to_have_text(HOSTILE)
    expect(timeline.root.locator("img")).to_have_count(0)
    expect(timeline.span).to_have_text("250 µs of 1 s")

    canvas = timeline.canvas.element_handle()
    assert canvas.evaluate(PIXEL, [2, 4]) == [255, 255, 255]
    lab.execute("apputils:change-theme", theme="JupyterLab Dark")
    page.wait_for_function(f"canvas => ({PIXEL})(canvas, [2, 4])[0] < 60", arg=canvas)


def test_a_saved_page_of_many_hosts_scrolls_and_says_what_it_lacks(browser, tmp_path):
    saved = tmp_path / "report.html"
    saved.write_text(report_html(jp.load(write_cluster(tmp_path / "run", hosts=24, steps=4, small_ops=0))))
    with browser.new_page(device_scale_factor=2) as page:
        page.goto(saved.as_uri())
        timeline = Timeline(page)
        timeline.wait()
        expect(timeline.root.get_by_role("note")).to_contain_text("Threads are kept for 16 of 24 hosts.")
        assert timeline.canvas.evaluate("canvas => canvas.width / canvas.clientWidth") == 2
        last = timeline.root.get_by_role("button", name="rank-23")
        expect(last).to_have_count(0)
        timeline.canvas.hover()
        page.mouse.wheel(0, 5000)
        expect(last).to_be_in_viewport()
        timeline.search.fill("all_reduce")
        expect(timeline.details).to_contain_text("gloo:all_reduce")

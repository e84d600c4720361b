"""The reports, as Chromium shows them."""

import json
import os
import shlex
import shutil

import pytest

import lagwise

webdriver = pytest.importorskip("selenium.webdriver")

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1200,900"
)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium or not (driver := shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def visit(browser):
    """Open a report. Whatever the test then does, it must ask for nothing and log nothing."""
    pages = []

    def open_report(folder, width=1200):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        pages.append((folder / "report.html").as_uri())
        browser.get(pages[-1])
        browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        return lambda selector: browser.find_elements("css selector", selector)

    browser.get("about:blank")
    browser.get_log("performance")
    yield open_report
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [e["params"]["request"] for e in events if e["method"] == "Network.requestWillBeSent"]
    assert {request["url"] for request in sent} - {"data:,"} == set(pages)
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("width", [1200, 360])
def test_every_chart_is_drawn_and_the_page_fits(visit, browser, prices, panel, text, sweep, width):
    for folder in (prices.path, panel.path, text.path, sweep):
        find = visit(folder, width)
        assert len(find(".chart:has(svg svg path)")) == len(find(".chart")) > 0
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_names_show_as_text(visit, prices, panel, text):
    find = visit(prices.path)
    assert find("h1")[0].text == "<script>alert(1)</script> · mlp"
    assert "<script>alert(1)</script>" in find("#forecast svg")[0].text
    find = visit(panel.path)
    assert r"$\北京$ · 负荷" in find("#forecast svg")[0].text
    find("#series input")[0].send_keys("img")
    assert find("#series td")[0].text == "<img src=x onerror=alert(1)>"
    assert not find("img")
    find = visit(text.path)
    assert "今天 <b>天气</b>" in find("#tokens pre")[0].text
    assert find("#tokens pre span")[0].get_attribute("title").endswith(" nats")


def test_the_verdict_and_the_base_come_first(visit, prices):
    find = visit(prices.path)
    assert "repeating the last price" in find("header ~ * .lead")[0].text
    assert f"its base, {prices.metrics['model']['base']}" in find(".verdict")[0].text
    assert "network added" in find(".facts")[0].text
    assert find("section .chart")[0].get_attribute("id") == "forecast"


def test_the_command_survives_a_shell(visit, prices):
    command = visit(prices.path)("#command")[0].text
    assert shlex.split(command) == ["lagwise", "train", *prices.record["overrides"]]


def test_hover_and_zoom(visit, browser, prices):
    find = visit(prices.path)
    plot, tip, reset = (find(f"#backtest {part}")[0] for part in (".plot", ".tip", "button"))
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", plot)
    rows = prices.backtest.query("step == 1").set_index("time")

    def mouse(x):
        return webdriver.ActionChains(browser, duration=0).move_to_element_with_offset(plot, x, 0)

    def hover(x):
        mouse(x).perform()
        time, *lines = tip.text.splitlines()
        shown = dict(line.split(": ") for line in lines)
        for name in ("actual", "forecast"):
            assert float(shown[name]) == pytest.approx(rows.loc[time, name], abs=0.01)
        return time

    first, begin, end = hover(-400), hover(0), hover(200)
    assert first < begin < end
    mouse(0).click_and_hold().move_by_offset(200, 0).release().perform()
    assert begin <= hover(-400) < hover(400) <= end
    reset.click()
    assert hover(-400) == first


def test_a_panel_is_paged_worst_first(visit, panel):
    find = visit(panel.path)

    def skills():
        return [float(cell.text[:-1].replace("−", "-")) for cell in find("#series td:nth-child(2)")]

    first = skills()
    find(".pager button")[1].click()
    assert (len(first), len(skills())) == (15, 5)
    assert first + skills() == sorted(first + skills())
    find("#series input")[0].send_keys("=1")
    assert find("#series td")[0].text == "=1+1"


def test_a_sweep_shows_each_base_and_leads_to_its_runs(visit, sweep):
    find = visit(sweep)
    assert find(".lead")[0].text.startswith("Best on validation")
    assert {"base", "network added"} <= {cell.text for cell in find("th")}
    assert find("#command")[0].text.startswith("lagwise train -m model=mlp,transformer")
    links = {link.get_attribute("href") for link in find("td a")}
    assert links == {(sweep / trial / "report.html").as_uri() for trial in "01"}


def test_comparing_a_lone_run_keeps_its_report(visit, prices, tmp_path):
    folder = shutil.copytree(prices.path, tmp_path / "run")
    lagwise.compare(folder)
    assert visit(folder)("#forecast")
    assert (folder / "leaderboard.html").exists()

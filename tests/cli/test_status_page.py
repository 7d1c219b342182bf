"""The status page in a browser, /metrics and the log. LADE_SCREENSHOTS names a folder to fill."""

import os
import re

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from serving import basic, eventually

MARKUP = "<script>document.title='run'</script><img src=x>\"'&amp;"


@pytest.fixture
def browser(need):
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    for option in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "window-size=1300,1000",
        "disable-background-networking",
    ):
        options.add_argument(f"--{option}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(service=Service(need("chromedriver")), options=options) as driver:
        driver.execute_cdp_cmd("Network.enable", {})
        driver.execute_cdp_cmd("Network.setExtraHTTPHeaders", {"headers": basic("admin")})
        yield driver


def read(browser, name):
    if os.getenv("LADE_SCREENSHOTS"):
        browser.save_screenshot(f"{os.environ['LADE_SCREENSHOTS']}/{name}.png")
    assert browser.title == "lade" and not browser.find_elements(By.CSS_SELECTOR, "script, img")
    return browser.find_element(By.TAG_NAME, "body").text


def test_in_a_browser(lade, server, browser):
    for number in range(52):
        server.push("1\ta\n" * number, label=f"orders_{number}")
    server.push(f"1\ta\n{MARKUP}\tb\n", label="with_rejects", max_filter_ratio="1")
    server.push(f"{MARKUP}\tb\n", label="failed")
    lade.sql(
        """CREATE JOB `<i>nightly</i>` ON SCHEDULE CRON '0 2 * * *'
            DO INSERT INTO t VALUES (1, 'a');
        RUN JOB `<i>nightly</i>`"""
    )
    with server.open_push(label="under_way"):
        browser.get(server.url)
        text = read(browser, "overview")
    assert re.search(r"under_way db \d+ receiving", text)
    assert re.search(r"<i>nightly</i> .* \S+ 02:00:00 .* SUCCESS", text)
    assert "Older loads" in text and "orders_0" not in text
    bars = browser.find_elements(By.CSS_SELECTOR, "g title")
    assert sum(int(bar.get_attribute("textContent").split()[3]) for bar in bars) == 1328

    lade.await_status("under_way", state="CANCELLED")
    browser.get(server.url)
    browser.find_element(By.LINK_TEXT, "Older loads").click()
    assert "orders_0" in read(browser, "older")
    browser.find_element(By.NAME, "label").send_keys("rejects\n")
    eventually(lambda: "label=rejects" in browser.current_url)
    assert "orders_" not in read(browser, "filtered")
    browser.find_elements(By.LINK_TEXT, "with_rejects")[-1].click()
    text = read(browser, "report")
    assert "FINISHED" in text and MARKUP in text and "LOAD LABEL" in text
    for path in ("/?label=", "/?database=", "/load?label="):
        browser.get(server.url + path + MARKUP)
        read(browser, "odd")


def test_metrics_and_the_log(lade, server):
    server.push("1\ta\nx\n", label="a", max_filter_ratio="1")
    server.push("2\tb\n", label="b", two_phase_commit="true")
    lade.sql("INSERT INTO t VALUES (3, 'c')")
    server.query("SELECT 'one\nline'")
    server.call("GET", "/", headers=basic("nobody"))
    lines = server.call("GET", "/metrics").content.decode().splitlines()
    assert {
        'lade_loads_total{database="db",state="FINISHED"} 2',
        'lade_rows_total{database="db",state="FINISHED",fate="loaded"} 2',
        'lade_rows_total{database="db",state="FINISHED",fate="filtered"} 1',
        'lade_open_loads{database="db",state="PREPARED"} 1',
        'lade_failed_logins_total{port="http"} 1',
    } <= set(lines)
    eventually(lambda: "/metrics" in server.log)
    log = server.log.splitlines()[3:]
    assert all(re.match(r"\S+Z (http|mysql) client=127.0.0.1 ", line) for line in log)
    assert sum("/_stream_load" in line for line in log) == 2
    assert any('outcome="200 a: 1 rows loaded"' in line for line in log)

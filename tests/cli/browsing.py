"""The console in Chromium, which all its tests share."""

import os
import time

import pytest
from selenium import webdriver
from selenium.common.exceptions import (
    JavascriptException,
    NoSuchElementException,
    StaleElementReferenceException,
)
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from servers import HOST
from serving import PASSWORD

WIDE, NARROW = 1200, 390
CHANGING = (JavascriptException, NoSuchElementException, StaleElementReferenceException)


class Console:
    """Each method that looks for something waits until it is there."""

    def __init__(self, driver):
        self.driver, self.js, self.url = driver, driver.execute_script, None

    def devtools(self, command, **arguments):
        return self.driver.execute_cdp_cmd(command, arguments)

    def resize(self, width, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **size)

    def log_in(self, server, user="admin"):
        """Without the form, which has its own test."""
        login = f'{{"user": "{user}", "password": "{PASSWORD}"}}'.encode()
        answer = server.call("POST", "/api/v1/login", login, {"X-Lade-Request": "1"}, user=None)
        name, value = answer.getheader("Set-Cookie").split(";")[0].split("=")
        self.url = server.url
        self.driver.get("about:blank")
        self.devtools("Network.setCookie", name=name, value=value, url=self.url, httpOnly=True)
        return self

    def open(self, path):
        self.driver.get(self.url + path)
        self.find("h1")
        return self

    def poll(self):
        """Has the page poll now, as it does when its tab comes back."""
        self.js("document.dispatchEvent(new Event('visibilitychange'))")

    def until(self, find, hurry=True):
        deadline = time.monotonic() + 40
        pause = 0.25
        next_poll = time.monotonic() + pause
        while True:
            try:
                if found := find():
                    return found
            except CHANGING:
                pass
            assert time.monotonic() < deadline, self.js("return document.body.innerText")
            if hurry and time.monotonic() > next_poll:
                self.poll()
                # A poll drops the one before it, which on a slow machine needs the time to end.
                pause = min(pause * 1.5, 4)
                next_poll = time.monotonic() + pause
            time.sleep(0.02)

    def find(self, selector):
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), hurry=False)

    def texts(self, selector):
        """Of the elements that are there now, each on one line."""
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText ?? '')"
        return [" ".join(text.split()) for text in self.js(script, selector)]

    def shows(self, *wanted, within="main", hurry=True):
        """The text there, once it has all of these."""

        def look():
            text = " ".join(self.texts(within))
            return all(part in text for part in wanted) and text

        return self.until(look, hurry)

    def click(self, text, within="body"):
        """The link, button or summary whose text starts so."""
        script = """return [...document.querySelectorAll(`${arguments[1]} :is(a, button, summary)`)]
            .find(e => e.textContent.startsWith(arguments[0]) && e.checkVisibility()
                && !e.ariaDisabled)"""
        self.until(lambda: (found := self.js(script, text, within)) and not found.click())

    def follow(self, text, within="body"):
        """Clicks, and waits for the next page."""
        self.js("window.isOld = true")
        self.click(text, within)
        self.until(lambda: self.js("return !window.isOld && document.querySelector('h1')"), False)

    def confirm(self, verb):
        self.click(verb, within="dialog")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def focused(self):
        return self.js("return document.activeElement.name || document.activeElement.textContent")

    def buttons(self):
        return self.texts("main button")

    def calls(self, route):
        """How often this page has called it."""
        names = self.js("return performance.getEntriesByType('resource').map(e => e.name)")
        return sum(name.split("?")[0].endswith(f"/api/v1/{route}") for name in names)

    def errors(self):
        """Takes what the browser has logged."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def expect_errors(self, *statuses):
        """The browser logs each request that is refused. There must be no other entry."""
        self.driver.get("about:blank")
        assert [line for line in self.errors() if not any(s in line for s in statuses)] == []


def section(title):
    return f'section[aria-label$="{title}"]'


@pytest.fixture(scope="session")
def chromium(need):
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    flags = [
        "headless",
        "disable-dev-shm-usage",
        "disable-background-networking",
        "no-proxy-server",
    ]
    flags.append(f"host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}")
    if os.geteuid() == 0:
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(service=Service(need("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def console(chromium):
    """Name it after the server, so that it leaves the page before that stops."""
    console = Console(chromium)
    console.devtools("Network.clearBrowserCookies")
    console.devtools("Emulation.setTimezoneOverride", timezoneId="America/Lima")
    console.resize(WIDE)
    yield console
    console.expect_errors()

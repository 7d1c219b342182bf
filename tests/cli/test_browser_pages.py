"""What the console shows, on one server with a shop's two days of loads.

LADE_SCREENSHOTS names a folder for a picture of each page. Its console.png is the README's.
"""

import base64
import gzip
import os
import re
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from browsing import NARROW, WIDE, section
from conftest import Lade
from mocks import answer, forward
from selenium.webdriver import Keys
from serving import PASSWORD, Served, eventually

CSV = 'INTO TABLE orders COLUMNS TERMINATED BY ","'
LENIENT = 'PROPERTIES ("strict_mode" = "true", "max_filter_ratio" = "1")'
# The jobs were last due hours ago, and are not due again during the tests.
LAST_DUE = datetime.now(timezone.utc) - timedelta(hours=6)
DAILY = f"CRON '0 {LAST_DUE.hour} * * *'"
SCHEMA = f"""CREATE DATABASE shop; CREATE DATABASE web;
    CREATE USER admin IDENTIFIED BY '{PASSWORD}'; GRANT ADMIN_PRIV ON *.*.* TO admin;
    CREATE USER etl IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON shop.* TO etl;
    CREATE TABLE shop.orders (id INT NOT NULL, qty INT);
    CREATE TABLE shop.stock (id INT NOT NULL, qty INT);
    CREATE TABLE shop.totals (qty BIGINT);
    CREATE TABLE web.visits (id INT)"""
JOBS = f"""USE shop;
    CREATE JOB stock ON SCHEDULE {DAILY} COMMENT 'The count of each warehouse' DO BEGIN
        TRUNCATE TABLE shop.stock;
        INSERT INTO shop.stock SELECT number, 5 FROM numbers("number" = "840");
        ASSERT (SELECT count(*) FROM shop.totals) < 3 COMMENT 'the totals are not stale';
        INSERT INTO shop.totals SELECT sum(qty) FROM shop.stock;
    END;
    CREATE JOB prices ON SCHEDULE {DAILY} DO INSERT INTO web.visits VALUES (1);
    CREATE JOB margins ON SCHEDULE AFTER JOB stock, prices DO INSERT INTO web.visits VALUES (2);
    CREATE JOB digest ON SCHEDULE AFTER JOB margins, stock DO INSERT INTO web.visits VALUES (3)"""
PAGES = {
    "overview": "/",
    "history": "/history",
    "failure": "/load?label=supplier_feed",
    "rejects": "/load?label=returns",
    "huge": "/load?label=notes",
    "jobs": "/jobs",
    "job": "/job?name=stock",
    "stream": "/stream?kind=streaming&name=clicks",
    "tables": "/tables",
    "table": "/table?database=shop&name=orders",
}


def load_two_days(lade, need):
    """Loads visits_N, N hours ago. Returns their rows."""
    rows = {
        hours: 1500 + 400 * abs(hours % 24 - 12) + hours * 370 % 900 for hours in range(46, 0, -1)
    }
    if not os.getenv("LADE_SCREENSHOTS"):
        rows = {hours: rows[hours] for hours in (46, 30, 2)}
    for hours, count in rows.items():
        lade.set_clock(need, f"{datetime.now(timezone.utc) - timedelta(hours=hours):%F %T}")
        lade.sql(
            f"""INSERT INTO web.visits WITH LABEL visits_{hours}
            SELECT number FROM numbers("number" = "{count}")"""
        )
    lade.prefix = []


def load_files(lade):
    whole = gzip.compress(b"".join(b"%d,1\n" % number for number in range(900)))
    lade.file("drop/north.csv.gz", whole)
    lade.file("drop/south.csv.gz", whole[: len(whole) // 2])
    lade.refused(f'LOAD LABEL shop.supplier_feed (DATA INFILE ("drop/*.gz") {CSV})')
    lade.refused(f'LOAD LABEL shop.orders_eu (DATA INFILE ("eu.csv") {CSV})')
    lade.file("eu.csv", "1,1\n" * 1250)
    lade.file("shop.csv", "1,1\n" * 30 + "2,x\n")
    lade.file("notes.csv", f"1,1\n2,{'long' * 5000}\n")
    lade.file("returns.csv", "1,1\n" * 400 + "2,many\n" * 150 + "3\n" * 100)
    files = {f"branch_{number:02}": "shop" for number in range(52)}
    files.update(notes="notes", orders_eu="eu", returns="returns")
    lade.sql(
        ";".join(
            f'LOAD LABEL shop.{label} (DATA INFILE ("{file}.csv") {CSV}) {LENIENT}'
            for label, file in files.items()
        )
    )


@pytest.fixture(scope="module")
def shop(tmp_path_factory, need):
    lade = Lade(tmp_path_factory.mktemp("shop"))
    lade.sql(SCHEMA)
    load_two_days(lade, need)
    load_files(lade)
    lade.sql(JOBS)
    for day in (3, 2, 1, 0):
        due = f"'{LAST_DUE - timedelta(days=day):%F %H}:00:00'"
        done = lade.attempt(f"RUN JOB stock FROM {due} TO {due}")
        assert done.returncode == (day == 0), done.stderr
    lade.deliver("clicks/1.csv", "1\n2\n")
    lade.sql(
        """CREATE JOB clicks ON STREAMING DO INSERT INTO web.visits
        SELECT c1 FROM LOCAL("file_path" = "clicks/*.csv", "format" = "csv")"""
    )
    before = lade.rows("SELECT count(*) FROM web.visits")
    server = Served(lade).start()
    eventually(lambda: lade.rows("SELECT count(*) FROM web.visits") != before)
    lade.sql("PAUSE JOB clicks")
    yield server
    server.stop()


@pytest.fixture
def page(shop, console):
    return console.log_in(shop)


def test_no_number_of_rejects_hides_a_failure(page):
    problems = page.open("/").shows("supplier_feed", "stock", within=section("need attention"))
    assert "orders_eu" not in problems
    assert page.texts("h2")[0].endswith("need attention")
    assert len(page.texts(section("Rejected rows") + " li")) == 1
    assert re.fullmatch(r"\(\d\) Overview · lade", page.driver.title)


def test_a_failure_names_its_file_and_hint_first(shop, page):
    failure = shop.json("GET", "/api/v1/load?label=supplier_feed")["failure"]
    page.open(PAGES["failure"])
    first = page.shows("failed SQL: CANCELLED", "south.csv.gz", failure["hint"]).split("Loaded")[0]
    assert failure["hint"] in first and "north" not in first
    files = page.texts(section("Files") + " tbody tr")
    assert "south.csv.gz failed" in files[0] and "failed" not in files[1]
    assert page.texts(section("Files") + " td[data-name=Loaded]") == ["0", "0"]


def test_rejects_are_counted_by_cause_and_fetched_once(page):
    page.open(PAGES["rejects"]).shows("250 rejected rows", "Next step", "Download 250 rows")
    assert page.texts("td[data-name=Rows]") == ["150", "100"]
    page.until(lambda: page.calls("load") >= 3)
    assert page.calls("rejects") == 1


def test_each_attempt_under_a_label_has_its_page(page):
    page.open("/history?label=orders_eu")
    assert page.texts("tbody .word") == ["finished", "failed"]
    page.follow("orders_eu", within="tbody tr:last-child")
    page.shows("failed", within=".title")
    page.shows("finished", within=section("Other attempts"))
    page.follow("a later attempt")
    page.shows("finished", within=".title")


def test_a_job_shows_its_runs_steps_and_dependencies(page):
    page.open("/jobs").follow("stock")
    assert page.texts(section("Runs") + " tbody .word") == ["failed"] + ["succeeded"] * 3
    assert len(page.texts(".run-bars a")) == 4
    steps = page.texts(".steps .name ~ .muted")
    assert steps == ["· finished", "· finished", "· failed", "· not run"]
    page.follow(f"Run for {LAST_DUE - timedelta(days=2):%F}")
    page.shows("840 rows", within=".steps")
    assert page.texts(".steps .name ~ .muted") == ["· finished"] * 4
    assert len(page.texts(".graph .edge")) == 4
    places = [
        page.find(f'.graph a[href$="{name}"]').rect["x"] for name in ("stock", "margins", "digest")
    ]
    assert places == sorted(set(places))
    page.follow("Its loads")
    assert all(row.endswith("job stock") for row in page.texts("tbody .name + .aside"))
    page.shows("15 loads")


def test_a_user_sees_the_jobs_of_their_database_and_cannot_steer_them(shop, console):
    page = console.log_in(shop, "etl").open("/jobs")
    assert page.texts("tbody .name") == ["stock"]
    page.follow("stock")
    assert page.buttons() == []
    page.open("/job?name=prices")
    assert page.texts("h1")[0] in ("Not found", "Not allowed")
    page.expect_errors("403", "404")


def test_history_keeps_its_filters_and_place_in_the_address(page):
    page.open("/history").find("[name=table]").send_keys("orders")
    page.find("[name=label]").send_keys("branch\n")
    page.shows("50 of 52 loads")
    assert page.driver.current_url.endswith("/history?label=branch&table=orders")
    page.follow("Older")
    assert page.texts("tbody .name") == ["branch_01", "branch_00"]
    assert page.texts(".pager a") == ["Newer"]
    page.driver.back()
    page.until(lambda: page.js("return scrollY") > 1000)
    page.driver.forward()
    page.follow("Newer")
    assert page.texts("tbody .name")[0] == "branch_51"

    day = page.open("/history?label=visits_46").texts("tbody .exact")[0][:10]
    assert "branch" not in page.open(f"/history?day={day}").shows("visits_46")
    assert page.find("[name=day]").get_property("value") == day
    page.open("/history?database=web&state=failed").shows("No load matches")
    page.open("/?database=shop&label=supplier&state=CANCELLED").shows("1 load", "supplier_feed")
    assert page.find("[name=state]").get_property("value") == "CANCELLED"
    page.open("/history?day=soon").shows("Filter", "soon")
    page.expect_errors("400")


def test_a_load_leads_to_its_streaming_job(page):
    page.open("/history?job=clicks").follow("clicks", within=".aside")
    page.shows("Streaming job", "Paused by user", "clicks/1.csv", "Resume")
    page.expect_errors("404")


def test_a_table_shows_its_freshness_volume_and_jobs(page):
    page.open("/tables").follow("shop.stock")
    page.shows("Last success", "Loaded by stock", "3,360 rows loaded")
    assert len(page.texts(".chart g")) == 48
    page.click("30 days")
    page.until(lambda: len(page.texts(".chart g")) == 30)
    assert page.driver.current_url.endswith("&by=day")
    page.open("/?month=1").shows("Figures by day")


def test_a_proxy_may_add_a_prefix(shop, site, page):
    def respond(asked):
        if not asked.target.startswith("/lade/"):
            return answer(404)
        asked.target = shop.url + asked.target.removeprefix("/lade")
        return forward(asked)

    site.respond = respond
    page.url = f"{site.url}/lade"
    page.open("/").click("30 days")
    page.follow("Job stock failed")
    page.shows("Dependencies")
    assert page.driver.current_url == f"{site.url}/lade/job?name=stock"
    page.expect_errors()


def test_the_keyboard_alone_logs_in_and_finds_a_failure(shop, console):
    console.url = shop.url
    console.open("/history?state=failed&label=supplier")
    console.press("admin", Keys.TAB, "wrong", Keys.ENTER)
    console.until(lambda: console.texts("#login [role=alert]")[0])
    console.press(PASSWORD, Keys.ENTER)
    console.shows("supplier_feed")
    stops = []
    while console.focused() != "supplier_feed" or not stops:
        console.press(Keys.TAB)
        stops.append(console.focused())
        assert len(stops) < 20, stops
    assert stops[:5] == ["label", "database", "table", "job", "state"]
    console.press(Keys.ENTER)
    console.shows("south.csv.gz", "Hint")
    console.press(Keys.TAB)
    assert console.focused() == "Skip to the content"
    console.press(Keys.ENTER, Keys.TAB)
    assert console.focused() == "History"
    console.follow("Log out")
    assert console.texts("h1") == ["Log in"] and not console.texts("main div")
    console.expect_errors("401")


@pytest.mark.parametrize("name", PAGES)
def test_each_page_fits_a_phone_and_names_its_controls(page, name):
    page.resize(NARROW)
    page.open(PAGES[name])
    if name == "huge":
        page.click("Each row")
        page.find("details.long")
    outside, tallest = page.js(
        """const boxes = (selector) => [...document.querySelectorAll(selector)]
            .map(e => [e.textContent, e.getBoundingClientRect()]);
        return [boxes("td, .state, .error-line, .callout, button, input, h1")
                    .filter(([, box]) => box.left < 0 || box.right > innerWidth),
                Math.max(0, ...boxes("tr, li, .callout").map(([, box]) => box.height))]"""
    )
    assert outside == [] and tallest < 450
    assert page.js("return document.documentElement.scrollWidth") <= NARROW
    tree = page.devtools("Accessibility.getFullAXTree")["nodes"]
    named = {"link", "button", "textbox", "combobox", "image", "heading"}
    controls = [node for node in tree if not node["ignored"] and node["role"]["value"] in named]
    assert len(controls) > 5 and [node for node in controls if not node["name"]["value"]] == []
    if os.getenv("LADE_SCREENSHOTS"):
        take_pictures(page, name, Path(os.environ["LADE_SCREENSHOTS"]))


def take_pictures(page, name, folder):
    def save(file, scheme, width, height):
        scheme = [{"name": "prefers-color-scheme", "value": scheme}]
        page.devtools("Emulation.setEmulatedMedia", features=scheme)
        page.resize(width)
        page.resize(width, min(page.js("return document.documentElement.scrollHeight"), height))
        picture = page.devtools("Page.captureScreenshot")["data"]
        (folder / f"{file}.png").write_bytes(base64.b64decode(picture))

    page.devtools("Emulation.setScrollbarsHidden", hidden=True)
    # The pictures show a folder that is the same on every machine.
    page.js(
        """const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
        Object.defineProperty(document, "hidden", { value: true });
        document.dispatchEvent(new Event("visibilitychange"));
        for (let text; (text = texts.nextNode()); )
            text.data = text.data.replace(/\\/[^ "]*\\/shop\\d+\\/work/g, "/srv");"""
    )
    for scheme in ("dark", "light"):
        save(f"{name}-{scheme}-narrow", scheme, NARROW, 1800)
        save(f"{name}-{scheme}-wide", scheme, WIDE, 1800)
    if name == "overview":
        save("console", "light", 1000, 895)

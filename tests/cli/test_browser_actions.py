"""Acting from the console, and how its pages keep up with a server whose state changes."""

import os
import re
from datetime import datetime, timedelta, timezone
from urllib.parse import quote

import pytest
from browsing import section
from selenium.webdriver import Keys
from serving import PASSWORD, eventually

MARKUP = "<img src=x onerror=alert(1)><i>&amp;'#?"
LENIENT = 'PROPERTIES ("strict_mode" = "true", "max_filter_ratio" = "1")'
FAR = "EVERY 1 DAY STARTS '2099-01-01 06:00:00'"


@pytest.fixture
def page(server, console):
    return console.log_in(server)


def notice(page, *wanted):
    return page.shows(*wanted, within="#notice", hurry=False)


def state(page, word):
    page.until(lambda: page.texts(".title .word") == [word])


def test_an_empty_home_and_then_runs_that_fail_without_loading(lade, page):
    page.open("/").shows("All is well", "No loads yet", "Nothing was loaded")
    page.open("/jobs").shows("No scheduled jobs", "Nothing streams")
    page.open("/tables").shows("A table appears here")
    page.open("/load?label=none").shows("Not found")

    lade.sql(
        f"""CREATE TABLE gone (k INT);
        CREATE JOB orphan ON SCHEDULE {FAR} DO INSERT INTO gone VALUES (1);
        DROP TABLE gone;
        CREATE JOB quiet ON SCHEDULE {FAR} DO LOAD LABEL feed (DATA INFILE ("*.csv") INTO TABLE t)
        PROPERTIES ("skip_loaded_files" = "true", "expect_new_within" = "1h")"""
    )
    page.open("/")
    lade.refused("RUN JOB orphan")
    lade.refused("RUN JOB quiet")
    page.shows("Job orphan failed", '"gone"', "No new files have come", within=section("attention"))
    page.follow("Job orphan")
    page.shows("The last run failed", '"gone"', "Try this run again")
    page.expect_errors("404")


def test_rejects_from_s3_are_downloaded_corrected_and_replayed(
    lade, bucket, server, page, tmp_path
):
    bucket.put("a.csv", "1\ta\nx\tb\ny\tc\n")
    lade.sql(
        f"""LOAD LABEL feed (DATA INFILE ("{bucket.url}/a.csv") INTO TABLE t)
        WITH S3 ({bucket.login()}) {LENIENT}"""
    )
    folder = tmp_path / "downloads"
    page.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
    text = page.open("/load?label=feed").shows(f"{bucket.url}/a.csv:2")
    assert bucket.properties["s3.secret_key"] not in text
    page.click("Download 2 rows")
    (file,) = eventually(lambda: [path for path in folder.glob("*.csv") if path.stat().st_size])
    assert file.read_text() == "x\tb\ny\tc\n"

    file.write_text("2\tb\n3\tc\n")
    page.find("[type=file]").send_keys(str(file))
    page.click("Each row")
    polls = page.calls("load")
    page.until(lambda: page.calls("load") > polls + 1)
    assert page.find("details.fold").get_property("open")
    page.click("Replay")
    page.confirm("Replay")
    notice(page, "loaded 2 rows")
    page.shows("finished", within=section("Replays"))
    assert lade.rows("SELECT k FROM t ORDER BY k") == [("1",), ("2",), ("3",)]
    page.shows("have been replayed", within=".remedy")
    assert page.buttons() == ["Download 2 rows"]


def test_a_job_is_run_paused_and_taken_on_from_its_failed_step(lade, page):
    lade.sql(
        f"""CREATE JOB j ON SCHEDULE {FAR} DO BEGIN
            INSERT INTO t VALUES (1, 'first step');
            LOAD LABEL feed (DATA INFILE ("late.csv") INTO TABLE t);
        END"""
    )
    page.open("/job?name=j").click("Run now")
    assert page.focused() == "Go back"
    page.press(Keys.ESCAPE)
    page.until(lambda: page.focused() == "Run now")
    page.press(Keys.ENTER, Keys.TAB, Keys.ENTER)
    notice(page, "is queued")
    state(page, "failed")
    assert page.calls("job/run") == 1
    page.open("/").shows("late.csv", within=section("needs attention"))
    page.follow("", within=".problems")

    lade.file("late.csv", "2\tsecond step\n")
    page.click("Go on from step 2")
    page.confirm("Go on")
    state(page, "idle")
    assert lade.rows("SELECT k FROM t ORDER BY k") == [("1",), ("2",)]

    page.click("Pause")
    state(page, "paused")
    page.until(lambda: not page.texts("[aria-disabled]"))
    assert page.focused() == "Resume"
    page.press(Keys.ENTER)
    state(page, "idle")
    page.open("/").shows("All is well")


def test_an_action_shows_its_warning_or_error(lade, need, page):
    lade.sql(
        f"CREATE JOB j ON SCHEDULE {FAR} DO BEGIN INSERT INTO t VALUES (1, 'a'); ASSERT 1 = 2; END"
    )
    # A run in the same second would be this run again, and give no warning.
    lade.set_clock(need, f"{datetime.now(timezone.utc) - timedelta(minutes=1):%F %T}")
    lade.refused("RUN JOB j")
    lade.prefix = []
    page.open("/job?name=j").click("Run now")
    page.confirm("Run now")
    notice(page, "Warning: ")
    page.click("Run now")
    lade.sql("DROP JOB j")
    page.confirm("Run now")
    notice(page, '"j"')
    page.click("Dismiss")
    assert page.texts("#notice") == [""]
    page.expect_errors("404")


def test_a_run_and_queued_loads_are_cancelled(lade, page):
    os.mkfifo(lade.work / "slow.csv")
    slow = 'DATA INFILE ("slow.csv") INTO TABLE t'
    lade.sql(
        f"""CREATE DATABASE other; CREATE TABLE other.t (k INT, v STRING);
        SET GLOBAL max_running_jobs = 1;
        CREATE JOB j ON SCHEDULE {FAR} DO LOAD LABEL slow ({slow})"""
    )
    page.open("/job?name=j").click("Run now")
    page.confirm("Run now")
    state(page, "running")
    lade.sql(f"LOAD LABEL db.twin ({slow}); LOAD LABEL other.twin ({slow})", command="submit")
    for database in ("db", "other"):
        page.open("/load?label=twin").shows("Several databases")
        row = next(n for n, text in enumerate(page.texts("tbody tr"), 1) if database in text)
        page.follow("twin", within=f"tbody tr:nth-child({row})")
        page.click("Cancel load")
        page.confirm("Cancel load")
        state(page, "cancelled")
        assert page.buttons() == []
    page.open("/job?name=j").click("Cancel run")
    page.confirm("Cancel run")
    page.shows("cancelled", within=section("Runs"))
    page.expect_errors("300")


def test_a_routine_load_shows_why_it_paused_and_has_its_rejects_replayed(lade, kafka, page):
    kafka.send("1\ta", "2\tb")
    lade.sql(
        f"""CREATE ROUTINE LOAD news ON t
        PROPERTIES ("max_batch_interval" = "1", "strict_mode" = "true")
        FROM KAFKA ("kafka_broker_list" = "{kafka.address}", "kafka_topic" = "news",
            "property.kafka_default_offsets" = "OFFSET_BEGINNING")"""
    )
    page.open("/jobs").follow("news")
    page.shows("Lag 0 messages", "Loaded 2", "Partition 1")
    page.click("Pause")
    state(page, "paused")
    kafka.send("bad\tc")
    page.click("Resume")
    notice(page, "resumed")
    page.shows("max_error_number", within=".callout")
    state(page, "paused")
    page.open("/").shows("news", "max_error_number", within=section("attention"))
    page.open("/history?job=news").follow("", within=".name")
    page.shows("1 rejected row", "topic news, partition 0:2")
    page.find("[type=file]").send_keys(str(lade.file("fixed.csv", "3\tc\n")))
    page.click("Replay")
    page.confirm("Replay")
    notice(page, "loaded 1 row")
    page.follow("news", within=".facts")
    page.shows("Routine Load", "Rejected 1")


def test_markup_stays_text_on_every_page(lade, page):
    lade.deliver(f"{MARKUP[:-1]}.csv", f"1\ta\n{MARKUP}\tb\n")
    lade.deliver(f"{MARKUP[:-1]}.txt", f"{MARKUP}\tb\n")
    table = f"`{MARKUP}`"
    lade.sql(
        f"""CREATE TABLE {table} (k INT NOT NULL, v STRING);
        CREATE JOB `{MARKUP}` ON SCHEDULE {FAR} COMMENT "{MARKUP}"
            DO LOAD LABEL feed (DATA INFILE ("*.csv") INTO TABLE {table}) {LENIENT};
        CREATE JOB `after{MARKUP}` ON SCHEDULE AFTER JOB `{MARKUP}`
            DO ASSERT 1 = 2 COMMENT "{MARKUP}";
        CREATE JOB `s{MARKUP}` ON STREAMING DO INSERT INTO {table}
            SELECT c1, c2 FROM LOCAL("file_path" = "*.txt", "format" = "csv")"""
    )
    lade.refused(f"RUN JOB `{MARKUP}`")

    def check():
        page.shows(MARKUP)
        assert page.texts("main :is(img, i), dialog :is(img, i), #notice :is(img, i)") == []

    for path in ("/", "/history", "/tables"):
        page.open(path)
        check()
    for link in (f"db.{MARKUP}", "feed_", MARKUP, "Jobs", f"s{MARKUP}"):
        page.follow(link, within="main")
        check()
    state(page, "paused")
    page.click("Resume")
    notice(page, f"s{MARKUP} is resumed")
    check()
    page.open(f"/history?job={quote(MARKUP)}&label={quote(MARKUP)}&before=9")
    assert page.find("[name=label]").get_property("value") == MARKUP
    page.open(f"/job?name=no{quote(MARKUP)}")
    check()
    page.expect_errors("404")


def test_a_poll_leaves_what_the_user_is_doing_alone(server, page):
    for number in range(15):
        server.push("1\ta\n", label=f"push_{number}")
    page.open("/history?label=push").find("[name=table]").send_keys("half a na")
    page.js("scrollTo(0, 40)")
    with server.open_push(label="push_open"):
        # Unhurried, so this is the page's own timer.
        page.shows("running", "push_open", hurry=False)
        assert page.texts("tbody tr:first-child progress")
        page.press("me")
        assert page.find("[name=table]").get_property("value") == "half a name"
        assert page.js("return scrollY") == 40
        page.js("getSelection().selectAllChildren(document.querySelector('tr:last-child .name'))")
    page.until(lambda: not page.texts("progress"))
    assert page.js("return getSelection().toString()") == "push_0"


def test_a_hidden_tab_does_not_poll(page):
    page.open("/tables")
    timers = page.js(
        """const timers = [];
        window.setTimeout = (work, delay) => timers.push(delay);
        Object.defineProperty(document, "hidden", { value: true, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
        const { refresh } = await import("./console/live.js");
        await refresh();
        const whileHidden = timers.length;
        delete document.hidden;
        await refresh();
        return [whileHidden, timers.length]"""
    )
    assert timers == [0, 1]


def test_a_lost_server_and_an_ended_login_are_told(lade, server, page):
    page.open("/history").find("[name=label]").send_keys("kept")
    server.stop()
    page.shows("The server does not answer", within="#connection")
    server.start()
    lade.sql("ALTER USER admin IDENTIFIED BY 'another'")
    page.shows("Your login has ended", within="#login")
    assert not page.find("main").is_displayed()
    lade.sql(f"ALTER USER admin IDENTIFIED BY '{PASSWORD}'")
    page.press("admin", Keys.TAB, PASSWORD, Keys.ENTER)
    page.until(lambda: page.find("main").is_displayed())
    assert page.find("[name=label]").get_property("value") == "kept"
    assert page.texts("#connection") == [""]
    page.expect_errors("ERR_CONNECTION", "ERR_EMPTY_RESPONSE", "401")


def test_days_and_times_are_the_servers_and_undone_rows_leave_the_chart(lade, serve, console):
    lade.env["TZ"] = "Asia/Kathmandu"
    page = console.log_in(serve())
    lade.deliver("a.csv", "1\ta\n" * 7)
    lade.sql(
        """CREATE TABLE u (k INT, v STRING, file STRING);
        LOAD LABEL wrong (DATA INFILE ("a.csv") INTO TABLE u (k, v))
        PROPERTIES ("source_column" = "file")"""
    )
    page.open("/?by=day").shows("7 rows loaded")
    instant = page.find("tbody time").get_attribute("datetime")
    ((wall,),) = lade.rows(f"SELECT convert_tz('{instant[:19]}', 'UTC', 'Asia/Kathmandu')")
    assert page.texts("tbody time") == [f"just now {wall[:19]}"]
    assert re.search(rf"{wall[:10]}: 7 rows", page.find(".chart svg").get_property("textContent"))
    page.shows("Asia/Kathmandu", within="footer")
    lade.json("undo", "wrong")
    page.shows("undone")
    page.until(lambda: "7 rows loaded" not in page.texts("main")[0])
    page.driver.get("about:blank")

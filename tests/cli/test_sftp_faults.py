"""SFTP over connections that fail, from servers with odd habits, and of files that change."""

import itertools
import os
import random
import signal
import struct
import time

import pytest
from openssh import string
from stores import failure, loaded, numbered_lines, statement, text_of

OPEN, READ, READDIR, STAT, STATUS, DATA, NAME, ATTRS = 3, 5, 12, 17, 101, 103, 104, 105
LINES = numbered_lines(3000)
ONCE = {"sftp.max_retries": 0}
NEW_FILES = 'PROPERTIES ("skip_loaded_files" = "true")'


def reply(request, kind, body):
    return bytes([kind]) + request[1:5] + body


def status(request, code, message=b"No"):
    return reply(request, STATUS, struct.pack(">I", code) + string(message) + string(b""))


def test_a_read_goes_on_from_the_byte_reached(lade, sftp, sftp_proxy):
    size = sftp.put("a.csv", text_of(LINES)).stat().st_size
    # In the greeting, the exchange of keys and the login; then again and again in the file.
    early = [("cut", 0), ("cut", 1300), ("cut", 2200)]
    sftp_proxy.faults = itertools.chain(early, itertools.repeat(("cut", 400000)))
    login = {**sftp.properties, "sftp.max_retries": 3}
    assert loaded(lade, f"{sftp_proxy.url}/*", login) == LINES
    assert sftp_proxy.connections > 10 and sftp_proxy.forwarded < 1.5 * size


def test_a_listing_that_is_cut_starts_again(lade, sftp, sftp_proxy):
    for number in range(400):
        sftp.put(f"{number:03}.csv", f"{number}\n")
    sftp_proxy.faults = iter([("cut", 20000), ("stall", 30000), ("cut", 70000)])
    login = {**sftp.properties, "sftp.connection.request.timeout": 500}
    assert loaded(lade, f"{sftp_proxy.url}/*", login) == [str(number) for number in range(400)]
    assert sftp_proxy.connections >= 4


def test_retries_end(lade, sftp, sftp_proxy):
    sftp.put("a.csv", text_of(LINES))
    url = f"{sftp_proxy.url}/a.csv"
    for fault, changes, message in [
        (("cut", 0), {"sftp.max_retries": 2}, "closed the connection (tried 3 times)"),
        (("cut", 20000), {"sftp.max_retries": 1}, "closed the connection (tried 2 times)"),
        (("stall", 0), {**ONCE, "sftp.connection.timeout": 100}, "log in within 100 ms"),
        (("stall", 20000), {**ONCE, "sftp.connection.request.timeout": 300}, "silent for 300 ms"),
    ]:
        sftp_proxy.faults = itertools.repeat(fault)
        assert message in failure(lade, url, {**sftp.properties, **changes})
    sftp_proxy.__exit__()
    assert "Connection refused" in failure(lade, url, {**sftp.properties, **ONCE})


@pytest.mark.parametrize("after", [0, 2200, 500000])
def test_a_signal_ends_any_wait(lade, sftp, sftp_proxy, after):
    sftp.put("a.csv", text_of(LINES))
    sftp_proxy.faults = itertools.repeat(("stall", after))
    script = statement(f"{sftp_proxy.url}/a.csv", sftp.properties)
    with lade.start("run", "--database", "db", "-e", script) as process:
        assert sftp_proxy.has_stalled.wait(30)
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=3)
    assert process.returncode > 0 and lade.rows("SELECT count(*) FROM t") == [("0",)]


def test_keys_are_exchanged_again_during_a_read(lade, sftp):
    sftp.put("a.csv", text_of(LINES))
    with sftp.sshd.serve("RekeyLimit 200K") as port:
        assert loaded(lade, f"{sftp.url_at(port)}/a.csv", {**sftp.properties, **ONCE}) == LINES


def test_a_file_that_changes_while_it_is_read(lade, sftp, sftp_script):
    def rewrite():
        with open(path, "r+") as file:
            file.write("9")

    def append():
        times = path.stat()
        with open(path, "a") as file:
            file.write("9\n")
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

    def respond(request, forward):
        if request[0] == READ and changes:
            changes.pop()()
            if hangs_up:
                return None
        return forward(request)

    sftp_script.respond = respond
    for content, change, hangs_up in [
        (LINES, rewrite, False),
        (LINES, rewrite, True),
        (LINES, lambda: os.truncate(path, 10), False),
        (LINES, lambda: sftp.put("new", text_of(LINES[::-1]), age=5).rename(path), True),
        (LINES, lambda: path.unlink(), False),
        (["1"], append, False),
        ([], append, False),
    ]:
        path, changes = sftp.put("a.csv", text_of(content)), [change]
        said = failure(lade, f"{sftp_script.url}/a.csv", sftp.properties)
        assert "changed while it was being loaded" in said


def test_a_new_file_is_read_only_once_its_second_is_over(lade, sftp, sftp_script):
    """Until then, it could be written to without a change of its version."""
    moments = {}

    def respond(request, forward):
        moments.setdefault(request[0], time.monotonic())
        return forward(request)

    sftp_script.respond = respond
    sftp.put("a.csv", "1\n", age=30)  # as from a server whose clock is behind
    assert loaded(lade, f"{sftp_script.url}/a.csv", sftp.properties) == ["1"]
    assert moments[OPEN] - moments[STAT] > 1


def test_the_ledger_leaves_an_upload_and_sees_a_change(lade, sftp, sftp_script):
    def respond(request, forward):
        answer = forward(request)
        if request[0] == READDIR and answer[0] == STATUS and uploads:
            sftp.put(uploads.pop(), "2\n3\n", age=100)
        return answer

    sftp_script.respond, uploads = respond, ["b.csv"]
    sftp.put("a.csv", "1\n")
    sftp.put("b.csv", "2\n", age=30)
    load = f"{statement(f'{sftp_script.url}/*', sftp.properties)} {NEW_FILES}"
    for lines in ("1", "123", "123"):
        assert lade.rows(f"{load}; SELECT line FROM t") == [(line,) for line in lines]
    sftp.put("c.csv", "4\n", age=100)
    patient = load.replace('"true"', '"true", "min_file_age" = "10min"')
    assert lade.rows(f"{patient}; SELECT count(*) FROM t") == [("3",)]
    sftp.put("a.csv", "9\n", age=3000)
    assert "changed" in lade.refused(load)


def test_servers_that_give_little(lade, sftp, sftp_script):
    """Short reads, and listings without attributes, are within the protocol."""
    chance = random.Random(1)

    def respond(request, forward):
        if request[0] == READ:
            length = int.from_bytes(request[-4:], "big")
            return forward(request[:-4] + struct.pack(">I", min(length, chance.randint(1, 40000))))
        answer = forward(request)
        if answer[0] != NAME:
            return answer
        names = [string(name) + string(b"") + bytes(4) for name in [b"a.csv", b"in"] * 2]
        return reply(request, NAME, struct.pack(">I", 1) + names[b"a.csv" not in answer])

    sftp_script.respond = respond
    sftp.put("in/a.csv", text_of(LINES))
    assert loaded(lade, f"{sftp_script.url}/**/*.csv", sftp.properties) == LINES


def test_wrong_replies_load_nothing(lade, sftp, sftp_script):
    sftp.put("a.csv", "1\n2\n")
    one_name = struct.pack(">I", 1)
    for kind, wrong, message in [
        (READ, lambda asked: status(asked, 1), "sends less of"),
        (READ, lambda asked: reply(asked, DATA, string(b"")), "sends less of"),
        (READ, lambda asked: reply(asked, DATA, string(b"1")), "sends more of"),
        (READ, lambda asked: reply(asked, DATA, string(b"1\n" * 9)), "a.csv"),
        (READ, lambda asked: reply(asked, DATA, string(b"1\n2\n")[:-1]), "malformed"),
        (READ, lambda asked: status(asked, 4, b"Disk\x1b error"), "error (SFTP status 4)"),
        (READ, lambda asked: status(asked, 0), "does not fit"),
        (STAT, lambda asked: reply(asked, ATTRS, bytes(4)), "changed"),
        (READDIR, lambda asked: status(asked, 2), "cannot list the folder"),
        (READDIR, lambda asked: reply(asked, NAME, bytes(4)), "breaks off"),
        (READDIR, lambda asked: reply(asked, NAME, one_name), "malformed"),
        (READDIR, lambda asked: reply(asked, NAME, one_name + string(b"../a") + bytes(8)), "../a"),
    ]:
        sftp_script.respond = lambda asked, forward: (wrong if asked[0] == kind else forward)(asked)
        said = failure(lade, f"{sftp_script.url}/*", sftp.properties)
        assert message in said and "\x1b" not in said


def test_a_login_script_that_prints(lade, sftp):
    with sftp.sshd.serve("ForceCommand echo Welcome aboard; exec cat") as port:
        assert 'but with "Welcome' in failure(lade, f"{sftp.url_at(port)}/*", sftp.properties)

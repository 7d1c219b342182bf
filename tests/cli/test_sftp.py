"""Files on a real OpenSSH server: logins, host keys, patterns, resources."""

import gzip
import io
import os
import socket
import zipfile
from pathlib import Path
from urllib.parse import quote

import pymysql
import pytest
from capturing import eventually
from openssh import PASSWORD, USER
from servers import HOST, pairs, run
from stores import AWKWARD_NAMES, assert_never_shown, failure, loaded, matched, statement

BY_PASSWORD = {"sftp.key_file": None, "password": PASSWORD}
STRANGE_KEY = "SHA256:" + "A" * 43


def test_patterns_names_and_links(lade, sftp):
    names = [*AWKWARD_NAMES, " lead", "trail ", "a -> b", "two\nlines", "-rw", "back\\slash"]
    for number, name in enumerate(names):
        sftp.put(f"odd/{name}/{name}", f"{number}\n")
    files = loaded(lade, f"{sftp.url}/odd/*/*", sftp.properties, column="file")
    assert sorted(files) == sorted(f"{sftp.url}/odd/{name}/{name}" for name in names)
    spelt_out = [f"{sftp.url}/odd/{name}/{name}" for name in AWKWARD_NAMES if "*" not in name]
    assert loaded(lade, spelt_out, sftp.properties, column="file") == sorted(spelt_out)

    for name in ["a.csv", "b.txt", "x/c.csv", "x/y/d.csv", "_tmp/e.csv", ".f.csv"]:
        sftp.put(f"t/{name}", f"{name}\n")
    sftp.put("t/empty.csv", "")
    (sftp.path / "t/link.csv").symlink_to("b.txt")
    (sftp.path / "t/loop").symlink_to(".")
    os.mkfifo(sftp.path / "t/pipe.csv")
    for pattern, lines in {
        "**/*.csv": ["a.csv", "b.txt", "x/c.csv", "x/y/d.csv"],
        "{a,x/c,missing}.csv": ["a.csv", "x/c.csv"],
        "*/?.csv": ["a.csv", "x/c.csv"],
    }.items():
        assert loaded(lade, f"{sftp.url}/t/{pattern}", sftp.properties) == lines
    for pattern, message in {
        "pipe.csv": "is not a plain file",
        "a.cvs": f'Did you mean "{sftp.url}/t/a.csv"?',
        "x": "That is a folder.",
        "a.csv/*": "no file matches",
    }.items():
        assert message in failure(lade, f"{sftp.url}/t/{pattern}", sftp.properties)


def test_what_cannot_be_read_is_not_passed_over(lade, sftp):
    file = sftp.put("in/closed/a.csv", "1\n")
    sftp.put("in/b.csv", "2\n")
    for path, mode, message in [
        (file, 0, f'cannot read "{sftp.url}/in/closed/a.csv": Permission denied'),
        (file.parent, 0, f'cannot list the folder "{sftp.url}/in/closed/": Permission denied'),
        (file.parent, 0o444, f'cannot list the folder "{sftp.url}/in/closed/": Permission denied'),
    ]:
        path.chmod(mode)
        said = failure(lade, f"{sftp.url}/in/**/*.csv", sftp.properties)
        path.chmod(0o755)
        assert message in said
    (sftp.path / "in/broken.csv").symlink_to("nowhere")
    assert "broken.csv" in failure(lade, f"{sftp.url}/in/*.csv", sftp.properties)


def test_many_files_and_patterns_share_one_connection(lade, sftp, sftp_proxy):
    for number in range(1200):
        sftp.put(f"{number:04}.csv", f"{number}\n")
    urls = [f"{sftp_proxy.url}/{digit}*" for digit in "01"]
    assert loaded(lade, urls, sftp.properties) == [str(number) for number in range(1200)]
    assert sftp_proxy.connections == 1


def test_sizes_are_exact_beyond_32_bits(lade, sftp):
    os.truncate(sftp.put("large.csv", "1\n" * 100000), 5 * 2**30 + 1)
    os.utime(sftp.path / "large.csv", (0, 2**31 + 7))
    login = f"WITH BROKER ({sftp.login()})"
    lade.sql(f'CREATE TABLE t (n INT); MARK FILES ("{sftp.url}/*") LOADED INTO TABLE t {login}')
    assert str(5 * 2**30 + 1) in lade.rows("SHOW LOADED FILES FROM t")[0]


def test_keys(lade, sftp):
    sftp.put("a.csv", "1\n")
    sshd, url = sftp.sshd, f"{sftp.url}/a.csv"
    locked = sshd.authorize("locked", "ecdsa", "-N", "hush-phrase", "-a", "1")
    old = sshd.authorize("old", "rsa", "-N", "hush-phrase", "-m", "PEM")
    windows = lade.file("windows", b"\xef\xbb\xbf" + sshd.key.read_bytes().replace(b"\n", b"\r\n"))
    lade.env["KEY"] = sshd.key.read_text()
    for changes in [
        {"sftp.key_file": locked, "sftp.key_passphrase": "hush-phrase"},
        {"sftp.key_file": old, "sftp.key_passphrase": "hush-phrase"},
        {"sftp.key_file": windows.name},
        {"sftp.key_file": "~/windows"},
        {"sftp.key_file": None, "sftp.private_key": "${env:KEY}"},
    ]:
        assert loaded(lade, url, {**sftp.properties, **changes}) == ["1"]
    lade.file(".ssh/id_ed25519", sshd.key.read_text())
    for changes, message in [
        ({"sftp.key_file": locked}, "It is encrypted."),
        ({"sftp.key_file": old}, "It is encrypted."),
        ({"sftp.key_file": locked, "sftp.key_passphrase": "hush-no"}, 'passphrase" is wrong'),
        ({"sftp.key_file": f"{sshd.key}.pub"}, "not the public one"),
        ({"sftp.key_file": lade.file("a.ppk", "PuTTY-User-Key-File-3: ssh-rsa\n")}, "puttygen"),
        ({"sftp.key_file": "absent"}, "cannot read the key file"),
        ({"sftp.key_file": sshd.host_keys["rsa"]}, "that the server has the public key"),
        ({"sftp.key_file": None}, 'It asks for a key. Set "sftp.key_file".'),
    ]:
        said = failure(lade, url, {**sftp.properties, **changes})
        assert message in said and "hush" not in said
    assert_never_shown(lade, "hush")
    assert_never_shown(lade, lade.env["KEY"].splitlines()[2])


def test_passwords(lade, sftp, sftp_proxy):
    sftp.put("a.csv", "1\n")
    port, trust = sftp.sshd.port, {**sftp.properties, "sftp.key_file": None}
    in_url = sftp.url_at(port, f"{USER}:{quote(PASSWORD, safe='')}")
    without_user = sftp.url.replace(f"{USER}@", "")
    other = sftp.url_at(port, "other%40example.com")
    for url, changes, shown in [
        (sftp.url, BY_PASSWORD, sftp.url),
        (in_url, {"sftp.key_file": None}, sftp.url),
        (without_user, {**BY_PASSWORD, "username": USER}, sftp.url),
        (sftp.url_at(port, "other@example.com"), BY_PASSWORD, other),
        (sftp.url_at(port, "key-first"), {"password": PASSWORD}, None),
        (sftp.url_at(port, "password-first"), {"password": PASSWORD}, None),
    ]:
        files = loaded(lade, f"{url}/*", {**sftp.properties, **changes}, column="file")
        assert files == [f"{shown or url}/a.csv"]
    said = [
        failure(lade, f"{sftp.url_at(sftp_proxy.port, f'{USER}:hush-no')}/*", trust),
        failure(lade, f"{sftp.url_at(port, 'key-first')}/*", sftp.properties),
        failure(lade, f"{in_url}/none*", trust),
        lade.sql(statement(f"{in_url}/*", trust), command="check"),
        lade.sql("EXPLAIN" + statement(f"{in_url}/*", trust).split(";")[1]),
        lade.sql("SHOW LOAD"),
    ]
    assert "Check the user's name and the password." in said[0] and sftp_proxy.connections == 1
    assert "It asks for a password." in said[1]
    assert f'no file matches "{sftp.url}/none*"' in said[2]
    assert_never_shown(lade, "hush", said)


def test_keyboard_interactive(lade, sftp):
    sftp.put("a.csv", "1\n")
    login = {**sftp.properties, **BY_PASSWORD, "password": "hush"}
    with sftp.sshd.serve_with_prompts(1) as port:
        assert loaded(lade, f"{sftp.url_at(port)}/*", login) == ["1"]
        said = failure(lade, f"{sftp.url_at(port)}/*", {**login, "password": "no"})
        assert "did not accept the login" in said
    with sftp.sshd.serve_with_prompts(2) as port:
        assert "asks for more than a password" in failure(lade, f"{sftp.url_at(port)}/*", login)


def test_fingerprints(lade, sftp):
    sftp.put("a.csv", "1\n")
    url, prints = f"{sftp.url}/a.csv", sftp.sshd.fingerprints
    for given in [prints["rsa"], f"{STRANGE_KEY}, {prints['ed25519']}="]:
        assert loaded(lade, url, {**sftp.properties, "sftp.host_key": given}) == ["1"]
    with sftp.sshd.serve("LogLevel DEBUG") as port:
        login = {**BY_PASSWORD, "sftp.host_key": STRANGE_KEY}
        said = failure(lade, f"{sftp.url_at(port)}/a.csv", login)
    assert f'not the one in "sftp.host_key": the server shows {prints["ed25519"]}' in said
    log = (sftp.sshd.folder / f"{port}.log").read_text()
    assert "KEX done" in log and "userauth-request" not in log


def test_known_hosts(lade, sftp):
    sftp.put("a.csv", "1\n")
    sshd, url, login = sftp.sshd, f"{sftp.url}/a.csv", {"sftp.key_file": sftp.sshd.key}
    ed25519, rsa, wrong = (
        Path(f"{key}.pub").read_text() for key in [*sshd.host_keys.values(), sshd.key]
    )
    name = f"[{HOST}]:{sshd.port}"
    assert f'"sftp.host_key" = "{sshd.fingerprints["ed25519"]}"' in failure(lade, url, login)
    assert not (lade.work / ".ssh").exists()
    for content, verdict in {
        f"{HOST} {ed25519}": "is not known",
        f"{name} {wrong}": "has changed",
        f"{name} {ed25519}@revoked * {ed25519}": "is revoked",
    }.items():
        lade.file(".ssh/known_hosts", content)
        assert f"{verdict}: the server shows {sshd.fingerprints['ed25519']}" in failure(
            lade, url, login
        )
    lade.file(".ssh/config", "Host *\nPort 1\nUser nobody\nProxyCommand false\n")
    for content in [f"{name} {rsa}", f"# old\r\n{name} {wrong}a.example,{name} {ed25519}"]:
        lade.file(".ssh/known_hosts", content)
        assert loaded(lade, url, login) == ["1"]
    lade.file(".ssh/known_hosts", f"{name} {wrong}")
    hashed = lade.file("100%d hosts", f"{name} {rsa}")
    run(["ssh-keygen", "-Hf", hashed])
    assert HOST not in hashed.read_text()
    assert loaded(lade, url, {**login, "sftp.known_hosts": hashed.name}) == ["1"]


def test_an_old_server_needs_consent(lade, sftp):
    sftp.put("a.csv", "1\n")
    options = ["HostKeyAlgorithms ssh-rsa", "PubkeyAcceptedAlgorithms ssh-rsa", "MACs hmac-sha1"]
    options += ["KexAlgorithms diffie-hellman-group14-sha1", "Ciphers aes128-cbc"]
    login = {"sftp.host_key": sftp.sshd.fingerprints["rsa"]}
    login["sftp.key_file"] = sftp.sshd.authorize("rsa", "rsa")
    with sftp.sshd.serve(*options) as port:
        url = f"{sftp.url_at(port)}/a.csv"
        assert '"sftp.legacy_algorithms" = "true"' in failure(lade, url, login)
        assert loaded(lade, url, {**login, "sftp.legacy_algorithms": "true"}) == ["1"]


def test_mistakes_are_refused_without_a_connection(lade, sftp, sftp_proxy):
    url, host = f"{sftp_proxy.url}/a", f"{HOST}:{sftp_proxy.port}"
    for pattern, changes, message in [
        (f"sftp://{host}/a", {}, "the user at"),
        ("sftp:///a", {}, "Write sftp://user@host/path"),
        (f"sftp://u@{HOST}:65536/a", {}, "is not from 1 to 65535"),
        (f"sftp://u@{host}/~/a", {}, "path is absolute"),
        (url, {"sftp.keyfile": "k"}, 'Did you mean "sftp.key_file"?'),
        (url, {"sftp.host_key": "SHA256:short"}, "43 characters"),
        (url, {"sftp.host_key": "no"}, "43 characters"),
        (url, {"sftp.known_hosts": "k"}, "exclude each other"),
        (url, {"username": "another"}, "differs from what the URL says"),
        (url, {"sftp.host": HOST}, "is sent only to that host"),
    ]:
        assert message in failure(lade, pattern, {**sftp.properties, **changes})
    for more in ["", ', "max_file_size" = "5MB"', ', "delete_existing_files" = "true"']:
        said = lade.refused(f'SELECT 1 INTO OUTFILE "{url}/" PROPERTIES ({sftp.login()}{more})')
        assert "is not supported" in said and "Write to a local path" in said
    assert sftp_proxy.connections == 0


def test_archives_table_functions_and_commands(lade, sftp):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("in/a.csv", "1\n")
        members.writestr("in/b.csv", "2\n")
    sftp.put("drop.zip", archive.getvalue())
    assert loaded(lade, f"{sftp.url}/*.zip!/in/*.csv", sftp.properties) == ["1", "2"]
    sftp.put("a.csv.gz", gzip.compress(b"id,name\n1,x\n2,y\n"))
    url = f"{sftp.url}/a.csv.gz"
    assert matched(lade, url, sftp.properties) == [url]
    call = f'S3("uri" = "{url}", "format" = "csv", {sftp.login()})'
    assert lade.rows(f"SELECT min(c1) FROM {call}") == [("1,x",)]
    options = [
        word for key, value in sftp.properties.items() for word in ("--property", f"{key}={value}")
    ]
    lade.json("load", url, "--into", "db.loaded", "--create", *options)
    job = lade.run("infer", url, "--into", "db.inferred", *options)
    assert job.returncode == 0, job.stderr
    lade.sql(job.stdout)
    for table in ("loaded", "inferred"):
        assert lade.rows(f"SELECT * FROM {table}") == [("1", "x"), ("2", "y")]


def test_a_granted_resource_reaches_only_its_account(lade, sftp, server):
    sftp.put("a.csv", "1\n")
    host, path = f"{HOST}:{sftp.sshd.port}", f"{sftp.path}/a.csv"
    own = pairs({"type": "sftp", **sftp.properties})
    lade.sql(
        f"""CREATE TABLE s (n INT);
        CREATE RESOURCE r PROPERTIES ({own}, "sftp.host" = "{host}", "username" = "{USER}");
        CREATE RESOURCE any_user PROPERTIES ({own}, "sftp.host" = "{host}");
        CREATE RESOURCE any_host PROPERTIES ({own}, "username" = "{USER}");
        CREATE RESOURCE secret PROPERTIES ({own}, "sftp.key_passphrase" = "hush");
        CREATE USER u IDENTIFIED BY 'p'; GRANT LOAD_PRIV ON db.* TO u;
        GRANT USAGE_PRIV ON RESOURCE 'r' TO u; GRANT USAGE_PRIV ON RESOURCE 'any_user' TO u;
        GRANT USAGE_PRIV ON RESOURCE 'any_host' TO u"""
    )
    assert "hush" not in str(lade.sql("SHOW RESOURCES"))
    assert "43 characters" in lade.refused(
        'CREATE RESOURCE bad PROPERTIES ("type" = "sftp", "sftp.host_key" = "x")'
    )
    load = 'LOAD LABEL db.l{} (DATA INFILE ("{}") INTO TABLE s) WITH {}'
    with socket.create_server((HOST, 0)) as other, server.connect("u", password="p") as connection:
        elsewhere = f"{HOST}:{other.getsockname()[1]}"
        for url, storage in [
            (f"{sftp.url}/a.csv", f"BROKER ({sftp.login()})"),
            (f"{sftp.url}/a.csv", 'RESOURCE r ("sftp.key_file" = "other")'),
            (f"{sftp.url}/a.csv", "RESOURCE any_user"),
            (f"{sftp.url}/a.csv", "RESOURCE any_host"),
            (f"sftp://{path}", "RESOURCE any_host"),
            (f"sftp://{elsewhere}{path}", "RESOURCE r"),
            (f"sftp://{host}@{elsewhere}{path}", "RESOURCE r"),
            (f"sftp://key-first@{host}{path}", "RESOURCE r"),
            (f"sftp://{USER}:guess@{host}{path}", "RESOURCE r"),
            (f"http://{host}{path}", "RESOURCE r"),
            (f"file://{path}", "RESOURCE r"),
            (path, "RESOURCE r"),
        ]:
            with pytest.raises(pymysql.Error, match="Access denied"):
                connection.cursor().execute(load.format(0, url, storage))
        for number, start in enumerate(["", host, f"{USER}@{host}"]):
            connection.cursor().execute(load.format(number, f"sftp://{start}{path}", "RESOURCE r"))
            lade.await_status(f"db.l{number}", state="FINISHED")
    assert lade.rows("SELECT count(*) FROM s") == [("3",)]


def test_only_the_needed_ranges_of_parquet_are_fetched(lade, sftp, sftp_proxy, py):
    noise = "[__import__('random').Random(n).randbytes(8000) for n in range(1000)]"
    py(f"pq.write_table(pa.table({{'noise': {noise}, 'n': range(1000)}}), 'a.parquet')")
    size = sftp.put("a.parquet", (lade.work / "a.parquet").read_bytes()).stat().st_size
    data = f'DATA INFILE ("{sftp_proxy.url}/a.parquet") INTO TABLE t'
    load = f"CREATE TABLE t (n INT); LOAD LABEL l ({data}) WITH BROKER ({sftp.login()})"
    assert lade.rows(f"{load}; SELECT sum(n) FROM t") == [("499500",)]
    assert sftp_proxy.forwarded < size / 2


def test_each_file_commits_by_itself_and_rejects_are_replayed(lade, sftp, sftp_proxy):
    for name, content in {"a": "1\n", "b": "2\n", "c": "3\nx\n"}.items():
        sftp.put(f"{name}.csv", content)
    url = sftp.url_at(sftp_proxy.port, f"{USER}:{quote(PASSWORD, safe='')}")
    options = {"skip_loaded_files": "true", "commit_per_file": "true", "strict_mode": "true"}
    load = f"""LOAD LABEL l (DATA INFILE ("{url}/*.csv") INTO TABLE t)
        WITH BROKER ({sftp.login({"sftp.key_file": None})})
        PROPERTIES ({pairs(options)}, "max_filter_ratio" = "1")"""
    label = lade.load(f"CREATE TABLE t (n INT); {load}")["label"]
    assert sftp_proxy.connections == 1
    lade.json("replay", f"db.{label}", lade.file("fix.csv", "4\n"))
    assert lade.rows(f"{load}; SELECT n FROM t") == [("1",), ("2",), ("3",), ("4",)]
    assert_never_shown(lade, "hush")


def test_a_streaming_job_takes_files_as_they_come(lade, sftp, server):
    call = f'S3("uri" = "{sftp.url}/*.csv", "format" = "csv", {sftp.login()})'
    sftp.put("b.csv", "1\n")
    lade.sql(
        f"""CREATE TABLE s (n INT); CREATE JOB j PROPERTIES ("max_interval" = "1") ON STREAMING
        DO INSERT INTO s SELECT c1 FROM {call}"""
    )
    eventually(lambda: lade.rows("SELECT n FROM s"), [("1",)])
    sftp.put(".a.csv", "2\n").rename(sftp.path / "a.csv")
    eventually(lambda: lade.rows("SELECT n FROM s"), [("1",), ("2",)])

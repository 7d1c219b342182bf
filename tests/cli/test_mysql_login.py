"""MySQL's URLs, option files and TLS."""

from urllib.parse import quote

import pytest
from mysql import KINDS
from servers import HOST, free_ports, make_certificate

SECRET = "hush/@:?#%& é'"


@pytest.fixture
def lade(lade):
    lade.env["HOME"] = str(lade.work)
    return lade


def bind(lade, url):
    return lade.attempt(
        f'DROP DATABASE IF EXISTS m; CREATE DATABASE m PROPERTIES ("source" = "{url}")'
    )


def fault(lade, url):
    done = bind(lade, url)
    assert done.returncode == 1 and "hush" not in done.stderr + done.stdout, done.stderr
    return done.stderr


def session_of(lade, url, sql="SELECT CURRENT_USER()"):
    done = bind(lade, url)
    assert done.returncode == 0, done.stderr
    return lade.rows(f'SELECT * FROM query("catalog" = "m", "query" = "{sql}")')[0][-1]


def test_bad_urls_are_refused_without_their_password(lade):
    server = f"{HOST}:{free_ports(1)[0]}"
    for url, cause in {
        f"u:hush/x@{server}/d": "percent-encode",
        f"u:hush%zz@{server}/d": "percent-encode",
        f"u:hush%00@{server}/d": "%00",
        f"u:hush?x@{server}/d": "unknown parameter",
        f"u:hush@{HOST}:99999/d": "port",
        f"u:hush@{server}/d?sslmode=x": 'Did you mean "ssl-mode"',
        f"u:hush@{server}/d?ssl-mode=on": "VERIFY_IDENTITY",
        f"u:hush@{server}/d?ssl-mode=VERIFY_CA": "ssl-ca",
        f"u:hush@{server}/d?ssl-ca": "no value",
        f"u:hush@{server}/d?defaults-file=none": "cannot open option file",
        f"u@{server}/d?password=hush": "that the server is running",
    }.items():
        assert cause in fault(lade, f"mysql://{url}"), url


@pytest.mark.parametrize("kind", KINDS)
def test_passwords_come_from_the_url_or_a_file(lade, new_mysql, kind):
    database = new_mysql(kind)
    user, port = f"u{database.name}", database.server.port
    spelt = SECRET.replace("'", "''")
    database.sql(f"CREATE USER {user} IDENTIFIED BY '{spelt}'; GRANT SELECT ON * TO {user}")
    place, plain = f"{HOST}:{port}/{database.name}", "ssl-mode=DISABLED"

    assert session_of(lade, f"mysql://{user}:{quote(SECRET, '')}@{place}?{plain}") == f"{user}@%"
    assert "hush" not in str(lade.sql("SHOW CREATE DATABASE m"))
    assert "Access denied" in fault(lade, f"mysql://{user}:hush@{place}?{plain}")
    assert "create-database=true" in fault(lade, f"mysql://root@{place}x?{plain}")

    lade.file("secret.cnf", f'[client]\npassword = "{SECRET}" # remark\n[mysql]\npassword = no\n')
    lade.file(
        ".my.cnf",
        f"""[client]\nuser={user}\nhost={HOST}\nport={port}\nsocket={lade.work}/none\nskip-ssl
        default-character-set=latin1\n!include {lade.work}/secret.cnf\n""",
    )
    assert session_of(lade, f"mysql://{place}") == f"{user}@%"
    lade.file(".my.cnf", "[client]\nssl-fp=ab\n")
    assert '"ssl-fp"' in fault(lade, f"mysql://{user}@{place}")
    assert session_of(lade, f"mysql://{user}@{place}?defaults-file=secret.cnf") == f"{user}@%"
    by_socket = f"mysql://root@/{database.name}?{plain}&socket={database.server.folder}/socket"
    assert session_of(lade, f"{by_socket}&defaults-file=/dev/null") == "root@localhost"


@pytest.mark.parametrize("kind", KINDS)
def test_tls_is_as_strict_as_it_was_asked_to_be(lade, new_mysql, kind):
    database = new_mysql(kind)
    server, user = database.server, f"u{database.name}"
    own, other = server.certificate, make_certificate(lade.work)

    def url(query, user="root"):
        return server.url(database.name, user, query)

    cipher = "SHOW SESSION STATUS LIKE 'Ssl_cipher'"
    assert session_of(lade, url("ssl-mode=disabled"), cipher) == ""
    for query in "", f"ssl-mode=VERIFY_IDENTITY&ssl-ca={own}":
        assert session_of(lade, url(query), cipher)
    for query in f"ssl-ca={other}", "ssl-mode=VERIFY_IDENTITY":
        assert "certificate" in fault(lade, url(query))

    lade.file(".my.cnf", "[client]\nskip-ssl\n")
    assert "certificate" in fault(
        lade, url(f"ssl-ca={other}").replace("defaults-file=/dev/null&", "")
    )

    # The same server, by a name that its certificate lacks.
    renamed = url(f"ssl-ca={own}").replace(HOST, "[::ffff:7f00:1]")
    assert bind(lade, renamed).returncode == 0
    assert "TLS" in fault(lade, f"{renamed}&ssl-mode=VERIFY_IDENTITY")

    database.sql(f"CREATE USER {user} REQUIRE X509; GRANT SELECT ON * TO {user}")
    assert "Access denied" in fault(lade, url(f"ssl-ca={own}", user))
    proof = f"ssl-ca={own}&ssl-cert={own}&ssl-key={server.folder}/private.key"
    assert session_of(lade, url(proof, user)) == f"{user}@%"


@pytest.mark.parametrize("kind", KINDS)
def test_a_database_is_created_only_where_that_was_meant(lade, mysql_servers, kind):
    server = mysql_servers(kind)
    bind = 'CREATE DATABASE `its own` PROPERTIES ("{}"="{}"); CREATE TABLE `its own`.t (k INT)'
    lade.sql(bind.format("target", server.url("")), command="check")
    lade.refused(bind.format("source", server.url("typo") + "&create-database=true"))
    assert "create-database=true" in lade.refused(bind.format("target", server.url("typo")))
    assert {"its own", "typo"} & set(server.sql("SHOW DATABASES")) == set()
    lade.sql(bind.format("target", server.url("")) + "; INSERT INTO `its own`.t VALUES (1)")
    lade.json("sync", "its own", server.url("made") + "&create-database=true")
    assert server.sql("SELECT * FROM made.t; DROP DATABASE made; DROP DATABASE `its own`") == ["1"]

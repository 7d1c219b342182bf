"""Reads a page of the manual, and does what it shows. doc/architecture.md has the conventions."""

import contextlib
import csv
import os
import re
import select
import shlex
import signal
import subprocess
import time
from calendar import timegm
from dataclasses import dataclass
from pathlib import Path
from shutil import copytree

from azurite import sas
from conftest import PROGRAM, ROOT
from mocks import Mock, answer
from servers import ACCESS_KEY, CACHE, HOST, SECRET_KEY, free_ports
from serving import eventually
from spark_cluster import environment
from workbooks import workbook

FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# A command starts with one of these, so that no page can install or build by accident.
PROGRAMS = {"lade", "curl", "mysql", "sqlite3", "cc", "systemd-analyze"}
SHELL_WORDS = set("cat cd chmod cp cut export for gzip kill mkdir mv rm sed tar test until".split())
READERS_HOME = "/home/ann"


@dataclass
class Block:
    line: int
    language: str
    file: str | None
    text: str


def blocks_of(page):
    rest = FENCE.sub("fenced", page)
    assert not re.search(r"```|~~~|\n\n {4}\S", rest), "a block is not between ``` lines"
    for match in FENCE.finditer(page):
        language, _, file = match[1].partition(" ")
        yield Block(page.count("\n", 0, match.start()) + 1, language, file or None, match[2])


def is_whole(command):
    with contextlib.suppress(ValueError):
        return bool(shlex.split(command, comments=True))
    return False


def commands_of(block):
    """Each with the output that is shown for it, which in an `sh` block is None."""
    lines, is_console = block.text.splitlines(), block.language == "console"
    while lines:
        command, shown = lines.pop(0), []
        assert command.startswith("$ ") == is_console, command
        while not is_whole(command.removeprefix("$ ")):
            command += "\n" + lines.pop(0)
        while is_console and lines and not lines[0].startswith("$ "):
            shown.append(lines.pop(0))
        yield command.removeprefix("$ "), "\n".join(shown) if is_console else None


ADDRESSES = [
    r"\b(?!s3[an]?:|az:|file:)[a-z][a-z0-9]*://(?:[^/\s\"']*@)?([^/?\s\"']*)",
    r"([\w.-]+:\d{4,5})\b(?![-:.])",
    r"((?:[\w-]+\.)+(?:com|org|net|io|example|internal|local)(?::\d+)?)(?![\w.])",
    r"\b(\d+\.\d+\.\d+\.\d+(?::\d+)?)",
    r"(?:endpoint|address|broker_list)[\w.]*[\"']? *= *[\"']?(?:\w+://)?([^\s\"']+)",
    r"(?:\s-h|\s--host[= ]) *(\S+)",
]


def stray_addresses(text, ports):
    """Those that are not of the test's own servers."""
    own = {HOST, *(f"{HOST}:{port}" for port in ports)}
    found = {address for pattern in ADDRESSES for address in re.findall(pattern, text)}
    found |= {
        f"{HOST}:{port}" for port in re.findall(r"(?:-P|--http|--mysql) *(\d+)\s", text + " ")
    }
    found |= set(re.findall(rf"://(?:\S*@)?{HOST}(?!:)", text))  # at its protocol's usual port
    return sorted(found - own)


def without_accidents(output):
    """Leaves out the widths of columns, and what differs from run to run."""
    for pattern, stand_in in [
        (r"\b\d+(\.\d+)? s\b", "SECONDS"),
        (r"_[0-9a-f]{8,}\b", "_DIGEST"),
        (r"_\d{8}T\d{6}Z", "_TIME"),
        (r"-{2,}", "--"),
        (r" +", " "),
        (r"(?m)^ | $", ""),
    ]:
        output = re.sub(pattern, stand_in, output)
    return output.strip("\n")


def looks_like(shown, output):
    """A time that is shown also stands for the present, and `…` for anything."""
    clock = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")

    def mark_present(match):
        is_near = abs(timegm(time.strptime(match[0], "%Y-%m-%d %H:%M:%S")) - time.time()) < 86400
        return "NOW" if is_near else match[0]

    def pattern_of(part):
        if clock.fullmatch(part):
            return f"(?:{part}|NOW)"
        return {"…": ".*", "…\n": "(?:.*\n)*"}.get(part) or re.escape(part)

    parts = re.split(rf"({clock.pattern}|(?<![^\n])…\n|…)", without_accidents(shown) + "\n")
    output = clock.sub(mark_present, without_accidents(output)) + "\n"
    return bool(re.fullmatch("".join(map(pattern_of, parts)), output))


class Reader(contextlib.ExitStack):
    """One shell, in an empty folder that stands for `/`. Servers start when they are named."""

    def __init__(self, folder, env, fixture):
        super().__init__()
        self.folder, self.fixture = folder, fixture
        self.root = folder / "root"
        self.work = Path(f"{self.root}{READERS_HOME}")
        copytree(ROOT / "examples", self.work / "examples")
        copytree(ROOT / "include", self.work / "include")
        self.local, self.ports = {}, set()
        # Whatever is sent to a host that no example names, such as Amazon's, ends here.
        self.trap = self.enter_context(Mock())
        self.start_shell(env)

    def start_shell(self, inherited):
        (self.folder / "bin").mkdir()
        (self.folder / "bin/lade").symlink_to(PROGRAM)
        (self.work / "lade").symlink_to(PROGRAM)
        env = {k: v for k, v in inherited.items() if k not in ("LADE_HOME", "XDG_DATA_HOME")}
        env.update(HOME=self.work, PATH=f"{self.folder}/bin:{env['PATH']}", LC_ALL="C.UTF-8")
        env.update(http_proxy=self.trap.url, https_proxy=self.trap.url, no_proxy=HOST)
        env.update(PGHOST=self.folder, MYSQL_UNIX_PORT=self.folder / "none")
        env.update(S3_ACCESS_KEY=ACCESS_KEY, S3_SECRET_KEY=SECRET_KEY, AZURE_SAS=sas())
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        command = ["bash", "-o", "pipefail"]
        self.shell = subprocess.Popen(
            command, cwd=self.work, env=env, start_new_session=True, **pipes
        )
        self.callback(self.stop_shell)

    def stop_shell(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.shell.communicate("kill $(jobs -p) 2>/dev/null; wait\n", timeout=30)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.shell.pid, signal.SIGKILL)
        self.shell.wait()

    def stand_ins(self):
        """For each address that a page may print, how to get the one to use."""
        return {
            "https://minio.example.com": lambda: self.fixture("minio").endpoint,
            "s3://lake": lambda: self.fixture("bucket").url,
            "https://blobs.example.com": lambda: f"http://{HOST}:{self.fixture('azurite').port}",
            "az://drop": lambda: self.fixture("container").url,
            "https://files.example.com": lambda: self.fixture("site").url,
            "https://hooks.example.com": lambda: self.fixture("site").url,
            "namenode.example.com:8020": lambda: f"{HOST}:{self.fixture('hdfs').rpc_ports[0]}",
            "namenode.example.com:9870": lambda: f"{HOST}:{self.fixture('hdfs').web_ports[0]}",
            "acme@sftp.example.com": self.sftp_account,
            "kafka.example.com:9092": lambda: self.fixture("kafka").address,
            "postgresql://loader@db.example.com/app": lambda: self.fixture("pg").url,
            "postgresql://mirror@db.example.com/app": lambda: self.logging("postgres"),
            "mysql://loader@db.example.com/shop": lambda: self.fixture("new_mysql")("mariadb").url,
            "spark://spark.example.com:7077": self.spark_without_a_cluster,
            "8030": lambda: str(*free_ports(1)),
            "9030": lambda: str(*free_ports(1)),
        }

    def logging(self, kind):
        return self.fixture("new_source")(kind).url

    def sftp_account(self):
        drop = self.fixture("sftp")
        for name, key in (("SFTP_KEY_FILE", "sftp.key_file"), ("SFTP_HOST_KEY", "sftp.host_key")):
            print(f"export {name}={shlex.quote(str(drop.properties[key]))}", file=self.shell.stdin)
        return drop.url.removeprefix("sftp://")

    def spark_without_a_cluster(self):
        need = self.fixture("need")
        need("java")
        for name, value in environment(need(CACHE / "spark/bin/python")).items():
            print(f"export {name}={shlex.quote(value)}", file=self.shell.stdin)
        return "local"

    def localize(self, text):
        """The example as it is run. No other way leads from a page to the shell."""
        for printed, start in self.stand_ins().items():
            if re.search(rf"\b{re.escape(printed)}\b", text):
                local = self.local[printed] = self.local.get(printed) or start()
                self.ports.update(re.findall(r"(?:^|:)(\d+)(?:$|/)", local))
                text = re.sub(rf"\b{re.escape(printed)}\b", local, text)
        if re.search(r"\.parquet|delta:", text):
            self.fixture("arrow")
        strays = stray_addresses(text, self.ports)
        assert not strays, f"no local server stands in for {strays}"
        folders = r"(?<![\w.*}!/-])(?=/(backup|etc|home|mnt|opt|srv|var)\b)"
        return re.sub(r"/usr(/local)?/bin/lade\b", PROGRAM, re.sub(folders, str(self.root), text))

    def as_printed(self, output):
        for printed, local in self.local.items():
            output = re.sub(rf"\b{re.escape(local)}\b", printed, output)
        return output.replace(str(self.root), "")

    def put(self, name, text):
        """A file, an object, a page on the web, or a message for each line."""
        scheme, _, rest = name.rpartition("://")
        path = rest.partition("/")[2]
        if scheme == "s3":
            self.fixture("bucket").put(path, text)
        elif scheme == "az":
            self.fixture("container").put(path, text)
        elif scheme == "hdfs":
            self.fixture("hdfs").put(f"/{path}", text)
        elif scheme == "sftp":
            self.fixture("sftp").put(path, text)
        elif scheme == "https":
            site = self.fixture("site")
            others = site.respond
            site.respond = lambda to: answer(200, text) if to.target == f"/{path}" else others(to)
        elif scheme == "kafka":
            self.fixture("kafka").call("topic_create", rest, 1, 1)
            self.fixture("kafka").send(*text.splitlines(), topic=rest)
        else:
            file = self.work / self.localize(name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(self.localize(text))
            if name.endswith(".xlsx"):
                file.write_bytes(workbook(csv.reader(text.splitlines())))
            os.utime(file, (0, time.time() - 60))  # or lade waits to see whether it grows

    def run(self, command):
        """Its exit status and all of its output. With `&` it is a server, and is waited for."""
        log = self.folder / f"{time.monotonic_ns()}.log"
        log.touch()
        print(
            f"{{ {self.localize(command)}\n}} </dev/null >{log} 2>&1; echo $?",
            file=self.shell.stdin,
        )
        assert select.select([self.shell.stdout], [], [], 120)[0], log.read_text()
        status = int(self.shell.stdout.readline())
        if command.endswith("&"):
            eventually(lambda: re.search("serving|FINISHED|error", log.read_text()))
        assert not self.trap.requests, "it called a host that it does not name"
        return status, self.as_printed(log.read_text())

    def run_sql(self, sql):
        (self.folder / "example.sql").write_text(self.localize(sql))
        start = "CREATE DATABASE IF NOT EXISTS db; USE db"
        status, output = self.run(f"lade run -e '{start}' - <{self.folder}/example.sql")
        assert status == 0 and not re.search("warning:| 0 rows loaded", output), output

    def run_command(self, command, shown):
        program = command.split()[0].removeprefix("./")
        assert program in PROGRAMS | SHELL_WORDS, f"the tests do not run {program}"
        if program in PROGRAMS - {"lade"}:
            self.fixture("need")(program)
        status, output = self.run(command)
        assert shown is None or looks_like(shown, output), f"$ {command}\n{output}"
        assert (status != 0) == ("error: " in (shown or "")), f"$ {command}\n{output}"

    def follow(self, block):
        if block.file:
            self.put(block.file, block.text)
        elif block.language == "sql":
            self.run_sql(block.text)
        elif block.language in ("sh", "console"):
            for command, shown in commands_of(block):
                self.run_command(command, shown)
        else:
            assert block.language == "text", "this is neither an example, a file nor a synopsis"

"""A real OpenSSH server on loopback, and relays that damage what it sends.

The server runs without privileges. Its accounts exist only for it, through nss_wrapper.
"""

import contextlib
import itertools
import os
import shutil
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pytest
from servers import HOST, Server, free_ports, pairs, run

USER, PASSWORD = "supplier", "hush/p@ss:1%"
USERS = [USER, "other@example.com", "key-first", "password-first"]
# Root may read everything, and so would never be refused.
UID, GID = (os.geteuid(), os.getegid()) if os.geteuid() else (65534, 65534)
AS_SERVER = {} if os.geteuid() else {"user": UID, "group": GID, "extra_groups": []}


def give_to_server(path):
    os.chown(path, UID, GID, follow_symlinks=False)
    return path


class Sshd:
    """Keys, accounts and files in one folder. `port` is that of a server with the usual options."""

    def __init__(self, need, folder):
        self.need, self.folder, self.numbers = need, give_to_server(folder), itertools.count()
        self.host_keys = {kind: self.make_key(f"host_{kind}", kind) for kind in ("ed25519", "rsa")}
        self.fingerprints = {
            kind: run(["ssh-keygen", "-lf", key]).split()[1] for kind, key in self.host_keys.items()
        }
        for key in self.host_keys.values():
            give_to_server(key)
        self.key = self.authorize("user", "ed25519")
        digest = run(["openssl", "passwd", "-5", PASSWORD]).strip()
        accounts = (f"{user}:{digest}:{UID}:{GID}::{folder}:/bin/sh\n" for user in USERS)
        (folder / "passwd").write_text("".join(accounts))
        (folder / "group").write_text(f"suppliers:x:{GID}:\n")

    def make_key(self, name, kind, *options):
        size = ["-b", "2048"] if kind == "rsa" else []
        command = [self.need("ssh-keygen"), "-qN", "", "-t", kind, *size, *options]
        run([*command, "-f", self.folder / name])
        return self.folder / name

    def authorize(self, name, kind, *options):
        """A new private key that every account takes."""
        key = self.make_key(name, kind, *options)
        with open(self.folder / "authorized_keys", "a") as keys:
            keys.write(Path(f"{key}.pub").read_text())
        return key

    @contextlib.contextmanager
    def serve(self, *options, env={}):
        """The port of a server. The options are lines of sshd_config, and come before the usual."""
        (port,) = free_ports(1)
        lines = [*options, *(f"HostKey {key}" for key in self.host_keys.values())]
        lines += [f"ListenAddress {HOST}:{port}", "PidFile none", "StrictModes no"]
        lines += [f"AuthorizedKeysFile {self.folder}/authorized_keys", "DisableForwarding yes"]
        lines += ["KbdInteractiveAuthentication no", "PermitUserRC no", "MaxStartups 100"]
        lines += ["Subsystem sftp internal-sftp", "ForceCommand internal-sftp"]
        lines += ["Match User key-first", "AuthenticationMethods publickey,password"]
        lines += ["Match User password-first", "AuthenticationMethods password,publickey"]
        config = self.folder / f"{port}.conf"
        config.write_text("\n".join(lines))
        env = {
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": self.folder / "passwd",
            "NSS_WRAPPER_GROUP": self.folder / "group",
            **env,
        }
        command = [self.need("/usr/sbin/sshd"), "-Def", config]
        with Server(command, config.with_suffix(".log"), env=env, **AS_SERVER) as server:
            server.wait_until(lambda: "Server listening" in server.log.read_text())
            yield port

    def serve_with_prompts(self, count):
        """A server that takes only keyboard-interactive logins, and asks so many times."""
        services = self.folder / f"pam-{count}"
        services.mkdir()
        (services / "passwords").write_text(f"{USER}:hush:sshd\n")
        (module,) = Path("/usr/lib").glob("*/pam_wrapper/pam_matrix.so")
        check = f"required {module} passdb={services}/passwords\n"
        rest = "account required pam_permit.so\nsession required pam_permit.so\n"
        (services / "sshd").write_text(f"auth {check}" * count + rest)
        env = {"LD_PRELOAD": "libnss_wrapper.so libpam_wrapper.so", "PAM_WRAPPER": "1"}
        env.update(PAM_WRAPPER_SERVICE_DIR=services)
        options = ["UsePAM yes", "KbdInteractiveAuthentication yes", "PasswordAuthentication no"]
        return self.serve(*options, env=env)


class Drop:
    """A folder on the server. `path` is where it lies on this machine."""

    def __init__(self, sshd):
        self.sshd, self.path = sshd, sshd.folder / f"drop-{next(sshd.numbers)}"
        self.url = self.url_at(sshd.port)
        self.properties = {"sftp.key_file": sshd.key, "sftp.host_key": sshd.fingerprints["ed25519"]}
        self.make_folder(self.path)

    def url_at(self, port, login=USER):
        return f"sftp://{login}@{HOST}:{port}{self.path}"

    def make_folder(self, path):
        if not path.exists():
            self.make_folder(path.parent)
            path.mkdir()
            give_to_server(path)

    def put(self, name, content, age=3600):
        """lade waits a second for a file that is less than a minute old."""
        path = self.path / name
        self.make_folder(path.parent)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (0, time.time() - age))
        return give_to_server(path)

    def login(self, changes={}):
        """The inside of a property list that reaches this folder. None takes a key out."""
        return pairs({**self.properties, **changes})


class Listener(socketserver.ThreadingTCPServer):
    """Gives each connection to `converse`, on a thread of its own."""

    daemon_threads = True

    def __init__(self):
        super().__init__((HOST, 0), None)
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, client, _):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError):
            self.converse(client)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class FaultyProxy(Listener):
    """A TCP proxy. Each connection takes the next of `faults`: "cut" or "stall", and after how
    many of the server's bytes. Once they are used up, it forwards faithfully."""

    def __init__(self, target):
        self.target, self.faults = target, iter([])
        self.connections = self.forwarded = 0
        self.has_stalled = threading.Event()
        super().__init__()

    def converse(self, client):
        self.connections += 1
        fault, left = next(self.faults, (None, 1 << 60))
        with socket.create_connection((HOST, self.target)) as server:
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            upward = threading.Thread(target=self.forward, args=(client, server), daemon=True)
            upward.start()
            while left and (data := server.recv(min(left, 1 << 18))):
                client.sendall(data)
                left -= len(data)
                self.forwarded += len(data)
            if fault == "stall":
                self.has_stalled.set()
                upward.join()
            server.shutdown(socket.SHUT_RDWR)

    def forward(self, client, server):
        with contextlib.suppress(OSError):
            while data := client.recv(1 << 16):
                server.sendall(data)
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)


class Script(Listener):
    """Stands between sshd and OpenSSH's sftp-server, where packets are plain. Set `respond` to a
    function of a request and of `forward`, which gives the real reply. None hangs up. Packets
    lack their length."""

    def __init__(self, program):
        self.program = program
        self.respond = lambda request, forward: forward(request)
        super().__init__()

    def converse(self, client):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.program], **pipes, **AS_SERVER) as server:

            def forward(request):
                server.stdin.write(string(request))
                server.stdin.flush()
                return self.read_packet(server.stdout)

            with client.makefile("rb") as requests:
                while request := self.read_packet(requests):
                    if (reply := self.respond(request, forward)) is None:
                        return
                    client.sendall(string(reply))

    def read_packet(self, file):
        return file.read(int.from_bytes(file.read(4), "big"))


def string(content):
    return struct.pack(">I", len(content)) + content


@pytest.fixture(scope="session")
def sshd(need):
    # Not among pytest's folders, which no other user may enter.
    folder = Path(tempfile.mkdtemp(prefix="lade-sshd-"))
    try:
        server = Sshd(need, folder)
        with server.serve() as server.port:
            yield server
    finally:
        shutil.rmtree(folder)
        # pam_wrapper copies its services to /tmp, and a killed server leaves them there.
        for service in Path("/tmp").glob("pam.?/sshd"):
            with contextlib.suppress(OSError):
                if str(folder) in service.read_text():
                    shutil.rmtree(service.parent)


@pytest.fixture
def sftp(sshd, lade, sealed):
    """An empty folder of its own on the server. lade gets a home of its own, and no agent."""
    lade.env.pop("SSH_AUTH_SOCK", None)
    return Drop(sshd)


@pytest.fixture
def sftp_proxy(sftp):
    """A FaultyProxy, through which `url` leads to the folder of the fixture `sftp`."""
    with FaultyProxy(sftp.sshd.port) as proxy:
        proxy.url = sftp.url_at(proxy.port)
        yield proxy


@pytest.fixture
def sftp_script(sftp, need):
    """A Script, through which `url` leads to the folder of the fixture `sftp`."""
    with Script(need("/usr/lib/openssh/sftp-server")) as script:
        # Whichever direction ends first ends the other.
        relay = f"exec 3<>/dev/tcp/{HOST}/{script.port}; (cat >&3; kill $$) <&0 >/dev/null 2>&1 &"
        with sftp.sshd.serve(f"ForceCommand exec bash --norc -c '{relay} exec cat <&3'") as port:
            script.url = sftp.url_at(port)
            yield script

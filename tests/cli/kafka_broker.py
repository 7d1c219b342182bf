"""A real Kafka broker with its ZooKeeper, on loopback."""

import contextlib
import ctypes
import itertools
import socket
import struct

from servers import CACHE, HOST, Server, free_ports, make_certificate, run
from serving import eventually

JAVA, JARS = CACHE / "java11/bin/java", CACHE / "kafka"
USERS = {"ann": "ann-hush", "bob": "bob-hush"}
CREATE_TOPICS, DELETE_TOPICS, DELETE_RECORDS, CREATE_ACLS, CREATE_PARTITIONS = 19, 20, 21, 30, 37
TOPIC, GROUP = 2, 3


def encode(*values):
    """In Kafka's protocol. A number has 32 bits, a list is an array, and bytes stay as they are."""
    parts = []
    for value in values:
        if isinstance(value, str):
            value = struct.pack(">h", len(value)) + value.encode()
        elif isinstance(value, int):
            value = struct.pack(">i", value)
        elif isinstance(value, list):
            value = encode(len(value), *value)
        elif isinstance(value, tuple):
            value = encode(*value)
        parts.append(value)
    return b"".join(parts)


class Producer(contextlib.AbstractContextManager):
    """One of librdkafka, since kcat cannot hold a transaction open or abort it."""

    def __init__(self, address, topic, is_transactional=False):
        self.library = ctypes.CDLL("librdkafka.so.1")
        configuration, reason = self.make("conf_new"), ctypes.create_string_buffer(512)
        settings = {"bootstrap.servers": address, "log_level": "0", "retry.backoff.ms": "20"}
        settings |= {"transactional.id": topic} if is_transactional else {}
        for key, value in settings.items():
            self.call("conf_set", configuration, key.encode(), value.encode(), reason, 512)
        self.client = self.make("new", 0, configuration, reason, 512)
        self.topic = self.make("topic_new", self.client, topic.encode(), None)
        if is_transactional:
            self.call("init_transactions", self.client, 60_000)

    def make(self, name, *args):
        function = getattr(self.library, f"rd_kafka_{name}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*args))

    def call(self, name, *args):
        assert getattr(self.library, f"rd_kafka_{name}")(*args) == 0, name

    def send(self, numbers, partition=0, key=None):
        """A row for each number, whose key is the number unless one is given."""
        copy = 2
        for number in numbers:
            texts = [f"{number}\ta".encode(), str(key or number).encode()]
            sized = [part for text in texts for part in (text, ctypes.c_size_t(len(text)))]
            self.call("produce", self.topic, partition, copy, *sized, None)
        self.call("flush", self.client, 60_000)

    def transact(self, numbers, ending="commit"):
        self.call("begin_transaction", self.client)
        self.send(numbers)
        if ending:
            self.end(ending)

    def end(self, ending):
        self.call(f"{ending}_transaction", self.client, 60_000)

    def __exit__(self, *_):
        self.make("topic_destroy", self.topic)
        self.make("destroy", self.client)


class Broker(contextlib.ExitStack):
    """At `address` anyone may do anything. It also listens with SASL, and with TLS."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.numbers = folder, itertools.count()
        self.keeper_port, self.port, *others = free_ports(4)
        self.keeper, self.address, self.sasl_address, self.tls_address = (
            f"{HOST}:{port}" for port in (self.keeper_port, self.port, *others)
        )

    def java(self, *args):
        options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx300m -Xverify:none"
        options += f" -Dzookeeper.jmx.log4j.disable=true -Djava.io.tmpdir={self.folder}"
        return [JAVA, *options.split(), "-cp", f"{JARS}/*", *args]

    def launch(self, name, program, settings):
        path = self.folder / f"{name}.properties"
        path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        return self.enter_context(Server(self.java(program, path), self.folder / f"{name}.log"))

    def boot(self):
        self.certificate = make_certificate(self.folder)
        command = "openssl pkcs12 -export -in public.crt -inkey private.key -out keys.p12"
        run([*command.split(), "-passout", "pass:changeit"], cwd=self.folder)
        settings = {"clientPortAddress": HOST, "clientPort": self.keeper_port, "forceSync": "no"}
        program = "org.apache.zookeeper.server.ZooKeeperServerMain"
        keeper = self.launch("keeper", program, {"dataDir": self.folder / "keeper", **settings})
        keeper.wait_until(lambda: "binding to port" in keeper.log.read_text())
        self.start()
        user = f"--alter --entity-type users --entity-name ann --zookeeper {self.keeper}"
        password = f"SCRAM-SHA-256=[password={USERS['ann']}]"
        run(self.java("kafka.admin.ConfigCommand", *user.split(), "--add-config", password))

    def start(self):
        module = "org.apache.kafka.common.security.{}LoginModule required {};".format
        users = " ".join(f'user_{name}="{password}"' for name, password in USERS.items())
        sasl = "listener.name.sasl_plaintext"
        settings = {
            "zookeeper.connect": self.keeper,
            "zookeeper.session.timeout.ms": 30_000,
            "listeners": f"PLAINTEXT://{self.address},SASL_PLAINTEXT://{self.sasl_address},"
            f"SSL://{self.tls_address}",
            "log.dirs": self.folder / "logs",
            "auto.create.topics.enable": "false",
            "controlled.shutdown.enable": "false",
            "log.cleaner.backoff.ms": 100,
            "log.cleaner.dedupe.buffer.size": 2_000_000,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.min.isr": 1,
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
            f"{sasl}.plain.sasl.jaas.config": module("plain.Plain", users),
            f"{sasl}.scram-sha-256.sasl.jaas.config": module("scram.Scram", ""),
            "ssl.keystore.location": self.folder / "keys.p12",
            "ssl.keystore.password": "changeit",
            "ssl.keystore.type": "PKCS12",
            "authorizer.class.name": "kafka.security.auth.SimpleAclAuthorizer",
            "super.users": "User:ANONYMOUS;User:ann",
        }
        self.server = self.launch("broker", "kafka.Kafka", settings)
        self.server.wait_until(lambda: "] started" in self.server.log.read_text())

    def stop(self):
        self.server.process.terminate()
        self.server.process.wait()

    def ask(self, kind, *body, error_at=-2):
        """The error code of the answer to a request of version 0."""
        request = encode(struct.pack(">hh", kind, 0), 1, "tests", *body)
        with socket.create_connection((HOST, self.port), timeout=60) as connection:
            connection.sendall(encode(len(request), request))
            answer = connection.makefile("rb")
            content = answer.read(int.from_bytes(answer.read(4), "big"))
        return struct.unpack_from(">h", content, error_at)[0]

    def create(self, topic=None, partitions=1, settings={}):
        topic = topic or f"topic{next(self.numbers)}"
        replicas = struct.pack(">h", 1)
        wanted = (topic, partitions, replicas, [], list(settings.items()))
        eventually(lambda: self.ask(CREATE_TOPICS, [wanted], 30_000) == 0)
        return topic

    def delete(self, topic):
        assert self.ask(DELETE_TOPICS, [topic], 30_000) == 0

    def widen(self, topic, partitions):
        assert (
            self.ask(CREATE_PARTITIONS, [(topic, partitions, -1)], 30_000, b"\0", error_at=-4) == 0
        )

    def delete_before(self, topic, offset):
        assert self.ask(DELETE_RECORDS, [(topic, [(0, struct.pack(">q", offset))])], 30_000) == 0

    def let_read(self, user, kind, name):
        read, allow = b"\3", b"\3"
        rule = (bytes([kind]), name, f"User:{user}", "*", read, allow)
        assert self.ask(CREATE_ACLS, [rule], error_at=-4) == 0

    def send(self, topic, numbers, **options):
        with Producer(self.address, topic) as producer:
            producer.send(numbers, **options)

    def offsets(self, topic):
        command = ["kcat", "-Cqe", "-b", self.address, "-t", topic, "-f", "%o "]
        return [int(offset) for offset in run(command).split()]

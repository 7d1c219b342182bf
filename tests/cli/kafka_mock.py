"""librdkafka's mock cluster. Run as a program it is the cluster, which `Kafka` then steers."""

import ctypes
import json
import subprocess
import sys
import threading

FETCH, LIST_OFFSETS, METADATA = 1, 2, 3


def serve():
    """Each line of input names a function of the mock, and its arguments after the cluster."""
    library = ctypes.CDLL("librdkafka.so.1")
    library.rd_kafka_new.restype = library.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
    library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
    client = ctypes.c_void_p(library.rd_kafka_new(0, None, ctypes.create_string_buffer(99), 99))
    cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(client, 1))
    print(library.rd_kafka_mock_cluster_bootstraps(cluster).decode(), flush=True)
    for line in sys.stdin:
        name, *args = json.loads(line)
        args = [arg.encode() if isinstance(arg, str) else arg for arg in args]
        print(getattr(library, f"rd_kafka_mock_{name}")(cluster, *args), flush=True)


class Kafka:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([sys.executable, __file__], text=True, bufsize=1, **pipes)
        self.address = self.process.stdout.readline().strip()
        self.lock = threading.Lock()

    def call(self, *command):
        with self.lock:
            print(json.dumps(command), file=self.process.stdin)
            assert self.process.stdout.readline()

    def kcat(self, *args, **options):
        command = ["kcat", "-q", "-b", self.address, *map(str, args)]
        return subprocess.run(command, check=True, capture_output=True, timeout=120, **options)

    def send(self, *messages, partition=0, topic="news"):
        """An empty message has no value."""
        text = "".join(f"key\x1f{message}\x1e" for message in messages)
        options = ["-Z", "-K", "\x1f", "-D", "\x1e", "-X", "enable.idempotence=true"]
        self.kcat("-P", "-t", topic, "-p", partition, *options, input=text.encode())

    def stop(self):
        self.process.kill()
        self.process.wait()


if __name__ == "__main__":
    serve()

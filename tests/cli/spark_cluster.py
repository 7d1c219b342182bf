"""A Spark master on loopback, and workers of one core each."""

import contextlib
import json
import os
import signal
from pathlib import Path

from servers import HOST, Server, free_ports, pairs, request, run

QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xshare:auto"


def environment(python, java_options=QUICK_START):
    return {
        "SPARK_HOME": run([python, Path(python).with_name("find_spark_home.py")]).strip(),
        "SPARK_LOCAL_IP": HOST,
        "PYSPARK_PYTHON": str(python),
        "SPARK_DAEMON_JAVA_OPTS": java_options,
        "SPARK_SUBMIT_OPTS": java_options,
    }


class Cluster:
    def __init__(self, python, folder, stack, java_options=QUICK_START):
        self.java_options = java_options
        self.folder, self.stack, self.workers = folder, stack, []
        self.port, self.web_port = free_ports(2)
        self.url = f"spark://{HOST}:{self.port}"
        self.env = environment(python, java_options)
        self.master = self.start("master", HOST, "-p", self.port, "--webui-port", self.web_port)

    def start(self, kind, host, *arguments):
        command = [f"{self.env['SPARK_HOME']}/bin/spark-class"]
        command += [f"org.apache.spark.deploy.{kind}.{kind.title()}", "-h", host, *arguments]
        log = self.folder / f"{kind}{len(self.workers)}.log"
        options = {"env": {**os.environ, **self.env}, "preexec_fn": os.setpgrp}
        server = Server(list(map(str, command)), log, **options)
        self.stack.callback(self.kill, server)
        return server

    def kill(self, server):
        """With its executors."""
        if server.process.poll() is None:
            os.killpg(server.process.pid, signal.SIGKILL)
            server.process.wait()

    def worker_of(self, folder):
        """The one whose executor runs there."""
        return self.workers[int(folder.relative_to(self.folder).parts[0].removeprefix("work"))]

    def state(self):
        return json.loads(request(self.web_port, "GET", "/json/").content)

    def count_workers(self):
        """While the master starts, it answers with a page that is no JSON."""
        with contextlib.suppress(json.JSONDecodeError):
            return self.state()["aliveworkers"]
        return 0

    def have_two_workers(self):
        while sum(worker.process.poll() is None for worker in self.workers) < 2:
            place = self.folder / f"work{len(self.workers)}"
            size = ["-c", 1, "-m", "1g", "--webui-port", 0]
            # Spark speculates only on another host, so each has a loopback address of its own.
            host = f"127.0.0.{len(self.workers) + 1}"
            self.workers.append(self.start("worker", host, *size, "-d", place, self.url))
        self.master.wait_until(lambda: self.count_workers() == 2)

    def resource(self, **more):
        settings = {
            "type": "spark",
            "spark.master": self.url,
            "spark.ui.enabled": "false",
            "spark.executor.memory": "512m",
            "spark.executor.extraJavaOptions": self.java_options,
            "spark.locality.wait": 0,
        }
        return f"CREATE EXTERNAL RESOURCE spark PROPERTIES ({pairs({**settings, **more})})"

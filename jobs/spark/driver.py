"""The Spark job of one load. It pipes each order through lade, and keeps what lade answers.

Its folder holds the job and the orders, and gets the results. To this script they are only bytes.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

from pyspark import AccumulatorParam, SparkContext, TaskContext


class Notes(AccumulatorParam):
    """The first line of each result so far, by task."""

    def zero(self, value: dict[int, bytes]) -> dict[int, bytes]:
        return {}

    def addInPlace(self, notes: dict[int, bytes], more: dict[int, bytes]) -> dict[int, bytes]:
        notes.update(more)
        return notes


def run_task(program: str, request: bytes) -> bytes:
    """Raises for what another try may mend. A load's own failure is a result like any other."""
    command = [program, "spark-task", "--home=unused", f"--threads={TaskContext.get().cpus()}"]
    done = subprocess.run(command, input=request, capture_output=True)
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise RuntimeError(f"lade ended with status {done.returncode}: {said}")
    return done.stdout


def publish(path: Path, content: bytes) -> None:
    path.with_suffix(".part").write_bytes(content)
    path.with_suffix(".part").rename(path)


def end_with_lade(folder: Path, context: SparkContext) -> None:
    """lade holds the lock while it lives."""
    with open(folder / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    shutil.rmtree(folder, ignore_errors=True)
    context.stop()
    os._exit(1)


def main(folder: Path, program: str, count: int) -> None:
    context = SparkContext()
    notes, job = context.accumulator({}, Notes()), (folder / "job").read_bytes()
    orders = [(number, (folder / f"order-{number}").read_bytes()) for number in range(count)]

    def run(order: tuple[int, bytes]) -> bytes:
        result = run_task(program, job + order[1])
        notes.add({order[0]: result[: result.index(b"\n") + 1]})
        return result

    def report_progress() -> None:
        while True:
            publish(folder / "progress", b"".join(list(notes.value.values())))
            time.sleep(0.2)

    threading.Thread(target=end_with_lade, args=(folder, context), daemon=True).start()
    threading.Thread(target=report_progress, daemon=True).start()
    try:
        # However often a task ran, this has one result of it.
        results = context.parallelize(orders, count).map(run).collect()
    except Exception as failure:
        lines = str(getattr(failure, "java_exception", failure)).splitlines()
        causes = [line for line in lines if "Error: " in line and not line.startswith(" ")]
        publish(folder / "failure", (causes[-1] if causes else lines[0]).encode())
        raise
    for number, result in enumerate(results):
        publish(folder / f"result-{number}", result)
    context.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))

"""What the benchmarks share: rows, a home, and a clock."""

import random
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LADE = ROOT / "lade"
TABLE = """(id BIGINT, day DATE, customer INT, product VARCHAR(20), quantity INT,
    price DECIMAL(12,2), discount DECIMAL(4,2), shipped DATETIME, city VARCHAR(30), note STRING)"""
Command = Sequence[str | Path]

sys.path.append(str(ROOT / "tests/cli"))


def order_tails() -> list[str]:
    """What follows the key in rows for TABLE, which have about 120 bytes."""
    pick = random.Random(1).randint
    return [
        f"2026-01-{pick(10, 28)}\t{pick(1, 10**6)}\tP-{pick(1, 10**7)}\t{pick(1, 99)}"
        f"\t{pick(1, 10**6) / 100:.2f}\t0.{pick(10, 40)}\t2026-02-{pick(10, 28)} 12:00:00"
        f"\tCity {pick(1, 999)}\t{pick(1, 16 ** pick(20, 60)):x}\n"
        for _ in range(10_007)
    ]


def order_lines(count: int) -> list[str]:
    tails = order_tails()
    return [f"{number}\t{tails[number % len(tails)]}" for number in range(count)]


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def sql(home: Path, script: str) -> list[str]:
    """The lines of its result, below the heading."""
    command: Command = [LADE, "run", "--home", home, "--quiet", "--format", "csv", "-e", script]
    return output_of(command).splitlines()[1:]


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_mebibytes(process: int) -> int:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) // 1024

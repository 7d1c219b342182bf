"""The benchmark still runs. At this size its figures mean nothing."""

import subprocess
from pathlib import Path

BENCH = Path(__file__).parents[2] / "bench/run"


def test_the_benchmark_measures_and_checks_its_loads(need, program, tmp_path):
    for tool in ("cc", "sqlite3", "duckdb"):
        need(tool)
    names = ["transform", "parse-quoted"]
    options = ["--lade", program, "--inputs", tmp_path, "--rows", "2000", "--rounds", "1"]
    done = subprocess.run([BENCH, *names, *options], capture_output=True, text=True, timeout=120)
    lines = done.stdout.splitlines()
    assert [line.split(":")[0] for line in lines if " s against " in line] == names, done
    assert done.returncode == ("SHORT" in done.stdout)

"""The files that the workloads load. Each is made once from lineitem.c, and kept."""

import shlex
import subprocess
from pathlib import Path

COLUMNS = {
    "orderkey": "BIGINT",
    "linenumber": "INT",
    "partkey": "INT",
    "suppkey": "INT",
    "quantity": "INT",
    "price": "DECIMAL(15,2)",
    "discount": "DECIMAL(15,2)",
    "tax": "DECIMAL(15,2)",
    "returnflag": "CHAR(1)",
    "linestatus": "CHAR(1)",
    "shipdate": "DATE",
    "commitdate": "DATE",
    "receiptdate": "DATE",
    "instruction": "VARCHAR(25)",
    "mode": "VARCHAR(10)",
    "remark": "VARCHAR(100)",
}

# An order line as a web server might log it: a number, a URL, a time, some JSON and a remark.
EVENT = r"""{
    split($11, day, "-")
    printf "%s\t/orders/%s/lines/%s?part=%s&from=%s\t", NR, $1, $2, $3, $4
    printf "%s/%s/%s %02d:%02d:%02d\t", day[3], day[2], day[1], $3 % 24, $4 % 60, $5
    printf "{\"price\":%s,\"flag\":\"%s\",", $6, $9
    printf "\"ship\":{\"on\":\"%s\",\"mode\":\"%s\"}}\t%s\n", $13, $15, $16
}"""

# Shell commands that write $ROWS rows to the file or folder $OUT.
RECIPES = {
    "plain.csv": "./lineitem $ROWS > $OUT",
    "named.csv": f"(echo {','.join(COLUMNS)}; ./lineitem $ROWS) > $OUT",
    "quoted.csv": "./lineitem $ROWS quoted > $OUT",
    "stale.csv": "./lineitem $ROWS | awk -F, -v OFS=, '$1 % 2 { $5 = 0; print }' > $OUT",
    "events.tsv": f"./lineitem $ROWS | awk -F, '{EVENT}' > $OUT",
    "plain.csv.gz": "./lineitem $ROWS | gzip -1 > $OUT",
    "lines.json": "./lineitem $ROWS json > $OUT",
    "array.json": "./lineitem $ROWS json | sed '1s/^/[/; $!s/$/,/; $s/$/]/' > $OUT",
    "lines.xlsx": './lineitem $ROWS | /usr/bin/python3 -B "$BENCH"/workbook.py $OUT',
    "halves": "mkdir $OUT; ./lineitem $ROWS | split -l $(((ROWS + 1) / 2)) -d -a 1 - $OUT/",
    "parts": "mkdir $OUT; ./lineitem $ROWS | split -l1000 -d -a6 --additional-suffix .csv - $OUT/",
    "plain.parquet": f"""./lineitem $ROWS | duckdb -c "COPY (
        FROM read_csv('/dev/stdin', columns={COLUMNS}, auto_detect=false)
    ) TO '$OUT' (FORMAT parquet)" """,
}


def shell(script: str) -> list[str]:
    return ["bash", "-eo", "pipefail", "-c", script]


def make_input(folder: Path, name: str, rows: int) -> None:
    if (folder / name).exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    generator = Path(__file__).resolve().with_name("lineitem.c")
    subprocess.run(["cc", "-O2", "-o", "lineitem", generator], cwd=folder, check=True)
    settings = f"ROWS={rows} OUT=partial BENCH={shlex.quote(str(generator.parent))}"
    script = f"{settings}; rm -rf $OUT; {RECIPES[name]}; mv $OUT {name}"
    subprocess.run(shell(script), cwd=folder, check=True)

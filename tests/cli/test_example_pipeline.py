"""examples/pipeline, as a team would deploy it: to two homes, changed, and again."""

import shutil
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/pipeline"
HISTORY = [
    ("1", "2026-01-30", "2026-01-31", "basic"),
    ("1", "2026-01-31", None, "gold"),
    ("2", "2026-01-30", None, "gold"),
    ("3", "2026-01-30", "2026-01-31", "basic"),
    ("4", "2026-01-31", None, "basic"),
]
SALES = [
    ("2026-01-30", "basic", "2", "150.75"),
    ("2026-01-30", "gold", "1", "7.00"),
    ("2026-01-31", "basic", "1", "12.00"),
    ("2026-01-31", "gold", "2", "246.50"),
]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_it_is_applied_to_two_homes_changed_and_applied_again(lade, postgres):
    repository = shutil.copytree(EXAMPLE, lade.work / "pipeline")
    production = postgres.new_database()
    homes = {"dev": f"sqlite:{lade.work}/dev.sqlite", "prod": production.url}

    def each_home():
        for name, url in homes.items():
            lade.env.update(LADE_HOME=str(lade.work / name), SHOP_URL=url)
            yield name

    def apply(*flags):
        done = lade.run("apply", *sorted(repository.glob("*.sql")), "--set", "drop=drop", *flags)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def run(sql):
        return lade.run("run", "-e", sql)

    def rows(sql):
        return [tuple(row) for row in lade.json("run", "-e", sql)[-1]["rows"]]

    def days(job, first, last):
        return run(f"RUN JOB {job} FROM '2026-{first}' TO '2026-{last}'")

    for _ in each_home():
        assert "sales" in apply() and "sales" not in apply()
        done = days("customers", "01-30", "01-31")
        assert (done.returncode, done.stderr) == (0, "")
        history = "SELECT id, valid_from, valid_to, tier FROM shop.customer_history ORDER BY 1, 2"
        assert rows(history) == HISTORY
        assert rows("SELECT * FROM shop.sales_by_tier ORDER BY 1, 2") == SALES
    assert production.url.encode() not in (lade.work / "prod/state.db").read_bytes()

    edit(repository / "schema.sql", "(18, 2)\n", "(18, 2),\n    largest DECIMAL(12, 2)\n")
    edit(repository / "jobs.sql", "orders, amount)", "orders, amount, largest)")
    edit(repository / "jobs.sql", "sum(o.amount)", "sum(o.amount), max(o.amount)")
    drop = repository / "drop"
    shutil.copy(drop / "customers_2026-01-31.csv", drop / "customers_2026-02-01.csv")
    (drop / "orders_2026-02-01.total").write_text("11.00\n")
    for _ in each_home():
        assert "largest" in apply("--dry-run") and "largest" in apply()
        for lines, words in [("1007,4,5.00\n", "control total"), ("1007,3,11.00\n", "customer")]:
            (drop / "orders_2026-02-01.csv").write_text(f"id,customer,amount\n{lines}")
            done = days("customers", "02-01", "02-01")
            assert done.returncode == 1 and words in done.stderr
        (drop / "orders_2026-02-01.csv").write_text("id,customer,amount\n1007,4,5\n1008,4,6\n")
        assert days("orders", "02-01", "02-01").returncode == 0
        assert rows(history) == HISTORY
        assert rows("SELECT * FROM shop.sales_by_tier ORDER BY 1, 2") == [
            *[(*row, None) for row in SALES],
            ("2026-02-01", "basic", "2", "11.00", "6.00"),
        ]
        succeeded = "SELECT SucceedTaskCount FROM jobs('type'='insert') WHERE Name = 'sales'"
        assert rows(succeeded) == [("3",)]
    production.drop()

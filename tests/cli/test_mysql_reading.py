"""Tables that others have made in MySQL and MariaDB, as lade finds and reads them."""


def test_tables_are_listed_and_described(lade, my):
    my.sql("CREATE TABLE `Odd ``name` (id INT UNSIGNED PRIMARY KEY, flag TINYINT(1) NOT NULL)")
    assert lade.rows("SHOW TABLES") == [("Odd `name",)]
    assert [row[:3] for row in lade.rows("DESC `odd ``NAME`")] == [
        ("id", "BIGINT", "No"),
        ("flag", "TINYINT", "No"),
    ]

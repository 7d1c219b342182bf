"""Loads from a real MinIO."""

pytest_plugins = ["servers"]


def test_an_object_loads(lade, bucket):
    bucket.put("a.csv", "1\n")
    data = f'DATA INFILE("{bucket.url}/a.csv") INTO TABLE t'
    load = f"LOAD LABEL l ({data}) WITH S3 ({bucket.login()})"
    assert lade.rows(f"CREATE TABLE t (a INT); {load}; SELECT * FROM t") == [("1",)]

"""Jobs that run AFTER JOB others."""

import pytest


@pytest.fixture
def graph(lade):
    """Makes jobs that log their runs. Each fails while its name is in the table `broken`."""
    lade.sql("CREATE TABLE log (job STRING, due STRING); CREATE TABLE broken (job STRING)")

    def make(**schedules):
        lade.sql(
            "".join(
                f"""CREATE OR REPLACE JOB {name} ON SCHEDULE {schedule} DO BEGIN
                    ASSERT (SELECT count(*) FROM broken WHERE job = '{name}') = 0;
                    INSERT INTO log VALUES ('{name}', '${{date:%d %H}}'); END;"""
                for name, schedule in schedules.items()
            )
        )

    return make


def runs(lade):
    return [f"{job} {due}" for job, due in lade.rows("SELECT job, due FROM log")]


def days(job, first, last=None):
    return f"RUN JOB {job} FROM '2026-01-0{first}' TO '2026-01-0{last or first}';"


AT_5, AT_6 = "CRON '0 5 * * *'", "CRON '0 6 * * *'"


@pytest.mark.parametrize("command", ["run", "submit"])
def test_a_backfill_goes_through_the_graph_a_day_at_a_time(lade, graph, command):
    graph(a=AT_5, b="AFTER JOB a", c="AFTER JOB a", d="AFTER JOB b, c")
    lade.sql(days("a", 1, 3), command=command)
    lade.json("tick")
    assert runs(lade) == [f"{job} 0{day} 05" for day in (1, 2, 3) for job in "abcd"]
    lade.sql(days("a", 1, 3))
    assert len(runs(lade)) == 12


def test_two_parents_give_the_later_time_of_each_day(lade, graph):
    graph(a=AT_5, b=AT_6, c="AFTER JOB a, b")
    lade.sql(days("a", 1, 2))
    assert "after b" in str(lade.json("status"))
    lade.sql(days("b", 1, 2))
    assert runs(lade) == ["a 01 05", "a 02 05", "b 01 06", "c 01 06", "b 02 06", "c 02 06"]
    lade.sql(days("c", 2, 3))
    assert runs(lade)[6:] == ["c 03 06"]


def test_an_old_success_does_not_stand_in_for_a_run_that_is_open_or_failed(lade, graph, need):
    lade.set_clock(need, "2026-01-02 12:00:00")
    graph(a=AT_5, b=AT_5, c="AFTER JOB a, b")
    lade.sql(days("b", 1) + "SET GLOBAL max_running_jobs = 1")
    lade.set_clock(need, "2026-01-03 05:00:10")
    lade.json("tick")
    assert runs(lade) == ["b 01 05", "a 03 05", "b 03 05", "c 03 05"]
    lade.sql(days("b", 2) + "INSERT INTO broken VALUES ('b')")
    lade.set_clock(need, "2026-01-04 05:00:10")
    assert lade.run("tick").returncode == 1 and runs(lade)[4:] == ["b 02 05", "a 04 05"]
    lade.sql("TRUNCATE TABLE broken;" + days("b", 4))
    assert runs(lade)[6:] == ["b 04 05", "c 04 05"]


def test_a_follower_that_fails_stops_a_backfill_but_not_its_sibling(lade, graph):
    graph(a=AT_5, b="AFTER JOB a", c="AFTER JOB a", d="AFTER JOB b")
    lade.sql("INSERT INTO broken VALUES ('b')")
    assert 'job "b"' in lade.refused(days("a", 1, 2))
    lade.sql("TRUNCATE TABLE broken;" + days("b", 1))
    assert runs(lade) == ["a 01 05", "c 01 05", "b 01 05", "d 01 05"]


@pytest.mark.parametrize("policy, made_up", [("'missed_runs'='all'", "123"), ("", "3")])
def test_a_paused_follower_makes_up_its_last_run_or_all(lade, graph, policy, made_up):
    graph(a=AT_5, b=f"AFTER JOB a PROPERTIES ({policy})")
    done = lade.attempt("PAUSE JOB b;" + days("a", 1, 3) + "RESUME JOB b")
    assert ("not the 2 from 2026-01-01 05:00:00 to 2026-01-02" in done.stderr) == (not policy)
    lade.json("tick")
    assert runs(lade)[3:] == [f"b 0{day} 05" for day in made_up]


@pytest.mark.parametrize("late, other", ["ab", "ba"])
def test_a_failed_day_does_not_put_a_follower_out_of_step(lade, graph, late, other):
    graph(a=AT_5, b=AT_6, c="AFTER JOB a, b")

    def day(number):
        for job in "ab":
            lade.attempt(days(job, number))

    day(1)
    lade.sql(f"INSERT INTO broken VALUES ('{late}')")
    day(2)
    lade.sql("TRUNCATE TABLE broken")
    day(3)
    lade.sql(days(late, 2))
    day(4)
    whole = {n: [f"a 0{n} 05", f"b 0{n} 06", f"c 0{n} 06"] for n in (1, 2, 3, 4)}
    second = dict(zip("abc", whole[2]))
    made_up = [second[late], second["c"]]
    assert runs(lade) == whole[1] + [second[other]] + whole[3] + made_up + whole[4]


def tick_through(lade, need, days, hours):
    for day in days:
        for hour in hours:
            lade.set_clock(need, f"2026-01-0{day} {hour}:00:10")
            lade.json("tick")


@pytest.mark.parametrize("first, by_hand", [(AT_5, "RUN JOB b"), ("CRON '0 5 * * 1-5'", "")])
def test_a_success_that_is_left_over_does_not_either(lade, graph, need, first, by_hand):
    lade.set_clock(need, "2026-01-03 00:00:00")  # a Saturday
    graph(a=first, b=AT_6, c="AFTER JOB a, b")
    tick_through(lade, need, (3, 4), ("05", "06"))
    lade.set_clock(need, "2026-01-04 22:00:00")
    lade.sql(by_hand)
    tick_through(lade, need, (5, 6), ("05", "06"))
    assert runs(lade)[-6:] == [f"{j} 0{d} 0{5 + (j > 'a')}" for d in (5, 6) for j in "abc"]


@pytest.mark.parametrize("order", ["ab", "ba", "by schedule"])
def test_parents_at_both_ends_of_a_day_give_one_run_each_day(lade, graph, need, order):
    lade.set_clock(need, "2026-01-01 00:00:00" if len(order) > 2 else "2026-01-09 00:00:00")
    graph(a="CRON '0 1 * * *'", b="CRON '0 20 * * *'", c="AFTER JOB a, b")
    if len(order) > 2:
        tick_through(lade, need, (1, 2, 3), ("01", "20"))
    else:
        lade.sql("".join(days(job, 1, 3) for job in order))
    assert [run for run in runs(lade) if run[0] == "c"] == ["c 01 20", "c 02 20", "c 03 20"]


def test_a_follower_has_the_zone_of_its_parent(lade, graph):
    lade.env["TZ"] = "Asia/Tokyo"
    graph(a="CRON '0 23 * * *' TIME ZONE 'UTC'", b="AFTER JOB a")
    lade.sql(days("a", 1))
    assert runs(lade) == ["a 01 23", "b 01 23"]


def test_parents_that_ran_far_apart_count_once_each(lade, graph):
    graph(a=AT_5, b=AT_6, c="AFTER JOB a, b")
    lade.sql(days("a", 5) + days("b", 3) + days("b", 7) + days("b", 8))
    assert [run for run in runs(lade) if run[0] == "c"] == ["c 05 05"]
    lade.sql(days("a", 1) + days("b", 2) + days("a", 9))
    assert [run for run in runs(lade) if run[0] == "c"][1:] == ["c 02 06", "c 09 05"]


def test_a_follower_warns_of_a_stage_that_holds_another_time(lade):
    lade.sql(
        f"""CREATE TABLE stage (day STRING); CREATE TABLE t (day STRING);
        CREATE JOB a ON SCHEDULE {AT_5} DO INSERT OVERWRITE TABLE stage VALUES ('${{date:%F}}');
        {days("a", 1, 2)}
        CREATE JOB b ON SCHEDULE AFTER JOB a DO INSERT INTO t SELECT * FROM stage"""
    )
    assert 'last filled table "stage" for 2026-01-02' in lade.attempt(days("a", 1)).stderr
    assert lade.attempt(days("a", 3)).stderr == ""
    redone = lade.attempt("CLEAN LABEL a_20260103T050000Z FROM db;" + days("a", 3))
    assert "To do it again too, free its labels" in redone.stderr


def test_a_parent_is_dropped_only_by_force(lade, graph):
    graph(a=AT_5, b="AFTER JOB a")
    assert 'followed by "b"' in lade.refused("DROP JOB a")
    lade.sql("DROP JOB a FORCE")
    assert "after a (which does not exist)" in str(lade.json("status"))
    assert "cycle" in lade.refused("CREATE JOB a ON SCHEDULE AFTER JOB b DO ASSERT true")
    graph(a=AT_6)
    lade.sql(days("a", 1))
    assert runs(lade) == ["a 01 06", "b 01 06"]


@pytest.mark.parametrize("command", ["run", "check"])
def test_wrong_parents_are_refused(lade, graph, command):
    graph(a=AT_5, b="AFTER JOB a", c="AFTER JOB b")
    for sql, words in [
        ("ALTER JOB a ON SCHEDULE AFTER JOB c", "cycle"),
        ("CREATE OR REPLACE JOB b ON SCHEDULE AFTER JOB a, c DO ASSERT true", "cycle"),
        ("CREATE JOB x ON SCHEDULE AFTER JOB x DO ASSERT true", "cycle"),
        ("CREATE JOB x ON SCHEDULE AFTER JOB a, a DO ASSERT true", "twice"),
        ("CREATE JOB x ON SCHEDULE AFTER JOB nobody DO ASSERT true", 'no job "nobody"'),
        ("ALTER JOB b PROPERTIES ('missed_runs'='skip')", "all or latest"),
    ]:
        assert words in lade.refused(sql, command=command)
    shown = lade.rows('SELECT RecurringStrategy, Status FROM jobs("type"="insert")')
    assert shown[1:] == [("AFTER JOB a", "RUNNING"), ("AFTER JOB b", "RUNNING")]

"""Routine Load against a real broker, for what librdkafka's mock cluster cannot show."""

import os
import signal
import time
from datetime import datetime, timezone

import pytest
from kafka_broker import GROUP, JARS, JAVA, TOPIC, USERS, Broker, Producer
from servers import pairs
from serving import eventually
from test_routine_load import await_job, create, keys, runners_of, show

PAUSE, RESUME = "PAUSE ROUTINE LOAD FOR j", "RESUME ROUTINE LOAD FOR j"
REWIND = '"kafka_offsets"="OFFSET_BEGINNING"'


@pytest.fixture(scope="module")
def broker(need, tmp_path_factory):
    need("kcat")
    need(JAVA)
    if not JARS.exists():
        need(JARS)
    with Broker(tmp_path_factory.mktemp("kafka")) as started:
        started.boot()
        yield started


@pytest.fixture
def told(lade):
    """Waits until the job is paused for a person and that was notified, and gives the reason."""
    lade.sql(f"SET GLOBAL notify_command = 'echo \"$LADE_ERROR\" >{lade.work}/told-$LADE_JOB'")

    def reason(name="j"):
        job = await_job(lade, name, State="PAUSED", OtherMsg="")
        path = lade.work / f"told-{name}"
        notice = eventually(lambda: path.exists() and path.read_text().strip())
        path.unlink()
        assert job["ReasonOfStateChanged"].startswith(notice) and 0 not in job["Lag"].values()
        return job["ReasonOfStateChanged"]

    return reason


def start_job(lade, broker, topic, source={}, **options):
    lade.sql(create(broker, source={"kafka_topic": topic, **source}, **options))


def await_keys(lade, wanted):
    eventually(lambda: len(keys(lade)) >= len(wanted))
    assert keys(lade) == sorted(wanted)


def rewind(lade):
    lade.sql(f"ALTER ROUTINE LOAD FOR j FROM KAFKA ({REWIND}); {RESUME}")


def login(broker, user, mechanism="PLAIN", password=None):
    return {
        "kafka_broker_list": broker.sasl_address,
        "property.security.protocol": "SASL_PLAINTEXT",
        "property.sasl.mechanism": mechanism,
        "property.sasl.username": user,
        "property.sasl.password": password or USERS[user],
    }


@pytest.mark.parametrize(
    "partitions, count, sign",
    [(2, 1, "ends at offset 1"), (2, 3, "is not the one"), (1, 9, "partition 1 is gone")],
)
def test_a_topic_made_anew_during_a_pause(lade, server, broker, told, partitions, count, sign):
    topic = broker.create(partitions=2)
    broker.send(topic, range(3))
    start_job(lade, broker, topic)
    await_keys(lade, range(3))
    lade.sql(PAUSE)
    broker.delete(topic)
    broker.create(topic, partitions)
    broker.send(topic, range(100, 100 + count))
    lade.sql(RESUME)
    reason = told()
    assert sign in reason and REWIND in reason and keys(lade) == [0, 1, 2]
    assert lade.records("SHOW ROUTINE LOAD")[0]["Lag"] == '{"0":-1,"1":-1}'
    rewind(lade)
    await_keys(lade, [0, 1, 2, *range(100, 100 + count)])


def test_a_topic_that_outgrows_the_offset_unseen(lade, server, broker, told):
    """The runner's next fetch succeeds, so only the fingerprint shows the change."""
    topic = broker.create()
    broker.send(topic, range(3))
    start_job(lade, broker, topic)
    await_job(lade, Progress={"0": "2"})
    (runner,) = runners_of(server)
    os.kill(runner, signal.SIGSTOP)
    try:
        time.sleep(0.3)  # until its last fetch is answered
        broker.delete(topic)
        broker.create(topic)
        broker.send(topic, range(100, 110))
    finally:
        os.kill(runner, signal.SIGCONT)
    assert "offset 2 of partition 0 is not the one" in told() and keys(lade) == [0, 1, 2]
    eventually(lambda: runner not in runners_of(server))
    rewind(lade)
    await_keys(lade, [0, 1, 2, *range(100, 110)])


def test_a_deleted_topics_last_messages_are_loaded(lade, server, broker, told):
    topic = broker.create()
    broker.send(topic, [0])
    start_job(lade, broker, topic, properties={"max_batch_interval": 600})
    await_keys(lade, [0])
    broker.send(topic, [1, 2])
    await_job(lade, Lag={"0": 2})
    broker.delete(topic)
    assert f'Kafka has no topic "{topic}"' in told() and keys(lade) == [0, 1, 2]
    started = time.monotonic()
    server.stop()
    assert time.monotonic() - started < 15


def test_a_job_that_has_read_nothing_knows_its_topic(lade, server, broker, told):
    """The new topic has a marker where the old one had its last message."""
    topic = broker.create()
    broker.send(topic, range(4))
    server.stop()
    start_job(lade, broker, topic, {"property.kafka_default_offsets": "OFFSET_END"})
    broker.delete(topic)
    broker.create(topic)
    with Producer(broker.address, topic, is_transactional=True) as producer:
        for number in range(100, 104):
            producer.transact([number])
    assert broker.offsets(topic) == [0, 2, 4, 6]
    server.start()
    assert "offset 2 of partition 0 is not the one" in told() and keys(lade) == []


def test_a_job_that_starts_on_an_emptied_log(lade, server, broker, told):
    topic = broker.create()
    broker.send(topic, range(6))
    broker.delete_before(topic, 6)
    start_job(lade, broker, topic)
    await_job(lade, State="RUNNING", Lag={"0": 0})
    lade.sql(PAUSE)
    broker.delete(topic)
    broker.create(topic)
    broker.send(topic, range(100, 110))
    lade.sql(RESUME)
    assert "offset 2 of partition 0 is not the one" in told() and keys(lade) == []


def test_transactions_and_added_partitions(lade, server, broker):
    topic = broker.create()
    with Producer(broker.address, topic, is_transactional=True) as producer:
        producer.transact([0, 1])
        producer.transact([-1, -2], "abort")
        start_job(lade, broker, topic)
        await_job(lade, Progress={"0": "5"}, Lag={"0": 0})
        producer.transact([2], ending=None)
        lade.sql(f"{PAUSE}; {RESUME}")
        await_job(lade, State="RUNNING", Lag={"0": 1})
        assert keys(lade) == [0, 1]
        producer.end("commit")
        producer.transact([-3], "abort")
    broker.widen(topic, 2)
    broker.send(topic, [3], partition=1)
    job = await_job(lade, Progress={"0": "9", "1": "0"}, Lag={"0": 0, "1": 0})
    assert keys(lade) == [0, 1, 2, 3] and job["Statistic"]["abortedTaskNum"] == 0


def test_compaction_and_retention(lade, server, broker, told):
    eager = {
        "cleanup.policy": "compact,delete",
        "min.cleanable.dirty.ratio": "0",
        "segment.ms": "1",
    }
    topic = broker.create(settings=eager)
    broker.send(topic, [0])
    broker.send(topic, [1], key="same")
    start_job(lade, broker, topic)
    await_keys(lade, range(2))
    lade.sql(PAUSE)
    broker.send(topic, [2], key="same")
    broker.send(topic, [3])
    eventually(lambda: broker.offsets(topic) == [0, 2, 3])
    lade.sql(RESUME)
    await_keys(lade, range(4))

    lade.sql(PAUSE)
    broker.send(topic, [4])
    broker.delete_before(topic, 4)
    lade.sql(RESUME)
    await_keys(lade, range(5))

    lade.sql(PAUSE)
    broker.send(topic, [5, 6, 7])
    broker.delete_before(topic, 7)
    lade.sql(RESUME)
    assert told().startswith("2 messages of partition 0 are gone") and keys(lade) == [*range(5)]


def test_logins_rights_and_tls(lade, server, broker, told):
    topic, hidden = broker.create(), broker.create()
    broker.send(topic, [1])
    broker.let_read("bob", TOPIC, topic)
    broker.let_read("bob", GROUP, "watched")
    tls = {"kafka_broker_list": broker.tls_address, "property.security.protocol": "SSL"}
    good = {
        "scram": login(broker, "ann", "SCRAM-SHA-256"),
        "watched": {**login(broker, "bob"), "property.group.id": "watched"},
        "unwatched": login(broker, "bob"),
        "tls": {**tls, "property.ssl.ca.location": broker.certificate},
    }
    bad = {
        "plain": (login(broker, "bob", password="not-hush"), "Kafka refuses the login"),
        "wrong": (login(broker, "ann", "SCRAM-SHA-256", "not-hush"), "Kafka refuses the login"),
        "topic": (login(broker, "bob"), f'denies access to topic "{hidden}"'),
        "grouped": ({**login(broker, "bob"), "property.group.id": "x"}, "access to the group"),
        "stranger": (tls, "certificate verify failed"),
        "no_file": ({**tls, "property.ssl.ca.location": "/nowhere"}, "librdkafka cannot start"),
    }
    server.stop()
    for name, source in good.items():
        start_job(lade, broker, topic, source, name=name)
    for name, (source, _) in bad.items():
        start = {"property.kafka_default_offsets": "OFFSET_END"}
        start_job(lade, broker, hidden if name == "topic" else topic, start, name=name)
        job = f"ROUTINE LOAD FOR {name}"
        lade.sql(f"PAUSE {job}; ALTER {job} FROM KAFKA ({pairs(source)}); RESUME {job}")
    server.start()
    for name, (_, cause) in bad.items():
        reason = told(name)
        assert cause in reason and "hush" not in reason + server.log
    broker.send(topic, [2])
    await_keys(lade, [1, 2] * len(good))
    assert {show(lade, name)["State"] for name in good} == {"RUNNING"}


def test_a_log_that_was_cut_back(lade, server, broker, told):
    topic = broker.create()
    (segment,) = (broker.folder / "logs" / f"{topic}-0").glob("*.log")
    broker.send(topic, range(3))
    kept = segment.stat().st_size
    broker.send(topic, range(3, 6))
    start_job(lade, broker, topic)
    await_keys(lade, range(6))
    lade.sql(PAUSE)
    broker.stop()
    os.truncate(segment, kept)
    for derived in [*segment.parent.glob("*index"), *segment.parent.glob("*.snapshot")]:
        derived.unlink()
    cut_at = datetime.now(timezone.utc).strftime("%Y-%m-%d %H:%M:%S.%f")[:-3]
    broker.start()
    broker.send(topic, range(100, 105))
    lade.sql(RESUME)
    assert "offset 5 of partition 0 is not the one" in told()
    place = f'"kafka_partitions"="0", "kafka_offsets"="{cut_at}"'
    lade.sql(f"ALTER ROUTINE LOAD FOR j FROM KAFKA ({place}); {RESUME}")
    await_keys(lade, [*range(6), *range(100, 105)])

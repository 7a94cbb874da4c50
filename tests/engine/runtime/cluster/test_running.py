import asyncio
import json
import signal
import ssl
import sys
import threading
import time

import psutil
import pytest
import trustme
from distributed.comm import connect

from batchloom.operations import Cycles
from batchloom.project import load_project
from batchloom.runtime.cluster.configuration import required_cluster
from batchloom.runtime.cluster.link import Link
from tests.support.clusters import certify
from tests.support.folders import task
from tests.support.nights import probe, quick, wait_for

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and sh")


def message_in_sql(night, name):
    query = f"select message from TASKS where task_name = '{name}' and batch_id = (select max(batch_id) from TASKS)"
    return night.sql(query)[-1][0]


def test_tasks_run_where_run_on_says_with_that_workers_configuration(cluster):
    night = cluster.night
    view = night.run(
        probe("Named", RunOn="W1", Says="{HOME}", Sets="Day=31", then=["Pooled"]),
        probe("Pooled", RunOn="{Where}", Says="{HOME} {Day}", then=["Here", "Instant", "InstantThere"]),
        probe("Here", RunOn="manager", Says="{HOME}"),
        quick("Instant", Says="{HOME}"),
        quick("InstantThere", RunOn="w1", Says="{HOME}"),
        probe("Unclear", RunOn="{Nowhere}"),
        Where="big",
    )
    said = {name: one.message for name, one in view.tasks.items()}
    assert "Nowhere" in said.pop("Unclear")
    assert said == {"Named": "w1", "Pooled": "w2 31", "Here": "manager", "Instant": "manager", "InstantThere": "w1"}
    executors = dict(night.sql(f"select task_name, executor from TASKS where batch_id = {view.number}"))
    assert executors["Named"].startswith("w1@")
    assert executors["Pooled"].startswith("w2@")
    assert "@" not in executors["Here"]
    assert "Unclear 1" not in cluster.ledger()


def test_a_worker_needs_no_file_of_the_hierarchy_and_uses_its_own_database(cluster):
    night = cluster.night
    night.write("tasks/Fill.sql", "create table made as select '{HOME}' as place")
    assert night.run(task("Fill", "PackagedSql", RunOn="w2")).outcome == "succeeded"
    assert cluster.machines["w2"].sqlite("select count(*) from made") == [(1,)]
    assert not (night.root / "dwh.db").exists()
    assert "create table made" in night.batchloom("log", "Fill", "--show", "sql").stdout


def test_every_slot_is_used_and_no_more_and_workers_caps_them(cluster):
    night, names = cluster.night, "ABCDE"
    for gate, options, at_once in [("wide", [], 3), ("narrow", ["--workers", 2], 2)]:
        night.draw(*(probe(name, Gate=gate, Priority=place) for place, name in enumerate(names)))
        with cluster.managing("run", *options) as run:
            night.wait_at_gate(*names[-at_once:])
            assert night.batch.cycle().tally == {"RUNNING": at_once, "START_PENDING": len(names) - at_once}
            cluster.open_gate(gate)
            run.ends_with(0)


def test_two_runs_share_a_workers_one_slot(cluster):
    night = cluster.night
    night.draw(probe("A", Gate="shared", RunOn="w1", then=["B"]), probe("B", RunOn="w1"))
    with cluster.managing() as first:
        night.wait_at_gate("A")
        with cluster.managing() as second:
            listed = json.loads(night.batchloom("cluster status", "--json").stdout)
            assert [(one["name"], one["pools"], one["busy"]) for one in listed] == [("w1", [], 1), ("w2", ["Big"], 0)]
            assert cluster.ledger() == ["A 1"]
            cluster.open_gate("shared")
            first.ends_with(0)
            second.ends_with(0)
    assert cluster.ledger() == ["A 1", "A 1", "B 1", "B 1"]


def test_a_task_whose_worker_is_absent_says_so_and_starts_when_it_comes(cluster):
    night = cluster.night
    night.draw(probe("Late", RunOn="w3", Says="Done."), probe("Typo", RunOn="bigg"), probe("Other"))
    with cluster.managing() as run:
        run.await_line("Late cannot start while no worker or pool named 'w3' is connected.")
        wait_for(lambda: night.task("Other").status == "OK")
        for said in (night.task("Late").message, message_in_sql(night, "Late")):
            assert "no worker or pool named 'w3' is connected" in said
        assert "Did you mean 'Big'?" in night.task("Typo").message
        night.batch.reset("Typo", to="START_PENDING", params={"RunOn": "big"})
        late = cluster.start_worker("w3")
        run.ends_with(0)
    late.kill()
    assert (night.task("Late").message, night.task("Typo").message) == ("Done.", "")


def test_stopping_a_run_that_waits_for_a_worker_takes_the_reason_back(cluster):
    night = cluster.night
    night.draw(probe("A", RunOn="absent"))
    with cluster.managing() as run:
        run.await_line("cannot start")
        assert night.batch.stop()
        run.ends_with(1)
    assert night.task("A").message == message_in_sql(night, "A") == "Ready."


def test_progress_and_stop_work_and_a_failure_is_retried(cluster):
    night = cluster.night
    night.draw(
        probe("Asked", Gate="never"),
        probe("Typed", Gate="never", then=["After"]),
        probe("After", FailsIn=1, Retries=1, RetryDelaySeconds=0, Committed="5 rows", ResumeAt="row 6"),
    )
    with cluster.managing() as run:
        night.wait_at_gate("Asked", "Typed")
        assert night.task("Asked").message == "At the gate."
        night.batch.reset("Asked", to="STOP_PENDING")
        night.sql("update TASKS set status = 'SKIP' where task_name = 'Typed'")
        run.ends_with(1)
    assert night.statuses() == {"Asked": "STOPPED", "Typed": "WARNING", "After": "OK"}
    assert night.task("After").message == "Resumed from 1. Retry 1 of 1."


def test_a_time_limit_holds_on_a_worker(cluster):
    view = cluster.night.run(probe("A", Gate="never", TimeLimitSeconds=0.5))
    assert view.tasks["A"].message == "It ran past its time limit of 0.5 s."


@posix_only
def test_ctrl_c_stops_the_tasks_on_the_workers_and_a_second_kills_them(cluster):
    night = cluster.night
    night.draw(probe("Deaf", Gate="never", Deaf="yes", RunOn="w2"), *(probe(n, Gate="never", RunOn="w1") for n in "AB"))
    with cluster.managing() as run:
        night.wait_at_gate("Deaf", "A")
        run.process.send_signal(signal.SIGINT)
        wait_for(lambda: night.task("A").status == "STOPPED")
        run.process.send_signal(signal.SIGINT)
        run.ends_with(1)
    assert night.statuses() == {"Deaf": "STOPPED", "A": "STOPPED", "B": "START_PENDING"}
    assert night.task("Deaf").message == "Stopped by force."


@posix_only
def test_a_workers_log_can_be_followed_from_another_machine(cluster):
    night = cluster.night
    script = "echo żółw; while [ ! -e more ]; do sleep 0.05; done; echo last"
    night.draw(task("Talk", "Shell", script, WorkingDirectory=".", RunOn="w1"))
    with cluster.managing() as run:

        def log():
            path = night.batch.revisions("Talk")[0].log
            return path.read_text("utf-8") if path.exists() else ""

        wait_for(lambda: " żółw\n" in log())
        assert night.task("Talk").is_running
        cluster.open_gate("more")
        run.ends_with(0)
    [original] = (cluster.machines["w1"].root / ".batchloom").rglob("Talk-*.log")
    assert night.batchloom("log", "Talk").stdout == original.read_text("utf-8") == log()
    master = night.batchloom("log").stdout
    assert (master.count("Talk, revision 1: RUNNING"), master.count("Talk, revision 1: OK")) == (1, 1)


def test_rejected_rows_reach_the_trace_and_go_when_their_cycle_is_pruned(cluster):
    night, worker = cluster.night, cluster.machines["w1"]
    worker.sqlite("create table amounts (amount integer)")
    worker.write("data/in.csv", "amount\n1\nmany\n")
    settings = {"DataFile": "in.csv;DATA", "ValidationErrorAction": "SKIP", "RunOn": "w1"}
    number = night.run(task("Load", "BulkInsert", "#DESTINATION_TABLE\namounts", **settings)).number
    assert "many" in night.batchloom("log", "Load", "--show", "rejects").stdout
    night.run(task("Newer"))
    with Cycles.of(night.file) as cycles:
        assert number in cycles.prune(keep=1)
    assert night.sql("select count(*) from batchloom_logs") == [(0,)]


def test_a_file_lock_is_set_on_the_managers_machine(cluster):
    night = cluster.night
    night.run(task("Set", "SetFileLock", LockFile="night.lock"))
    with Cycles.of(night.file) as cycles:
        assert [lock.path for lock in cycles.locks()] == [night.root / "night.lock"]


def test_a_run_that_ends_during_a_handshake_leaves_no_socket_open(cluster, monkeypatch):
    link, has_begun = Link(required_cluster(load_project(cluster.night.file)), lambda: None), threading.Event()
    handshake = ssl.SSLSocket.do_handshake

    def slow_handshake(socket):
        try:
            handshake(socket)
        finally:
            has_begun.set()
            time.sleep(0.1)

    monkeypatch.setattr(ssl.SSLSocket, "do_handshake", slow_handshake)
    link.open()
    assert has_begun.wait(60)
    link.close()
    assert [one for one in psutil.Process().net_connections() if one.raddr and one.raddr.port == cluster.port] == []


def test_a_child_hierarchy_runs_in_the_slot_that_its_parent_gives_up(cluster):
    night, worker = cluster.night, cluster.machines["w1"]
    night.draw(probe("Inner", RunOn="w1"))
    for machine in (night, worker):
        machine.write("Child.batch", night.file.read_bytes())
    view = night.run(task("Parent", "RunHierarchy", Hierarchy="Child.batch", RunOn="w1"))
    assert view.outcome == "succeeded", view.tasks["Parent"].message
    assert worker.ledger() == ["Inner 1"]


def test_a_worker_with_another_trace_refuses_and_the_task_says_why(cluster, postgres):
    night, stray = cluster.night, cluster.machine("stray")
    stray.configure(trace={"url": postgres.new_database()})
    stray.sql("select 1")
    worker = cluster.start_worker("stray", "--pool", "mixed")
    night.draw(probe("A", RunOn="mixed"))
    with cluster.managing() as run:
        run.await_line("A cannot start while the worker 'stray' refuses it: its trace database does not know this run.")
        other = cluster.start_worker("w4", "--pool", "mixed")
        run.ends_with(0)
    worker.kill()
    other.kill()
    assert cluster.worker_of("A") == "w4"
    assert stray.sql("select count(*) from TASKS") == [(0,)]


def test_a_client_without_the_certificate_is_refused(cluster):
    stranger = cluster.machine("stranger")
    stranger.draw(probe("A"))
    certify(stranger, cluster.authority, signed_by=trustme.CA())
    with cluster.managing(machine=stranger) as run:
        run.await_line("cannot be reached: it does not accept this certificate")
        assert "does not accept this certificate" in stranger.task("A").message
    assert cluster.ledger() == []


@pytest.mark.parametrize("protocol", ["tls", "tcp"])
def test_dasks_own_client_gets_no_answer_without_a_certificate(cluster, protocol):
    context = ssl.create_default_context()
    cluster.authority.configure_trust(context)

    async def greet():
        await connect(f"{protocol}://127.0.0.1:{cluster.port}", timeout=1, ssl_context=context)

    with pytest.raises(OSError, match=r"Timed out|closed|certificate"):
        asyncio.run(greet())


def test_each_part_listens_on_one_port_of_the_address_it_was_given(cluster):
    for part in (cluster.scheduler, cluster.workers["w1"]):
        connections = psutil.Process(part.process.pid).net_connections()
        assert [one.laddr.ip for one in connections if one.status == psutil.CONN_LISTEN] == ["127.0.0.1"]

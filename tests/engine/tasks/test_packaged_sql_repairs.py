"""Packages through the real commands, with the trace between the revisions."""

import pytest

from tests.support.folders import task

SCRIPT = """#TABLE
accounts
#COLUMN
id
#PKG_QTY
20
#QUERIES
0: update accounts set visits = visits + 1 where id between #MIN and #MAX
1: insert into seen select id from accounts where id between #MIN and #MAX
"""


@pytest.fixture
def bank(folder):
    folder.sqlite("create table accounts (id integer primary key, visits)")
    folder.sqlite("insert into accounts values " + ", ".join(f"({n}, 0)" for n in range(1, 201)))
    folder.sqlite("create table seen (id integer primary key)")
    folder.sqlite("insert into seen values (65)")
    return folder


def visits(folder):
    return dict(folder.sqlite("select visits, count(*) from accounts group by visits"))


def revisions(folder):
    return [
        row[0] for row in folder.sqlite("select status from TASKS order by revision", database=".batchloom/trace.db")
    ]


def test_retries_and_a_resume_continue_at_the_failed_package(bank):
    bank.draw(task("Fees", "PackagedSql", SCRIPT, PartialResume=True, Retries=1))
    assert bank.batchloom("run").returncode == 1
    assert (revisions(bank), visits(bank)) == (["ERROR", "ERROR"], {1: 60, 0: 140})
    bank.sqlite("delete from seen where id = 65")
    assert "package 7 of 20" in bank.batchloom("reset", "Fees", "--to", "RESUME_PENDING").stdout
    assert bank.batchloom("continue").returncode == 0
    assert visits(bank) == {1: 200}


def test_a_retry_that_would_start_over_waits_and_last_executed_holds_for_one_revision(bank):
    bank.draw(task("Fees", "PackagedSql", SCRIPT, Retries=3))
    bank.batchloom("run")
    assert (revisions(bank), visits(bank)) == (["ERROR"], {1: 60, 0: 140})
    bank.sqlite("delete from seen")
    bank.batchloom("reset", "Fees", "--to", "START_PENDING", "--param", "LastExecuted=51")
    assert (bank.batchloom("continue").returncode, visits(bank)) == (0, {1: 200})
    bank.sqlite("delete from seen")
    bank.batchloom("reset", "Fees", "--to", "START_PENDING")
    assert (bank.batchloom("continue").returncode, visits(bank)) == (0, {2: 200})


@pytest.mark.parametrize(("to", "warns"), [("RESUME_PENDING", False), ("START_PENDING", True)])
def test_the_preview_tells_what_last_executed_will_do_and_only_for_its_revision(bank, to, warns):
    def said(*options):
        return " ".join(bank.batchloom("reset", "Fees", "--to", to, *options).stdout.split())

    bank.sqlite("create table stage (id)")
    bank.draw(task("Fees", "PackagedSql", SCRIPT, TruncateAlways="stage"))
    bank.batchloom("run")
    preview = said("--param", "LastExecuted=51")
    assert "Fees continues at the package after that of the key 51" in preview
    assert ("does not compare" in preview, "repeats" in preview, "stage" in preview) == (warns, False, False)
    bank.batchloom("continue")
    preview = said("--dry-run")
    assert ("key 51" in preview, "stage" in preview) == (False, True)


def test_a_script_may_write_to_the_sqlite_file_that_holds_the_trace(bank):
    bank.configure(trace={"url": "sqlite:///dwh.db"})
    closing = "#CLOSING_QUERIES\n0: begin\n1: delete from seen\n2: commit"
    bank.draw(task("Fees", "PackagedSql", SCRIPT + closing, PartialResume=True))
    assert "A resume continues at package 7 of 20" in " ".join(bank.batchloom("run", timeout=150).stdout.split())
    bank.sqlite("delete from seen where id = 65")
    bank.batchloom("reset", "Fees", "--to", "RESUME_PENDING")
    assert (bank.batchloom("continue", timeout=150).returncode, visits(bank)) == (0, {1: 200})


def test_a_reset_says_what_partial_resume_will_really_do(bank):
    def said(*options):
        return bank.batchloom("reset", "Fees", "--to", "RESUME_PENDING", *options).stdout

    bank.draw(task("Fees", "PackagedSql", SCRIPT))
    assert "Fees --to RESUME_PENDING --param PartialResume=true" in bank.batchloom("run").stdout
    assert "; resuming with PartialResume=true continues at package 7 of 20." in said("--dry-run")
    switched_on = said("--param", "PartialResume=true")
    assert "Fees continues at package 7 of 20." in switched_on
    assert "Warning" not in switched_on
    bank.batchloom("continue")
    assert "repeats work that is committed" in said("--dry-run", "--param", "PartialResume=false")
    assert visits(bank) == {1: 60, 0: 140}

from dataclasses import replace

import pytest

import batchloom
from batchloom.hierarchy import Hierarchy, Param, save_hierarchy
from batchloom.lineage import Lineage
from batchloom.operations import Cycles
from batchloom.operations.repairs import remedy
from tests.support.folders import task
from tests.support.nights import on_each_trace, output_of, probe, quick, wait_for


def sub(name="Sub", file="Child.batch", arguments=None, **options):
    given = {f"Argument.{key}": text for key, text in (arguments or {}).items()}
    return task(name, "RunHierarchy", Hierarchy=file, **given, **options)


def draw_child(night, *tasks, file="Child.batch", **global_params):
    params = tuple(Param(key, value) for key, value in global_params.items())
    ranked = {one.name: replace(one, rank=rank) for rank, one in enumerate(tasks)}
    save_hierarchy(Hierarchy(params, ranked), night.root / file)
    return batchloom.Batch(night.root / file)


def statuses(batch):
    return {name: one.status for name, one in batch.cycle().tasks.items()}


def numbers(batch):
    return [summary.number for summary in batch.cycles()]


def wait_at_gate(child, name):
    wait_for(lambda: child.cycles() and child.cycle().tasks[name].progress == 500)


@on_each_trace
def test_a_child_runs_with_its_arguments_in_the_same_environment_and_trace(night):
    night.configure(environments={"prod": {"settings": {"Bank": "007"}}}, trace={"prefix": "dwh/"})
    draw_child(night, quick("A", Says="{Day} {Kind} {Bank}"), Day="none", Kind="daily")
    night.draw(sub(arguments={"Day": "{Day}/{{Bank}}"}, then=["After"]), quick("After"), Day="0131")
    cycle = batchloom.Batch(night.file, "prod").run()
    assert cycle.tasks["Sub"].message == "Cycle 2 of Child.batch succeeded: 1 OK."
    assert night.ledger() == ["A 1", "After 1"]
    ran = batchloom.Batch(night.root / "Child.batch", "prod").cycle()
    assert (ran.environment, ran.tasks["A"].message) == ("prod", "0131/{Bank} daily 007")
    with Cycles.of(night.file, "prod") as cycles:
        assert (cycles.child("Sub").file.name, cycles.child("Sub").cycle) == ("Child.batch", 2)
        assert cycles.child("After") is None


@on_each_trace
def test_a_resume_goes_on_in_the_same_cycle_and_a_restart_says_what_it_repeats(night):
    failing = probe("B", FailsIn="1", Committed="6 packages", ResumeAt="package 7", then=["C"])
    child = draw_child(night, probe("A", Committed="40 rows", then=["B"]), failing, quick("C"))
    assert night.run(sub()).tasks["Sub"].message == (
        "Cycle 2 of Child.batch failed (1 OK, 1 ERROR). B ended in ERROR: It broke."
    )
    resume = night.batch.reset("Sub", to="RESUME_PENDING", dry_run=True)
    assert resume.warnings == ()
    assert resume.notes == (
        "Sub goes on with cycle 2 of Child.batch. Will run there: B and C. Done, and not run again: A.",
        "In Child.batch: B continues at package 7.",
    )
    assert night.batch.reset("Sub", to="SKIP", dry_run=True).notes == (
        "Sub leaves cycle 2 of Child.batch unfinished. Done: A and part of B (6 packages). Not done: B and C.",
    )
    assert night.repair("Sub", to="RESUME_PENDING", reason="Disk freed").outcome == "succeeded"
    assert night.ledger() == ["A 1", "B 1", "B 2", "C 1"]
    assert child.cycle().tasks["B"].message == "Resumed from 1."
    assert child.history()[-1].reason == "For Sub in cycle 1. Disk freed"

    said = night.batchloom("reset", "Sub", "--to", "START_PENDING", "--dry-run").stdout
    assert "Warning: Sub: restarting runs finished tasks of cycle 2 of Child.batch again: A, B and C." in said
    assert "Warning: Sub: in Child.batch, A: restarting repeats work that is committed (40 rows)." in said
    restart = night.batch.reset("Sub", to="START_PENDING", dry_run=True)
    with Cycles.of(night.file) as cycles:
        cycles.reset(batchloom.operations.Reset(("Sub",), "START_PENDING"), confirmed=restart)
    assert night.batch.continue_cycle().outcome == "succeeded"
    assert (night.ledger()[4:], numbers(child)) == (["A 2", "B 3", "C 2"], [2])


def test_an_ancestors_restart_runs_the_child_again_with_the_new_value(night):
    child = draw_child(night, quick("A", Says="{Day}"), Day="")
    night.run(quick("First", Sets="Day=day {Revision}", then=["Sub"]), sub(arguments={"Day": "{Day}"}))
    assert night.batch.reset("First", to="START_PENDING").warnings == (
        "Sub: restarting runs finished tasks of cycle 2 of Child.batch again: A.",
    )
    night.batch.continue_cycle()
    assert (child.cycle().tasks["A"].message, numbers(child)) == ("day 2", [2])


def test_a_resume_only_completes_a_child_that_was_repaired_directly(night):
    child = draw_child(night, quick("A", FailsIn="1"))
    night.run(sub())
    child.reset("A", to="START_PENDING")
    child.continue_cycle()
    assert "Will run there: nothing." in night.batch.reset("Sub", to="RESUME_PENDING").notes[0]
    assert night.batch.continue_cycle().outcome == "succeeded"
    assert night.ledger() == ["A 1", "A 2"]


def test_a_reset_takes_the_childs_edits_up_unless_it_declines_them(night):
    draw_child(night, quick("A", FailsIn="1,2,3"))
    night.run(sub())
    draw_child(night, quick("A"))
    assert night.repair("Sub", to="RESUME_PENDING", keep_definition=True).outcome == "failed"
    [edit] = night.batch.reset("Sub", to="RESUME_PENDING").differences
    assert str(edit) == "Sub / A: FailsIn was '1,2,3', and is not set."
    assert night.batch.continue_cycle().outcome == "succeeded"


def test_a_retry_resumes_what_is_safe_to_resume(night):
    draw_child(night, quick("A", then=["B"]), probe("B", FailsIn="1", Committed="6 packages", ResumeAt="package 7"))
    assert night.run(sub(Retries=1)).outcome == "succeeded"
    assert night.ledger() == ["A 1", "B 1", "B 2"]


@pytest.mark.parametrize(
    ("tasks", "why"),
    [
        ([probe("B", FailsIn="1", Committed="40 rows")], "it has committed part of B (40 rows)"),
        ([probe("B", FailsIn="1", InDoubt="package 7", ResumeAt="package 7")], "package 7 of B is in doubt"),
        ([probe("B", DiesIn="1")], "B is not run again by itself, because it was interrupted."),
        ([quick("B", FailsIn="1", always=["Tidy"]), quick("Tidy")], "because Tidy would run again after it."),
    ],
)
def test_a_retry_repeats_no_committed_or_doubtful_work(night, tasks, why):
    draw_child(night, *tasks)
    assert why in night.run(sub(Retries=1)).tasks["Sub"].message
    assert night.ledger() == [f"{one.name} 1" for one in tasks]
    assert remedy(night.batch.revisions("Sub")[-1]).repair.to == "RESUME_PENDING"


def test_a_retry_is_as_careful_two_levels_down_and_an_operators_resume_reaches_there(night):
    draw_child(night, probe("Deep", DiesIn="1"), file="Inner.batch")
    draw_child(night, sub("Middle", "Inner.batch"))
    assert "Deep is not run again by itself" in night.run(sub(Retries=1)).tasks["Sub"].message
    assert night.ledger() == ["Deep 1"]
    assert night.batch.reset("Sub", to="RESUME_PENDING").warnings == (
        "Sub: in Child.batch, Middle: in Inner.batch, Deep: it was interrupted, "
        "so how much of its work was done is not known.",
    )
    assert night.batch.continue_cycle().outcome == "succeeded"


def test_a_verdict_on_doubtful_work_goes_to_the_one_task_that_has_such(night):
    doubtful = [probe(name, FailsIn="1", InDoubt="package 7") for name in "AB"]
    child = draw_child(night, *doubtful, quick("C", FailsIn="1"))
    night.run(sub())
    with pytest.raises(batchloom.BatchloomError, match=r"^In cycle 2 of Child\.batch: Work is in doubt in A and B"):
        night.batch.reset("Sub", to="RESUME_PENDING", params={"InDoubt": "Done"})
    child.reset("A", to="OK")
    assert night.repair("Sub", to="RESUME_PENDING", params={"InDoubt": "Done"}).outcome == "succeeded"
    assert child.revisions("B")[-1].parameters["InDoubt"].text == "Done"
    assert "InDoubt" not in child.revisions("C")[-1].parameters


def test_a_warning_and_a_decision_show_in_the_parent(night):
    child = draw_child(night, quick("Ask", Ends="DECISION", Says="9 rejects.", then=["B"]), quick("B", Ends="WARNING"))
    waiting = night.run(sub()).tasks["Sub"]
    assert (waiting.status, "Ask ended in DECISION: 9 rejects." in waiting.message) == ("DECISION", True)
    assert remedy(night.batch.revisions("Sub")[-1]).text.startswith("Answer what waits in cycle 2 of Child.batch")
    child.reset("Ask", to="OK")
    assert night.repair("Sub", to="RESUME_PENDING").tasks["Sub"].status == "WARNING"
    assert night.ledger() == ["Ask 1", "B 1"]


def test_a_stop_ends_the_child_in_order_and_a_resume_goes_on(night):
    child = draw_child(night, quick("A", then=["B"]), probe("B", Gate="open", then=["C"]), quick("C"))
    night.draw(sub())
    with night.started() as run:
        night.wait_at_gate("Sub")
        assert night.task("Sub").message == "Cycle 2 of Child.batch: 1 OK, 1 running. Running: B."
        night.batch.stop()
        output_of(run, 1)
    assert (night.statuses(), statuses(child)) == ({"Sub": "STOPPED"}, {"A": "OK", "B": "STOPPED", "C": None})
    night.write("open", "")
    assert night.repair("Sub", to="RESUME_PENDING").outcome == "succeeded"
    assert night.ledger() == ["A 1", "B 1", "B 2", "C 1"]


def test_a_skip_leaves_nothing_running_not_even_a_task_that_will_not_stop(night):
    night.configure(manager={"stop_grace_seconds": 2})
    child = draw_child(night, probe("Deaf", Gate="never", Deaf="yes"))
    night.draw(sub(then=["After"]), quick("After"))
    with night.started() as run:
        wait_at_gate(child, "Deaf")
        night.batch.reset("Sub", to="SKIP")
        output_of(run, 0)
    assert night.statuses() == {"Sub": "WARNING", "After": "OK"}
    assert not child.cycle().is_managed
    assert statuses(child)["Deaf"] in ("STOPPED", "ERROR")
    assert "still at work" not in child.cycle().tasks["Deaf"].message


def test_a_preview_promises_no_error_handler_that_nothing_has_called_for(night):
    draw_child(night, quick("A", on_error=["Alert"]), quick("Alert", then=["Tidy"]), quick("Tidy"))
    night.run(sub(on_error=["Incident"]), quick("Incident"))
    plan = night.batch.reset("Sub", to="START_PENDING", dry_run=True)
    assert (plan.runs_first_time, plan.notes) == ((), ("Sub restarts cycle 2 of Child.batch. Will run there: A.",))


def test_stopping_the_child_itself_stops_the_parent_and_is_not_retried(night):
    child = draw_child(night, probe("B", Gate="never"))
    night.draw(sub(Retries=3))
    with night.started() as run:
        wait_at_gate(child, "B")
        child.stop()
        output_of(run, 1)
    assert (night.statuses(), night.ledger()) == ({"Sub": "STOPPED"}, ["B 1"])


def test_after_the_managers_death_only_a_resumable_task_of_the_child_goes_on_by_itself(night):
    tasks = [quick("A", then=["B", "C"]), probe("B", Gate="open", Resumable="true"), probe("C", Gate="open")]
    child = draw_child(night, *tasks)
    night.draw(sub(Resumable="true"))
    with night.started() as run:
        wait_at_gate(child, "B")
        wait_at_gate(child, "C")
        run.kill()
    wait_for(lambda: not child.cycle().is_managed)
    night.write("open", "")
    assert "C is not run again by itself" in night.batch.continue_cycle().tasks["Sub"].message
    assert (sorted(night.ledger()), numbers(child)) == (["A 1", "B 1", "B 2", "C 1"], [2])


DYING = '''
import os
from batchloom.lineage.children import RunHierarchy


class Dying(RunHierarchy):
    """Its process dies just before it would save for the n-th time, in one revision."""

    def run(self, task, context):
        save, saves = context.save, []

        def save_or_die(checkpoint):
            saves.append(checkpoint)
            if f"{task.parameters.value('Revision').text}.{len(saves)}" == task.parameters.value("At").text:
                os._exit(9)
            save(checkpoint)

        context.save = save_or_die
        return super().run(task, context)
'''


@pytest.mark.parametrize("save", [1, 2, 3])
def test_no_crash_loses_the_childs_cycle_or_repeats_a_start_or_a_restart(night, save):
    night.write("dying.py", DYING)
    child = draw_child(night, quick("A"))
    cycle = night.run(task("Sub", "dying:Dying", Hierarchy="Child.batch", Resumable="true", At=f"1.{save}"))
    assert (cycle.outcome, cycle.tasks["Sub"].revision, night.ledger()) == ("succeeded", 2, ["A 1"])
    cycle = night.repair("Sub", params={"At": f"3.{save}"})
    assert (cycle.outcome, cycle.tasks["Sub"].revision, night.ledger()) == ("succeeded", 4, ["A 1", "A 2"])
    assert numbers(child) == [2]


def test_a_pruned_cycle_is_not_resumed_and_a_restart_says_that_all_runs_again(night):
    child = draw_child(night, quick("A", then=["B"]), quick("B", FailsIn="1"))
    night.run(sub())
    child.run()
    with Cycles.of(child.file) as cycles:
        assert cycles.prune(keep=1) == [2]
    assert "Its cycle 2 has been pruned" in night.repair("Sub", to="RESUME_PENDING").tasks["Sub"].message
    assert "all its tasks run again, in a new cycle" in night.batch.reset("Sub", to="START_PENDING").warnings[0]
    night.batch.continue_cycle()
    assert numbers(child) == [4, 3]


def test_a_hierarchy_that_only_a_run_finds_to_run_itself_is_refused_there(night):
    draw_child(night, quick("Pick", Sets="Next=Main.batch", then=["Back"]), sub("Back", "{Next}"))
    assert "Main.batch runs itself: Main.batch → Child.batch → Main.batch." in night.run(sub()).tasks["Sub"].message
    assert numbers(night.batch) == [1]


def problems(night, *tasks):
    night.draw(*tasks)
    return [(problem.code, problem.key, problem.message) for problem in night.check()]


def test_check_finds_a_missing_or_unusable_child_and_unknown_arguments(night):
    draw_child(night, task("A"), Day="")
    assert problems(night, sub(arguments={"day": "1", "TagsOff": "slow"})) == []
    assert problems(night, sub(arguments={"Dya": "1"})) == [
        ("unknown-argument", "Argument.Dya", "Child.batch has no global parameter 'Dya'. Did you mean 'Day'?")
    ]
    assert problems(night, sub(file="Chlid.batch")) == [
        ("missing-hierarchy", "Hierarchy", "There is no hierarchy Chlid.batch. Did you mean 'Child.batch'?")
    ]
    night.write("Broken.batch", "<hierarchy>")
    night.write("other/batchloom.toml", "")
    draw_child(night, task("A"), file="other/Foreign.batch")
    draw_child(night, file="Blank.batch")
    draw_child(night, task("A", then=["B"]), task("B", then=["A"]), file="Loop.batch")
    for file in ("Broken.batch", "other\\Foreign.batch", "Blank.batch", "Loop.batch"):
        assert [problem[:2] for problem in problems(night, sub(file=file))] == [("unusable-hierarchy", "Hierarchy")]


def test_check_finds_a_hierarchy_that_runs_itself_or_nests_too_deep(night):
    [(code, _, message)] = problems(night, sub(file="Main.batch"))
    assert (code, message) == ("endless-hierarchy", "Main.batch runs itself: Main.batch → Main.batch.")
    draw_child(night, sub(file="{Next}"), Next="")
    [(_, _, message)] = problems(night, sub(arguments={"Next": "Main.batch"}))
    assert message == "Child.batch runs itself: Child.batch → Main.batch → Child.batch."
    for level in range(1, 8):
        draw_child(night, sub("A", f"{level + 1}.batch"), sub("B", f"{level + 1}.batch"), file=f"{level}.batch")
    draw_child(night, task("End"), file="8.batch")
    assert problems(night, sub(file="2.batch")) == []
    assert "deeper than the limit of 8" in problems(night, sub(file="1.batch"))[0][2]


def test_a_childs_file_is_unknown_where_its_name_has_the_childs_number_or_a_late_argument(night):
    names = {"ByCycle": "{BatchId}.csv", "ByDay": "{Day}.csv", "Fixed": "fixed.csv"}
    reports = [task(name, "SqlReport", "select 1", DbName="DWH", OutputFileName=file) for name, file in names.items()]
    draw_child(night, *reports, Day="default")
    night.draw(sub(arguments={"Day": "{Revision}"}))
    lineage = Lineage(night.design())
    assert ([place.shown for place in lineage.places], len(lineage.unknown["Sub"])) == (["fixed.csv"], 2)


def test_a_task_touches_what_its_childs_tasks_touch(night):
    fill = task("Fill", "PackagedSql", "insert into ##Target select * from staged", DbName="DWH")
    draw_child(night, task("Sum", "PackagedSql", "delete from sums", DbName="DWH"), file="Inner.batch")
    draw_child(night, fill, sub(file="Inner.batch"), Target="by_default")
    [(code, _, message)] = problems(
        night, sub(arguments={"Target": "facts"}), task("Report", "PackagedSql", "select * from facts")
    )
    assert (code, message.split(",")[0]) == ("missing-dependency", "Report reads DWH:facts")
    assert {place.shown for place in Lineage(night.design()).places} == {"DWH:facts", "DWH:staged", "DWH:sums"}

    night.draw(sub(arguments={"Target": "facts_{BatchId}"}))
    lineage = Lineage(night.design())
    assert {place.shown for place in lineage.places} == {"DWH:staged", "DWH:sums"}
    assert "(Fill in Child.batch)" in lineage.unknown["Sub"][0]


def test_a_child_runs_where_only_the_environment_makes_the_configuration_whole(night):
    night.configure(alerts={"to": "ops@bank.test"})
    mail = {"smtp_host": "127.0.0.1", "from": "etl@bank.test"}
    night.configure(environments={"prod": {"alerts": mail}})
    night.draw(quick("Inner"))
    night.write("Child.batch", night.file.read_bytes())
    night.draw(task("Parent", "RunHierarchy", Hierarchy="Child.batch"))
    assert night.batchloom("run", "--env", "prod").returncode == 0
    assert night.ledger() == ["Inner 1"]


def test_a_child_runs_in_a_project_that_has_no_configuration(night):
    night.draw(quick("Inner"))
    night.write("Child.batch", night.file.read_bytes())
    (night.root / "batchloom.toml").unlink()
    cycle = night.run(task("Parent", "RunHierarchy", Hierarchy="Child.batch", TimeLimitSeconds="60"))
    assert (cycle.outcome, night.ledger()) == ("succeeded", ["Inner 1"])

import pytest

from batchloom import locks
from batchloom.operations import Cycles, Reset
from tests.support.canvas import click_task, mark_of
from tests.support.cycle_mode import (
    cancel,
    cells,
    confirm,
    dialog,
    execution,
    fill,
    gated_task,
    in_trace,
    managers_of,
    message,
    mode_of,
    open_panel,
    open_repair,
    previewed,
    repair,
    run,
    shown,
    statuses,
    tick,
    wait_for,
    wait_for_outcome,
    wait_for_status,
)
from tests.support.folders import task
from tests.support.packages import block, chain, into, package_task
from tests.support.serving import Turned
from tests.support.studio import child, click, press, type_text
from tests.support.traces import cycle_with
from tests.support.window import click_button, command, messages, select

CHAIN = (task("A", then=["B"]), task("B", then=["C"]), task("C"))
PACKAGES = "#TABLE\nsource\n#COLUMN\nid\n#PKG_QTY\n4\n#QUERIES\n0: insert into copy select id from source where "
PACKAGES += "id between #MIN and #MAX"


@pytest.fixture
def failed(studio, folder):
    """A window on a cycle in which B has failed."""

    def failed(*tasks, environment=None, **ended):
        folder.draw(*(tasks or CHAIN))
        window = studio(environment=environment, cycle=cycle_with(folder, environment, **(ended or {"B": "ERROR"})))
        wait_for(lambda: window.workspace.document.selection)
        return window

    return failed


def offered(window):
    return [button.accessibleName() for button in mode_of(window).execution.buttons.values() if button.isVisible()]


def record_only(window, title):
    question = open_repair(window, title)
    tick(question.go_on)
    confirm(question)


def test_a_restart_saves_and_takes_up_the_mended_script(studio, folder):
    window = studio(task("A", then=["B"]), task("B", "PackagedSql", "select * from nowhere"))
    run(window, "failed")
    window.workspace.document.set_script_text("B", "create table mended (id int)")
    preview = repair(window, "Restart", "the table was misspelt")
    assert "Will run again: 1 task\nB" in preview
    assert "-select * from nowhere\n+create table mended (id int)" in preview
    assert wait_for_outcome(window, "succeeded").number == 1
    assert statuses(window) == {"A": ("OK", 1), "B": ("OK", 2)}
    assert folder.sqlite("select count(*) from mended") == [(0,)]
    history = open_panel(window, "History").table
    wait_for(lambda: ["reset", "B", "the table was misspelt"] in [row[2:5] for row in cells(history)])


def test_committed_work_is_warned_of_and_a_resume_repeats_none(studio, folder):
    folder.sqlite("create table source as select column1 id from (values (1), (2), (3), (4))")
    folder.sqlite("create table copy (id int unique)")
    folder.sqlite("insert into copy values (3)")
    window = studio(task("Copy", "PackagedSql", PACKAGES, PartialResume="true"))
    run(window, "failed")
    wait_for(lambda: "resume it. It continues at package 3 of 4" in message(window))
    assert execution(window)["Resumes at"] == "package 3 of 4"

    question = open_repair(window, "Restart")
    assert "restarting repeats work that is committed (2 of 4 packages" in question.preview.toPlainText()
    assert question.go.text() == "Restart anyway"
    press("Return")
    assert question.isVisible()
    assert question.cancel.text() == "Cancel"
    cancel(question)

    folder.sqlite("delete from copy where id = 3")
    click_button(mode_of(window).bar, "Repair…")
    question = previewed(dialog("repairDialog"))
    assert question.go.text() == "Resume"
    confirm(question)
    wait_for_outcome(window, "succeeded")
    assert folder.sqlite("select id from copy order by id") == [(1,), (2,), (3,), (4,)]
    wait_for(lambda: execution(window)["Status"] == "OK" and "Committed" in execution(window))
    assert "Resumes at" not in execution(window)


def test_a_long_execution_property_is_wrapped_and_not_cut_off(studio):
    failing = "LoadThePostingsOfYesterday"
    window = studio(task(failing, "PackagedSql", "select * from absent", then=["Report"]), task("Report"))
    run(window, "failed")
    click_task(window.workspace.canvas, "Report")
    wait_for(lambda: failing in execution(window).get("Waiting", ""))
    table = mode_of(window).execution.table
    status, waiting = (table.rowHeight(list(execution(window)).index(name)) for name in ("Status", "Waiting"))
    assert status == table.row_height < 2 * table.fontMetrics().height() <= waiting
    assert table.verticalScrollBar().maximum() == 0


def test_a_skipped_task_lets_its_successors_run(failed):
    window = failed()
    assert offered(window) == ["Restart", "Resume", "Skip", "Set to OK"]
    assert "Nothing will run again" in repair(window, "Skip")
    wait_for_outcome(window, "succeeded")
    assert statuses(window) == {"A": ("OK", 1), "B": ("WARNING", 2), "C": ("OK", 1)}


def test_a_task_is_held_and_released_and_nothing_runs_until_continue(failed, folder):
    window = failed()
    select(window, "C")
    record_only(window, "Hold")
    wait_for_status(window, "C", "NEW")
    record_only(window, "Release")
    wait_for_status(window, "C", "START_PENDING")
    assert not child(window, "run.continue.offer").isVisible()
    select(window, "B")
    record_only(window, "Set to OK")
    wait_for_status(window, "B", "OK")
    assert not managers_of(folder)
    click_button(mode_of(window).bar, "Continue")
    wait_for_outcome(window, "succeeded")
    assert statuses(window) == dict.fromkeys("ABC", ("OK", 1))


def test_a_custom_status_is_answered_either_way(studio, folder):
    asking = [task(name, "PackagedSql", "select * from nowhere", StatusAfterError="DECISION") for name in ("Yes", "No")]
    window = studio(*asking)
    run(window, "waiting")
    select(window, "Yes")
    wait_for(lambda: "Set it to OK" in message(window))
    record_only(window, "Set to OK")
    select(window, "No")
    record_only(window, "Set to ERROR")
    wait_for(lambda: statuses(window) == {"Yes": ("OK", 1), "No": ("ERROR", 1)})


def test_one_running_task_is_stopped_and_restarted_by_the_manager_at_work(studio, folder):
    window = studio(gated_task("One"), gated_task("Other"))
    press("F5")
    wait_for(lambda: set(statuses(window).values()) == {("RUNNING", 1)})
    select(window, "One")
    assert offered(window) == ["Skip", "Stop"]
    repair(window, "Stop")
    wait_for_status(window, "One", "STOPPED")
    assert statuses(window)["Other"] == ("RUNNING", 1)
    repair(window, "Restart")
    wait_for_status(window, "One", "RUNNING", 2)
    assert len(managers_of(folder)) == 1


def test_all_that_failed_are_repaired_at_once(failed):
    window = failed(task("A"), task("B"), task("C"), A="ERROR", C="ERROR")
    press("Ctrl+Shift+R")
    confirm(previewed(dialog("repairDialog")))
    wait_for_outcome(window, "succeeded")
    assert statuses(window) == {"A": ("OK", 2), "B": ("OK", 1), "C": ("OK", 2)}


def test_a_repair_of_a_selection_names_the_tasks_that_it_leaves_out(failed):
    window = failed()
    select(window, "A")
    press("Ctrl+A")
    question = open_repair(window, "Skip")
    assert "Skip does not apply to A." in question.preview.toPlainText()
    tick(question.go_on)
    confirm(question)
    wait_for(lambda: statuses(window) == {"A": ("OK", 1), "B": ("SKIP", 2), "C": ("SKIP", 1)})


def test_finished_successors_run_again_unless_they_are_left_alone(studio, folder):
    folder.draw(*CHAIN)
    window = studio(cycle=cycle_with(folder))
    wait_for_outcome(window, "succeeded")
    select(window, "A")
    question = open_repair(window, "Restart")
    assert question.plan.runs_again == ("A", "B", "C")
    tick(question.only)
    assert not question.go.isEnabled()
    assert previewed(question).plan.runs_again == ("A",)
    tick(question.only)
    tick(question.go_on)
    confirm(question)
    wait_for(lambda: shown(window).tasks["C"].stale)


def test_a_corrected_parameter_counts_for_the_task_and_leaves_the_file_alone(studio, folder):
    folder.sqlite("create table right_one (id int)")
    window = studio(task("Fill", "PackagedSql", "insert into ##Target values (1)"), Target="wrong_one")
    before = folder.file.read_bytes()
    run(window, "failed")
    wait_for(lambda: "restart it" in message(window))
    command("Correct a parameter")
    question = previewed(dialog("repairDialog"))
    assert question.values.fields["Target"].text() == "wrong_one"
    fill(question.values.fields["Target"], "right_one")
    assert not question.go.isEnabled()
    confirm(question)
    wait_for_outcome(window, "succeeded")
    assert folder.sqlite("select id from right_one") == [(1,)]
    assert folder.file.read_bytes() == before


def test_a_protected_environment_needs_a_reason_and_confirms_a_run(failed, folder):
    folder.configure(environments={"prod": {"protected": True}})
    window = failed(environment="prod")
    press("F5")
    question = dialog("runDialog")
    assert "protected environment prod" in messages(question)[0]
    assert "Cycle 1 is unfinished" in messages(question)[1]
    cancel(question)
    question = open_repair(window, "Restart")
    type_text("  ")
    assert not question.go.isEnabled()
    type_text("INC-7")
    confirm(question)
    wait_for_outcome(window, "succeeded")
    assert in_trace(folder, "select reason from batchloom_audit where detail like 'To START%'") == [("INC-7",)]


def test_a_repair_that_someone_else_has_overtaken_is_previewed_again(failed, folder):
    window = failed()
    select(window, "A")
    question = open_repair(window, "Restart")
    assert "C" not in question.plan.runs_again
    with Cycles.of(folder.file) as cycles:
        cycles.reset(Reset(("B",), "OK"))
    folder.batchloom("continue")
    click(question.go)
    assert "has changed since the preview" in wait_for(question.banner.text)
    assert "C" in previewed(question).plan.runs_again
    cancel(question)
    assert in_trace(folder, "select max(revision) from TASKS") == [(1,)]


def test_a_file_lock_is_released_and_audited(failed, folder):
    window = failed()
    path, holder = folder.root / "nightly.lock", locks.Holder.now("Main.batch", 1, shown(window).started_at, "A")
    locks.try_lock(window.workspace.document.project, path, holder)
    command("File locks")
    question = dialog("locksDialog")
    assert wait_for(lambda: cells(question.table)) == [["nightly.lock", str(holder)]]
    fill(question.reason, "checked by hand")
    click(question.go)
    wait_for(lambda: "No file lock" in question.standing.text())
    cancel(question)
    assert not path.exists()
    assert in_trace(folder, "select reason from batchloom_audit where action = 'unlock'") == [("checked by hand",)]


def test_a_repair_is_left_to_a_server_that_is_running(failed, folder):
    window = failed()
    with Turned(folder) as served:
        served.settle()
        question = open_repair(window, "Restart")
        assert (question.go_on.text(), question.go_on.isEnabled()) == ("The server continues the cycle", False)
        confirm(question)
        wait_for_status(window, "B", "START_PENDING", 2)
        assert not managers_of(folder)
        served.settle()
    assert wait_for_outcome(window, "succeeded").number == 1


def test_the_preview_lists_the_corrected_parameters(failed):
    window = failed(task("B", Feed="damaged"))
    question = open_repair(window, "Restart")
    tick(question.correct)
    press("Ctrl+A")
    type_text("clean\tRetries\t2")
    assert "Corrected parameters\nFeed was 'damaged', and is 'clean'.\nRetries is '2'." in (
        previewed(question).preview.toPlainText()
    )
    cancel(question)


def test_a_failed_handler_is_no_alarm_once_its_cause_is_repaired(studio, folder):
    window = studio(
        task("Load", "PackagedSql", "delete from t", on_error=["Alert"]), task("Alert", "PackagedSql", "delete from u")
    )
    assert run(window, "failed").first_causes == ("Load", "Alert")
    folder.sqlite("create table t (id int)")
    repair(window, "Restart")
    wait_for_outcome(window, "succeeded")
    mark = mark_of(window.workspace.canvas, "Alert")
    assert (mark.role, mark.text) == ("status.none", "Not needed · was ERROR")
    select(window, "Alert")
    assert message(window).startswith("Alert: No longer needed")
    assert "There is no table 'u'" in message(window)


def test_a_failed_package_leads_to_its_block_and_quotes_no_xml(studio, folder):
    window = studio(package_task(folder, chain(block("Read", "QuerySource", "select * from gone"), into())))
    run(window, "failed")
    wait_for(lambda: mode_of(window).inspection.error_line)
    assert "<" not in message(window)
    click_button(window, "Go to the block")
    assert window.workspace.tabs.currentWidget().document.selection == ("Read",)


def test_a_missing_table_is_created_from_its_failed_cycle_and_the_next_cause_shows_its_log(studio, folder):
    script = "#SOURCE_QUERY\nselect 1 as id\n#DESTINATION_TABLE\nt"
    copy = task("Copy", "BulkCopy", script, then=["Next"], SourceDbName="DWH")
    folder.sqlite("create table other (id int)")
    window = studio(copy, task("Next", "PackagedSql", "delete from gone"))
    run(window, "failed")
    data = window.workspace.loading
    command("Propose a script and table")
    wait_for(lambda: data.study and data.is_current)
    assert not child(data, "useScript").isEnabled()
    click(child(data, "createTable"))
    wait_for(lambda: data.study.preview.targets)

    log = open_panel(window, "Log")
    log.show_page("Rejected rows")
    repair(window, "Restart")
    wait_for(lambda: window.workspace.document.selection == ("Next",))
    assert log.tabs.tabText(log.tabs.currentIndex()) == "Log"
    assert folder.sqlite("select id from t") == [(1,)]

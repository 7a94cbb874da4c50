import pytest

from batchloom.catalog import Catalog
from batchloom.check import check_hierarchy
from batchloom.design import Design
from batchloom.operations.projects import create_project
from batchloom.project import load_project
from tests.support.folders import task
from tests.support.gadget import GADGET
from tests.support.refusing import refusing_server
from tests.support.setter import SETTER, SILENT


def found(folder, *tasks, **global_params):
    folder.draw(*tasks, **global_params)
    return [(problem.severity, problem.code, problem.task, problem.key) for problem in folder.check()]


@pytest.mark.parametrize(
    ("faulty", "severity", "code", "key", "said"),
    [
        (task("A", "Emty"), "error", "unknown-type", None, "Did you mean 'Empty'?"),
        (task("A", SETTER), "error", "missing-script", None, "no A.txt"),
        (task("A", SETTER, FileName="Mian.batch"), "error", "missing-script", "FileName", "Did you mean 'Main.batch'?"),
        (task("A", SETTER, FileName="{Nope}"), "error", "unknown-parameter", "FileName", "'Nope'"),
        (task("A", GADGET, DbName="DWHS"), "error", "unknown-database", "DbName", "Did you mean 'DWH'?"),
        (task("A", GADGET, Source="a;DAT"), "error", "unknown-directory", "Source", "Did you mean 'DATA'?"),
        (task("A", GADGET, Encoding="klingon"), "error", "unknown-encoding", "Encoding", "'klingon'"),
        (task("A", GADGET, size="{Dya}"), "error", "unknown-parameter", "size", "Did you mean 'Day'?"),
        (task("A", GADGET, Size="{Day}x"), "error", "bad-value", "Size", "not '1x'"),
        (task("A", X="{X}"), "error", "circular-parameter", "X", "X → X"),
        (task("A", then=["A"]), "error", "loop", None, "A → A"),
        (task("A", then=["Lod"]), "error", "unknown-successor", None, "Did you mean 'Load'?"),
        (task("A", GADGET, Delimeter=";"), "warning", "misspelt-setting", "Delimeter", "Did you mean 'Delimiter'?"),
        (task("A", GADGET, Retry="2"), "warning", "misspelt-setting", "Retry", "Did you mean 'Retries'?"),
        (task("A", StatusAfterError="warnng"), "warning", "misspelt-status", "StatusAfterError", "mean 'WARNING'?"),
        (task("A", StatusAfterWarning="ERR"), "warning", "misspelt-status", "StatusAfterWarning", "mean 'ERROR'?"),
        (task("A", BatchId="7"), "warning", "hidden-parameter", "BatchId", "built-in"),
        (task("A", X="{ Day }"), "warning", "not-a-reference", "X", "{ Day } stays as it is"),
        (task("A", SETTER, "Rows", FileName="a.txt"), "warning", "hidden-script", "FileName", "embedded"),
    ],
)
def test_one_fault_gives_one_problem(folder, faulty, severity, code, key, said):
    assert found(folder, faulty, task("Load"), Day="1") == [(severity, code, "A", key)]
    assert said in folder.check()[0].message


@pytest.mark.parametrize(
    ("type_name", "key"),
    [
        ("BulkInsert", "InDoubt"),
        ("ProcessingPackage", "InDoubt"),
        ("PackagedSql", "InDoubt"),
        ("Empty", "ActionInDoubt"),
    ],
)
def test_a_setting_for_one_repair_draws_a_warning_when_it_is_saved(folder, type_name, key):
    assert found(folder, task("A", type_name, **{key: "Done"})).count(("warning", "repair-setting", "A", key)) == 1


def test_a_loop_is_reported_with_its_file_line_and_path(folder):
    folder.draw(task("Start", then=["A"]), task("A", then=["B"]), task("B", then=["A"]))
    (problem,) = folder.check()
    assert (problem.file, problem.message) == ("Main.batch", "These tasks wait for each other in a loop: A → B → A.")
    assert "<name>A</name>" in folder.file.read_text().split("\n")[problem.line]


@pytest.mark.parametrize("status", ["", "warning", "OK", "NOK", "DECISION", "WAITING", "ERROR2", "{BatchId}"])
def test_a_status_of_ones_own_is_no_problem(folder, status):
    assert found(folder, task("A", StatusAfterError=status)) == []


def test_one_fault_does_not_hide_another(folder):
    faulty = task("A", SETTER, Retries="x", Priority="{BatchId}", Resumable="perhaps", TimeLimitSecs="1")
    codes = [code for _, code, _, _ in found(folder, faulty)]
    assert codes == ["bad-value", "bad-value", "missing-script", "misspelt-setting"]


def test_what_only_a_run_can_supply_is_no_problem(folder):
    count = task("Count", SETTER, "Rows Db Script", then=["A", "B"])
    gadget = task("A", GADGET, Size="{Rows}", DbName="{Count.Db}", Source="{BatchId}.csv;DATA", Pattern=r"\d{3}")
    assert found(folder, count, gadget, task("B", SETTER, FileName="{Script}"), Later="{OnlyATaskHasIt}") == []


def test_a_key_like_a_setting_is_no_problem_once_something_uses_it(folder):
    tasks = (
        task("InScript", SETTER, "#Priority2", Priority2="1"),
        task("InValue", Priority2="1", Other="{priority2}"),
        task("Passed", propagate={"Priority2": "1"}),
        task("InGlobal", GADGET, Sources="a", Archive="{Pattern}"),
    )
    assert found(folder, *tasks, Pattern="{Sources}.csv") == []


def test_ambiguity_is_a_problem_only_where_the_value_is_used(folder):
    branches = [task(name, then=["Idle", "User"], propagate={"Day": name}) for name in "AB"]
    assert found(folder, *branches, task("Idle"), task("User", X="{Day}")) == [
        ("error", "ambiguous-parameter", "User", "X")
    ]


def test_a_name_is_only_in_doubt_behind_a_task_that_does_not_declare_what_it_sets(folder):
    tasks = (task("Own", SILENT, then=["A"]), task("A", X="{Rows}"), task("B", X="{Rows}"))
    assert [problem[0] for problem in found(folder, *tasks)] == ["warning", "error"]
    assert folder.check()[0].message.endswith("The task fails unless Own sets it.")


def test_an_untrusted_type_is_only_mentioned(folder):
    folder.draw(task("A", GADGET, Size="bad"))
    design = folder.design()
    untrusting = Design(folder.file, design.hierarchy, design.project, catalog=Catalog(design.project, trusted=False))
    assert [(problem.severity, problem.code) for problem in check_hierarchy(untrusting)] == [("info", "untrusted-type")]


PROBE = """
from batchloom.problems import Problem, Severity
from batchloom.tasktype import TaskType

class Probe(TaskType):
    def check(self, task):
        yield Problem("offline", "Said first.", Severity.WARNING)
        if "Crash" in task.parameters:
            raise KeyError("crash")

    def check_connected(self, task):
        yield Problem("connected", "The password s3cr3t-word is wrong.")

    def run(self, task, context):
        pass
"""


def test_connected_check_is_on_demand_spares_faulty_tasks_and_masks_passwords(folder, monkeypatch):
    folder.configure(databases={"SRC": "postgresql://etl:s3cr3t-word@core/bank"})
    monkeypatch.syspath_prepend(folder.write("check_probe.py", PROBE).parent)
    folder.draw(task("A", "check_probe:Probe"), task("B", "check_probe:Probe", Crash="1"))
    assert [problem.code for problem in folder.check()] == ["offline", "offline", "broken-type"]
    problems = folder.check(connect=True)
    assert [problem.code for problem in problems] == ["offline", "connected", "offline", "broken-type"]
    assert problems[1].message == "The password *** is wrong."


def test_a_password_written_into_a_task_draws_a_warning(folder):
    folder.configure(databases={"SRC": "postgresql://etl:s3cr3t-word@core/bank", "DEV": "postgresql://etl:staging@dev"})
    folder.draw(task("A", "Shell", "cd staging\nexport-day -P s3cr3t-word"), task("B", Login="etl/s3cr3t-word"))
    found = [(problem.code, problem.task, problem.line, problem.key) for problem in folder.check()]
    assert found == [("written-password", "A", 2, None), ("written-password", "B", None, "Login")]


def test_the_sample_raises_no_alarm_before_its_first_run(tmp_path):
    assert check_hierarchy(Design.load(create_project(tmp_path / "sample")), connect=True) == []


def test_no_line_of_a_starting_script_is_taken_for_a_misspelt_header(folder):
    scripted = [kind for kind in Catalog(load_project(folder.file)).available().values() if kind.script]
    assert len(scripted) > 3
    assert all(kind.script.split(kind.starting_script()) for kind in scripted)


@pytest.mark.parametrize(
    ("query", "meant"),
    [
        ("insert into a (#DSTCOLUMN(a)#) values (1)", ["#DSTCOLUMNS(Table, Prefix)#"]),
        ("update a set #SETT# from b", ["#SET#"]),
        ("insert into #set (a) select a from #columns", []),
    ],
)
def test_a_macro_that_is_nearly_right_is_named(folder, query, meant):
    folder.configure(databases={"DWH": "mssql+pyodbc://@Bank"})
    folder.draw(task("A", "PackagedSql", query))
    assert [one.message.partition("mean ")[2][:-1] for one in folder.check() if one.code == "bad-macro"] == meant


@pytest.mark.parametrize(("given", "hint"), [("acounts-0131.csv", True), ("accounts-0130.csv", False)])
def test_a_misspelt_data_file_gets_its_near_match_but_never_that_of_another_day(folder, given, hint):
    folder.write("data/accounts-0131.csv", "id\n1")
    folder.sqlite("create table t (id int)")
    folder.draw(task("A", "BulkInsert", "#DESTINATION_TABLE\nt", DataFile=f"{given};DATA"))
    [problem] = folder.check(connect=True)
    assert problem.message == "The data file does not exist." + " Did you mean 'accounts-0131.csv'?" * hint


def test_a_database_that_refuses_is_asked_once_in_a_check_and_again_in_the_next(folder):
    with refusing_server() as (url, logins):
        folder.configure(databases={"DWH": url})
        folder.draw(*(task(name, "PackagedSql", "select 1") for name in "ABC"))
        found = [(problem.code, problem.task) for problem in folder.check(connect=True)]
        assert (found, len(logins)) == ([("cannot-connect", name) for name in "ABC"], 1)
        folder.check(connect=True)
        assert len(logins) == 2

from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from batchloom.design import Design
from batchloom.hierarchy import Hierarchy, load_hierarchy, serialize_hierarchy
from batchloom.project import load_project
from batchloom.typed_parameters import Evaluator, Night
from tests.support.databases import on
from tests.support.folders import task
from tests.support.planning import note, sql, typed

AFTER_THE_CLOCKS_WENT_FORWARD = datetime(2026, 3, 29, 22, 30, 5, 999, tzinfo=UTC)


def value_of(folder, param):
    project = load_project(folder.file)
    evaluator = Evaluator(project, Night(1, AFTER_THE_CLOCKS_WENT_FORWARD, "Europe/Warsaw"))
    return Design(folder.file, Hierarchy((param,)), project, evaluator=evaluator).scopes.of_globals().value(param.key)


@pytest.mark.parametrize(
    ("written", "attributes", "text"),
    [
        ("now", {}, "2026-03-30 00:30:05"),
        ("now", {"zone": "UTC"}, "2026-03-29 22:30:05"),
        (" Today – 1 Day ", {"format": "yyyyMMdd"}, "20260329"),
        ("now - 1 day", {}, "2026-03-29 00:30:05"),
        ("now -24 hours", {}, "2026-03-28 23:30:05"),
        ("today - 1 month", {}, "2026-02-28"),
        ("month - 1 day", {"format": "ddd d MMM yy"}, "Sat 28 Feb 26"),
        ("month + 1 year - 1 second", {"format": "yyyy-MM-ddTHH:mm:ss.fffzzz"}, "2027-02-28T23:59:59.000+01:00"),
        ("2026-01-31", {}, "2026-01-31"),
        ("2026-01-31 - 1 week", {"format": "'week of' dd.MM"}, "week of 24.01"),
        ("2026-01-31T13:00Z", {"format": "hh:mm tt"}, "02:00 PM"),
    ],
)
def test_a_timestamp(folder, written, attributes, text):
    assert value_of(folder, typed("At", written, "timestamp", **attributes)).text == text


def test_a_timestamp_without_a_format_is_bound_as_what_it_is(folder):
    assert value_of(folder, typed("At", "today", "timestamp")).typed == date(2026, 3, 30)


@pytest.mark.parametrize(
    ("param", "said"),
    [
        (typed("At", "yesterday", "timestamp"), "now, today, month"),
        (typed("At", "now - 1", "timestamp"), "such as - 1 day"),
        (typed("At", "2026-01-31 + 999999 years", "timestamp"), "must be a timestamp"),
        (typed("At", "now", "timestamp", format="yyyymmdd"), "the month is MM"),
        (typed("At", "now", "timestamp", format="YYYY"), "YYYY means nothing"),
        (typed("At", "now", "timestamp", format="%Y%m%d"), "as in yyyyMMdd"),
        (typed("At", "now", "timestamp", zone="Warsaw"), "such as UTC or Europe/Warsaw"),
        (typed("At", "now", "timestmap"), "Did you mean 'timestamp'"),
        (typed("At", "select 1", "sql", database="DHW"), "Did you mean 'DWH'"),
        (typed("At", "select 'open", "sql"), "never closed"),
    ],
)
def test_check_names_what_is_wrong_with_one(warehouse, param, said):
    warehouse.draw(task("A"), typed=[param])
    [problem] = warehouse.folder.check()
    assert (problem.key, said in problem.message) == ("At", True)


@pytest.mark.parametrize(("name", "text"), [("CORE", "with (nolock)"), ("DWH", ""), ("PG", "-- plain")])
def test_a_text_follows_the_kind_of_database(folder, name, text):
    folder.configure(databases={"CORE": "mssql+pyodbc://core/bank", "PG": "postgresql://pg/dwh"})
    param = typed("Hint", "-- plain", "database-text", database=name, sqlserver="with (nolock)", sqlite="")
    assert value_of(folder, param).text == text


def test_a_query_is_sent_once_for_all_tasks_and_repairs_of_a_cycle(warehouse):
    warehouse.execute("create table calls (n)")
    counting = typed("N", "insert into calls values (1); select count(*) from calls", "sql")
    warehouse.draw(*(sql(name, note("#N")) for name in "ABC"), typed=[counting])
    assert warehouse.batch.check(connect=True)[0].code == "missing-dependency"
    warehouse.run(workers=3)
    warehouse.repair("A", "START_PENDING")
    warehouse.run("A")
    assert warehouse.journal() == [1, 1, 1, 1, 2]


def test_a_repair_after_midnight_keeps_the_nights_date(warehouse):
    warehouse.draw(
        sql("A", note("#Day"), held=True), typed=[typed("Day", "today", "timestamp", format="yyyyMMdd", zone="UTC")]
    )
    warehouse.run()
    warehouse.folder.sqlite(
        "update batchloom_cycles set started_at = '2026-01-31 23:50:00.000000'", database=".batchloom/trace.db"
    )
    warehouse.repair("A", "START_PENDING")
    assert warehouse.journal() == ["20260131"]


def test_an_empty_task_hands_on_what_a_query_gives_after_its_predecessors(warehouse):
    day = typed("Day", "select day from calendar", "timestamp", format="dd/MM/yyyy", propagate=True)
    warehouse.draw(
        sql("Make", "create table calendar as select '2026-01-31' as day", then=["Start"]),
        replace(task("Start", then=["Use"]), params=(day,)),
        sql("Use", note("#Day")),
    )
    warehouse.run()
    assert warehouse.journal() == ["31/01/2026"]


def test_the_refresh_date_can_be_had_in_the_sources_own_time(warehouse):
    warehouse.draw(
        sql("A", note("#Since")), typed=[typed("Since", "refresh - 1 hour", "timestamp", zone="America/New_York")]
    )
    warehouse.reset_dates(to=datetime(2020, 1, 1, 12, tzinfo=UTC))
    warehouse.run()
    assert warehouse.journal() == ["2020-01-01 06:00:00"]


@pytest.mark.parametrize(
    ("query", "gave"),
    [
        ("select 1 where 0", "no row"),
        ("values (1), (2)", "several rows"),
        ("select null", "NULL"),
        ("select 1, 2", "several columns"),
    ],
)
def test_a_query_must_give_one_value(warehouse, query, gave):
    warehouse.draw(sql("A", note("#N")), typed=[typed("N", query, "sql")])
    assert f"must give one value, and gave {gave}." in warehouse.run().tasks["A"].message


@on("mariadb")
def test_a_float_that_comes_with_six_digits_is_refused(database, warehouse, folder):
    database.execute("create table t (f float)")
    folder.configure(databases={"DWH": "sqlite:///dwh.db", "RATES": database.url})
    warehouse.draw(sql("A", note("#N")), typed=[typed("N", "select f from t", "sql", database="RATES")])
    assert "only six digits of f." in warehouse.run().tasks["A"].message


def test_a_value_for_the_run_takes_the_place_of_a_typed_one(warehouse):
    warehouse.draw(sql("A", note("#Day")), typed=[typed("Day", "select * from missing", "sql")])
    warehouse.run(params={"Day": "20260131"})
    assert warehouse.journal() == ["20260131"]


def test_the_attributes_are_written_and_read_back(warehouse):
    param = typed("Hint", "", "database-text", database="DWH", sqlite="")
    warehouse.draw(task("A"), typed=[param])
    hierarchy = load_hierarchy(warehouse.folder.file)
    assert hierarchy.params[-1] == param
    hierarchy.params = (replace(hierarchy.params[-1], typing=param.typing._replace(type="", database="", sqlite=None)),)
    assert b'<param key="Hint" value="" />' in serialize_hierarchy(hierarchy)


def test_planning_sends_no_query_before_a_task_needs_it(warehouse):
    warehouse.draw(
        sql("Make", "create table if not exists calendar as select 7 as day", then=["Use"]),
        sql("Use", note("#Day || #LoadMode")),
        typed=[typed("Day", "select day from calendar", "sql")],
    )
    warehouse.run()
    assert [(one.table, one.next_load) for one in warehouse.dates()] == [("journal", "incremental")]


def test_lineage_follows_a_parameters_query_and_a_dated_file(warehouse):
    warehouse.draw(
        sql("Make", "insert into calendar values (1)"),
        task("Write", "SqlReport", "#REPORT_TEMPLATE\nx", OutputFileName="{Day}-{BatchId}.csv"),
        task("Read", "BulkInsert", "#DESTINATION_TABLE\nt", DataFile="{day}-{BatchId}.csv"),
        typed=[typed("Day", "select day from calendar", "sql")],
    )
    pairs = {(one.before, one.task) for one in warehouse.folder.check() if one.code == "missing-dependency"}
    assert pairs == {("Make", "Write"), ("Make", "Read"), ("Write", "Read")}

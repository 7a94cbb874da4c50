import pytest

from batchloom.assist.preview import PreviewRequest
from batchloom.assist.script_sql import ScriptSql
from batchloom.problems import BatchloomError
from batchloom.stopping import StopSignal
from tests.support.folders import task

SQL_SERVER, POSTGRESQL = "mssql+pyodbc://etl@127.0.0.1/dwh", "postgresql://etl@127.0.0.1/dwh"


@pytest.fixture
def request_for(folder):
    """Making a request does not connect."""

    def request_for(script, url="sqlite:///dwh.db", **params):
        folder.configure(databases={"DWH": url})
        text, caret = script.replace("‸", ""), max(script.find("‸"), 0)
        folder.draw(task("Load", "PackagedSql", text, **params))
        return PreviewRequest(ScriptSql(folder.design(), "Load", text), caret, caret)

    return request_for


@pytest.mark.parametrize(
    ("url", "script"),
    [
        (POSTGRESQL, "delete from t"),
        (POSTGRESQL, "with gone as (delete from t returning *) select * from gone"),
        (POSTGRESQL, "select * into copy from t"),
        (POSTGRESQL, "select nextval('ids')"),
        (POSTGRESQL, "call rebuild()"),
        (POSTGRESQL, "select 1 ##Tail"),
        (SQL_SERVER, "select 1 ##Tail"),
        (SQL_SERVER, "select 1\ntruncate table t"),
        (SQL_SERVER, "select 1\ncommit commit"),
        (SQL_SERVER, "declare @q varchar(9) = 'x'; exec(@q)"),
        (SQL_SERVER, "select * from t where id = 1delete from t"),
        (SQL_SERVER, "select next value for ids"),
        (SQL_SERVER, "rebuild_all"),
        (SQL_SERVER, "insert into t values (1) select 2"),
        (SQL_SERVER, "insert into t select 1 delete from t"),
        (SQL_SERVER, "select 1; receive top (1) * from orders"),
        (SQL_SERVER, "declare @h uniqueidentifier; end conversation @h"),
        (POSTGRESQL, "insert into t with gone as (delete from s returning *) select * from gone"),
    ],
)
def test_a_query_that_may_write_is_refused_before_connecting(request_for, url, script):
    with pytest.raises(BatchloomError, match="A preview only reads"):
        request_for(script, url, Tail="; drop table t")


@pytest.mark.parametrize(
    ("url", "script"),
    [
        (POSTGRESQL, "-- delete\n(select 'drop; table', \"update\", t.delete, last_update, backup from t);"),
        (SQL_SERVER, "declare @update int = 1; select @update, [delete] from t"),
        (SQL_SERVER, ";with a as (select 1 n) select * from a"),
    ],
)
def test_words_that_only_look_like_writing_are_let_through(request_for, url, script):
    assert request_for(script, url).unknown == []


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("select 1;‸ select 2;", "1"),
        ("select 1; ‸select 2;", "2"),
        ("create temp table c as select 2", "2"),
        ("insert into t (n) with a as (select 2 n) select n from a", "2"),
        ("select 1;\n‸  select 2;", "2"),
        ("select 1;\n‸\nselect 2;", "1"),
        ("select 1;\n-- the ‸second\nselect 2;", "2"),
        ("‸\n\nselect 1;\nselect 2;", "1"),
        ("#QUERIES\n0: select 1\n‸1: Second = select 2\n2: select 3", "2"),
        ("#QUERIES\n0: select 1\n1: select 2;\nselect ‸3", "3"),
    ],
)
def test_the_statement_at_the_caret_is_the_one_that_runs(request_for, folder, script, value):
    folder.sqlite("create table t (n)")
    assert request_for(script).run({}, StopSignal()).rows == [[value]]


def test_a_trial_value_is_bound_as_data_and_keeps_its_leading_zeros(request_for, folder):
    folder.sqlite("create table t (n)")
    request = request_for("Code = select 1;\nselect ‸Code, #Executor, ##BatchId + 1")
    assert request.unknown == ["Code", "Executor", "BatchId"]
    assert request.run({"Code": "007", "Executor": "a'b", "BatchId": "4"}, StopSignal()).rows == [["007", "a'b", "5"]]

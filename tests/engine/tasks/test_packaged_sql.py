"""Ordinary .sql files and numbered queries."""

import threading
from decimal import Decimal

import pytest

from batchloom.stopping import StopSignal
from tests.support.databases import NATIVE, ODBC, on
from tests.support.folders import task
from tests.support.one_task import run_task

HOSTILE = "a'; touch x #"


def sql(folder, script, *, resume=None, stop=None, **params):
    return run_task(folder, task("Load", "PackagedSql", script, **params), resume=resume, stop=stop)


@pytest.fixture
def notes(database):
    database.execute("create table notes (id int primary key, body varchar(100))")
    return database


def bodies(database):
    return [body for (body,) in database.rows("select body from notes order by id")]


@on(*NATIVE, *ODBC)
def test_a_plain_file_runs_and_says_what_it_did(notes, folder):
    script = "insert into notes values (1, 'a;b'), (2, '--');\nGO\n-- the end; nearly\nupdate notes set id = id + 5;\n"
    run = sql(folder, script)
    unit = notes.pick("statements", sqlserver="batches")
    assert (run.status, run.message) == ("OK", f"Ran 2 {unit}; 4 rows changed.")
    assert notes.rows("select * from notes order by id") == [(6, "a;b"), (7, "--")]


@on(*NATIVE, *ODBC)
def test_text_beside_a_bound_parameter_stays_as_written(notes, folder):
    values = "(1, 'HH:mm:ss'), (2, '50%'), (3, '#Note ? :x %s'), (4, #Note), (5, '<##Note>')"
    run = sql(folder, f"#QUERIES\n0: insert into notes values {values} -- it's 100% #Unknown?", Note=HOSTILE)
    assert run.status == "OK", run.message
    assert bodies(notes) == ["HH:mm:ss", "50%", "#Note ? :x %s", HOSTILE, f"<{HOSTILE}>"]


@pytest.mark.parametrize("value", ["\\'; drop table notes; --", "a\\\nb", "zażółć {Day} #Day ##Day"])
def test_a_value_is_text_bound_or_pasted_in_a_string(database, folder, value):
    database.execute(f"create table notes (id int, body {database.pick('varchar', sqlserver='nvarchar')}(100))")
    script = f"insert into notes values (1, #Note), (2, {database.pick('', sqlserver='N')}'##Note')"
    sql(folder, script, Note=value.replace("{Day}", "{{Day}}"), Day="1")
    assert bodies(database) == [value, value]


@on("postgresql", "odbc-postgresql")
def test_a_cast_at_the_start_of_a_line_is_no_separator(notes, folder):
    run = sql(folder, "#QUERIES\n0: insert into notes select x\n::int, #Note from (select '7' as x) t", Note="n")
    assert (run.status, notes.rows("select * from notes")) == ("OK", [(7, "n")])


@on("sqlserver")
def test_a_temporary_table_made_beside_a_parameter_lasts_for_the_next_query(notes, folder):
    script = "0: select 1 as id, #Note as body into #temp\n1: insert into notes select id + #BatchId, body from #temp"
    run = sql(folder, script, Note=HOSTILE)
    assert (run.status, notes.rows("select * from notes")) == ("OK", [(8, HOSTILE)])


def test_a_separator_inside_a_comment_or_string_splits_nothing(notes, folder):
    run = sql(folder, "#QUERIES\n0: insert into notes /* old:\n1: delete\nGO\n*/ values (1, 'x\n2: y;\nGO\n')")
    assert (run.message, bodies(notes)) == ("Ran 1 query; 1 row changed.", ["x\n2: y;\nGO\n"])


@on(*NATIVE, *ODBC)
def test_the_second_statement_of_a_batch_fails_the_task_and_undoes_the_first(notes, folder):
    run = sql(folder, "#QUERIES\n\n3: insert into notes values (1, 'a'); select 1; insert into notes values (1, 'b')")
    assert run.status == "ERROR"
    assert run.message.startswith("line 3: Query 3 of #QUERIES failed: ")
    assert run.message.endswith("Nothing was committed.")
    assert bodies(notes) == []


def test_built_in_and_pasted_parameters(notes, folder):
    sql(folder, "insert into no##Suffix values (#BatchId + #TaskId + #TaskRevision, #TaskName)", Suffix="tes")
    assert notes.rows("select * from notes") == [(78, "Load")]


@on(*NATIVE, *ODBC)
def test_a_selected_value_serves_later_queries_and_descendants(notes, folder):
    notes.execute("insert into notes values (4, '{Day}')")
    script = """#PREPARING_QUERIES
0: TOP_ID = SELECT max(id) FROM notes
1: Text = select body from notes where id = TOP_ID
2: Missing = select body from notes where id = 0
#QUERIES
: insert into notes values (TOP_ID + 1, #Text), (##TOP_ID + 2, #Missing)"""
    run = sql(folder, script)
    assert run.passed == {"TOP_ID": "4", "Text": "{Day}", "Missing": ""}
    assert notes.rows("select * from notes where id > 4 order by id") == [(5, "{Day}"), (6, None)]


@pytest.mark.parametrize(
    ("query", "fault"), [("select 1 union all select 2", "more than one row"), ("select 1, 2", "2 columns")]
)
def test_one_parameter_does_not_pick_among_several_values(folder, query, fault):
    assert f"Last takes one value, and the query gives {fault}." in sql(folder, f"0: Last = {query}").message


@on("mariadb")
def test_a_float_that_comes_with_six_digits_sets_no_parameter(database, folder):
    database.execute("create table t (f float)", "insert into t values (1234567)")
    assert "only six digits of f." in sql(folder, "0: Rate = select f from t").message
    assert sql(folder, "0: Rate = select cast(f as double) from t").passed["Rate"].startswith("1234567")


@on(*NATIVE, *ODBC)
def test_a_query_marked_optional_may_fail(notes, folder):
    script = (
        "0: ? drop table absent\n1: insert into notes values (1, 'a')\n"
        "2: ? insert into notes values (1, 'again')\n3: insert into notes values (2, 'b')"
    )
    run = sql(folder, script)
    assert run.message == "Ran 4 queries; 2 rows changed. 2 queries marked with ? failed; the log says why."
    assert (run.status, bodies(notes)) == ("OK", ["a", "b"])
    assert "Query 0 failed" in run.file().read_text()


def test_column_macros_match_columns_by_their_names_without_prefixes(database, folder):
    order = database.pick('"s_order by"', mariadb="`s_order by`")
    database.execute(
        f"create table source (s_id int, s_secret int, {order} int, s_only int, s_name varchar(9))",
        f"create table target (t_name varchar(9), t_id int, {order.replace('s_', 't_')} int, t_secret int)",
        "insert into source values (1, 2, 3, 4, 'five')",
    )
    script = "insert into target (#DSTCOLUMNS(target, t_, secret)#) select #SRCCOLUMNS(source, S_)# from source"
    run = sql(folder, script)
    assert (run.status, database.rows("select * from target")) == ("OK", [("five", 1, 3, None)])


def test_set_assigns_the_shared_columns_of_tables_made_by_the_script(database, folder):
    update = database.pick(
        "update target #SET# from source s where t_id = s.s_id",
        mariadb="update target join source s on t_id = s.s_id #SET#",
    )
    script = f"""#QUERIES
0: create table source (s_id int, s_name varchar(9), s_only int); create table target (t_id int, t_name varchar(9))
1: insert into source values (1, 'new', 0); insert into target values (1, 'old'), (2, 'kept')
2: {update}"""
    run = sql(folder, script)
    assert (run.status, database.rows("select * from target order by 1")) == ("OK", [(1, "new"), (2, "kept")])


def test_a_trigger_body_is_one_statement(notes, folder):
    body = "begin insert into copies values (1); insert into copies values (case when 1 = 1 then 2 end); end"
    trigger = notes.pick(
        f"create trigger copying after insert on notes for each row {body};",
        postgresql=f"create function copy_it() returns trigger as $$ {body[:-3]} return new; end $$ language plpgsql;\n"
        "create trigger copying after insert on notes for each row execute function copy_it();",
        sqlserver=f"GO\ncreate trigger copying on notes after insert as {body}\nGO",
    )
    run = sql(folder, f"create table copies (n int);\n{trigger}\ninsert into notes values (1, 'a');")
    assert (run.status, notes.rows("select n from copies order by n")) == ("OK", [(1,), (2,)])


@on(*NATIVE, *ODBC)
def test_a_script_may_manage_its_own_transactions(notes, folder):
    begin = notes.pick("begin", sqlserver="begin transaction")
    script = f"""0: {begin}\n: insert into notes values (1, 'undone')\n: rollback
: {begin}\n: insert into notes values (2, 'kept')\n: commit
: {begin}\n: insert into notes values (3, 'forgotten')"""
    run = sql(folder, script)
    assert run.message.startswith("line 7: The transaction that starts here is never ended, so it was rolled back.")
    assert (run.status, bodies(notes)) == ("ERROR", ["kept"])


@on("sqlite", "postgresql", "mariadb")
def test_auto_commit_keeps_the_statements_before_a_failure_and_a_resume_goes_on(notes, folder):
    script = (
        "insert into notes values (1, 'a');\ninsert into notes values ({}, 'b');\ninsert into notes values (3, 'c')"
    )
    failed = sql(folder, script.format(1), AutoCommit=True, PartialResume=True)
    assert failed.message.endswith(
        "Committed: the script above line 2 (1 row). A resume continues at statement 2 (line 2)."
    )
    run = sql(folder, "-- mended\n" + script.format(2), AutoCommit=True, PartialResume=True, resume=failed)
    assert run.message == "Continued at statement 2 (line 3). Ran 2 statements; 3 rows changed in all."
    assert bodies(notes) == ["a", "b", "c"]


@on("sqlite", "postgresql")
def test_a_statement_that_cannot_run_in_a_transaction_runs_between_two(notes, folder):
    run = sql(folder, "insert into notes values (1, 'a'); vacuum; insert into notes values (2, 'b');")
    assert (run.status, bodies(notes)) == ("OK", ["a", "b"])


@on("mariadb")
def test_changes_that_a_rollback_cannot_undo_are_in_doubt(database, folder):
    database.execute("create table notes (id int primary key) engine = MyISAM")
    run = sql(folder, script := "insert into notes values (1); insert into notes values (1)")
    assert "changed in a table without transactions may have been committed" in run.message
    assert not run.checkpoints[-1].resumes_safely
    assert sql(folder, script, resume=run, InDoubt="Done").message.startswith("Continued at the end of the script.")


@on("mariadb")
def test_a_body_between_delimiter_lines_is_sent_whole(notes, folder):
    trigger = "create trigger t before insert on notes for each row if 1 then set new.body = 'set'; end if"
    sql(folder, f"DELIMITER //\n{trigger}//\nDELIMITER ;\ninsert into notes values (1, 'given');")
    assert bodies(notes) == ["set"]


@on("sqlite", "postgresql")
def test_rows_are_counted_with_returning_and_after_with(notes, folder):
    script = """insert into notes values (1, 'a'), (2, 'b') returning id; select * from notes; select 1 where 1 = 0;
        with n as (select 1) select * from n;
        with n as (select 1 as id) delete from notes where id in (select id from n)"""
    assert sql(folder, script).message == "Ran 5 statements; 3 rows changed."


def test_the_final_sql_is_kept_with_the_revision(notes, folder):
    run = sql(folder, "#QUERIES\n5: insert into ##Table values (#BatchId, #Note)", Table="notes", Note="it's")
    assert run.file(".sql").read_text() == "-- query 5 of #QUERIES, line 2\ninsert into notes values (7, 'it''s')\n\n"


def test_a_query_is_cancelled_at_the_timeout(database, folder):
    run = sql(folder, f"#QUERIES\n0: {database.slow_statement}", Timeout=1)
    assert run.status == "ERROR"
    assert "Query 0 of #QUERIES failed: The statement was cancelled at the timeout of 1 s." in run.message


def test_stopping_cancels_the_query_and_undoes_its_transaction(notes, folder):
    stop, done = StopSignal(), threading.Event()

    def stop_once_sent():
        while not done.wait(0.05):
            if any(notes.slow_statement in log.read_text() for log in (folder.root / "logs").rglob("*.sql")):
                stop.request()

    watcher = threading.Thread(target=stop_once_sent)
    watcher.start()
    run = sql(folder, f"0: insert into notes values (1, 'a')\n1: {notes.slow_statement}", stop=stop)
    done.set()
    watcher.join()
    assert (run.status, bodies(notes)) == ("STOPPED", [])


@on("sqlite", "postgresql")
def test_chinook_is_built_by_its_own_script(database, folder, public_data):
    name = database.pick(sqlite="Chinook_Sqlite.sql", postgresql="Chinook_PostgreSql.sql")
    content = (public_data / "chinook" / name).read_bytes()
    folder.write("tasks/Load.sql", content.rpartition(b"\\c chinook;")[2])
    run = sql(folder, None)
    assert run.status == "OK", run.message
    assert run.message.endswith("; 15,607 rows changed.")
    assert database.rows("select count(*), count(*) - count(composer) from track") == [(3503, 977)]
    [(invoices, total)] = database.rows("select count(*), sum(total) from invoice")
    assert (invoices, round(Decimal(total), 2)) == (412, Decimal("2328.60"))

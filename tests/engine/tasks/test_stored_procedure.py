import pytest

from tests.support.databases import SERVERS, on
from tests.support.folders import task
from tests.support.one_task import run_task

HOSTILE = "a'; touch x #"

BOOK = {
    "postgresql": """create procedure book(note text, amount numeric, inout counter int, out total numeric(12, 2))
        language plpgsql as $$ begin
            insert into postings values (note, amount);
            if amount < 0 then raise 'The amount is negative'; end if;
            select counter + 1, sum(p.amount) into counter, total from postings p;
        end $$""",
    "mariadb": """create procedure book
            (note varchar(20), amount decimal(12, 2), inout counter int, out total decimal(12, 2))
        begin
            insert into postings values (note, amount);
            select * from postings;
            if amount < 0 then signal sqlstate '45000' set message_text = 'The amount is negative'; end if;
            select counter + 1, sum(p.amount) into counter, total from postings p;
        end""",
    "sqlserver": """create procedure book
            @note varchar(20), @amount decimal(12, 2), @counter int output, @total decimal(12, 2) output
        as begin
            insert into postings values (@note, @amount);
            select * from postings;
            if @amount < 0 raiserror('The amount is negative', 16, 1);
            select @counter = @counter + 1, @total = sum(amount) from postings;
        end""",
}


def procedure(name="book", arguments=None, **params):
    given = {"note": HOSTILE, "amount": "10.50", "counter": "{BatchId}"} if arguments is None else arguments
    keys = {f"Argument.{argument}": value for argument, value in given.items()}
    return task("Book", "StoredProcedure", Procedure=name, **keys, **params)


def messages(folder, *tasks, connect=True):
    folder.draw(*tasks)
    return [problem.message for problem in folder.check(connect=connect)]


@pytest.fixture
def bank(database):
    database.execute("create table postings (note varchar(20), amount decimal(12, 2))", BOOK[database.product])
    return database


@on(*SERVERS)
def test_arguments_are_bound_and_outputs_become_parameters(bank, folder):
    run = run_task(folder, procedure("BOOK", {"@Note": HOSTILE, "AMOUNT": "10.50", "counter": "{BatchId}"}))
    assert run.message.startswith("Called BOOK: counter = 8, total = 10.50"), run.message
    assert run.passed.items() >= {"counter": "8", "total": "10.50"}.items()
    assert bank.value("select note from postings") == HOSTILE
    assert "'a''; touch x #'" in run.file(".sql").read_text()


@on(*SERVERS)
def test_outputs_are_chosen_renamed_and_known_to_check(bank, folder):
    booking = procedure(Outputs="Sum=total", then=["Next"])
    assert messages(folder, booking, task("Next", Limit="{Sum}")) == []
    assert run_task(folder, procedure(Outputs="Sum=total")).passed == {"Sum": "10.50"}


@on(*SERVERS)
def test_an_empty_value_is_null_unless_the_argument_is_text(bank, folder):
    run_task(folder, procedure(arguments={"note": "", "amount": ""}))
    assert bank.rows("select * from postings") == [("", None)]


@on(*SERVERS)
def test_a_function_gives_its_return_value(database, folder):
    database.execute(
        database.pick(
            postgresql='create function "Twice"(n int) returns int language sql return 2 * n',
            mariadb="create function Twice(n int) returns int deterministic return 2 * n",
            sqlserver="create function Twice(@n int) returns int as begin return 2 * @n end",
        )
    )
    run = run_task(folder, procedure("twice", {"n": "21"}))
    assert (run.status, run.passed) == ("OK", {"ReturnValue": "42"})


@on("mariadb")
def test_a_float_that_comes_with_six_digits_is_a_warning(database, folder):
    database.execute("create function rate() returns float deterministic return 1234567")
    run = run_task(folder, procedure("rate", {}))
    assert (run.status, "only six digits" in run.message) == ("WARNING", True)


@on(*SERVERS)
def test_a_failed_call_is_in_doubt(bank, folder):
    run = run_task(folder, procedure(arguments={"note": "", "amount": "-1"}))
    assert run.message.startswith("book failed: The amount is negative")
    assert (run.status, run.checkpoints[-1].in_doubt) == ("ERROR", "the call of book")


@on("postgresql")
@pytest.mark.parametrize(("verdict", "calls"), [("Done", 0), ("Repeat", 1)])
def test_a_resume_calls_again_only_when_the_operator_says_so(bank, folder, verdict, calls):
    failed = run_task(folder, procedure(arguments={"note": "", "amount": "-1"}))
    unanswered = run_task(folder, procedure(), resume=failed)
    assert unanswered.message.startswith("In doubt: the call of book may have been committed.")
    assert run_task(folder, procedure(InDoubt="Done")).message.endswith("Nothing was called.")
    settled = run_task(folder, procedure(InDoubt=verdict), resume=unanswered)
    assert (settled.status, run_task(folder, procedure(), resume=settled).status) == ("OK", "OK")
    assert bank.value("select count(*) from postings") == calls


@on(*SERVERS)
def test_a_failed_call_in_a_transaction_is_undone_and_may_be_retried(bank, folder):
    failed = run_task(folder, procedure(arguments={"note": "", "amount": "-1"}, AutoCommit=False))
    assert failed.message.endswith("Nothing was committed.")
    assert failed.checkpoints[-1].resumes_safely
    assert run_task(folder, procedure(AutoCommit=False), resume=failed).status == "OK"
    assert bank.value("select count(*) from postings") == 1


@on("postgresql")
def test_a_resume_after_a_finished_call_does_not_call_again(bank, folder):
    first = run_task(folder, procedure())
    again = run_task(folder, procedure(), resume=first)
    assert (again.message, again.passed) == (first.message, first.passed)
    assert bank.value("select count(*) from postings") == 1


@on("mariadb")
def test_a_transaction_left_open_fails_the_task(bank, folder):
    bank.execute("create procedure careless() begin start transaction; insert into postings values ('', 1); end")
    run = run_task(folder, procedure("careless", {}))
    assert (run.status, run.message) == ("ERROR", "careless left a transaction open, which was rolled back.")


@on("postgresql")
def test_overloads_defaults_unnamed_arguments_and_commits(database, folder):
    database.execute(
        "create schema app",
        "create procedure app.p(a int, out got text, b int default 2) language plpgsql as "
        "$$ begin commit; raise notice 'hello'; got := a + b; end $$",
        "create function app.p(bigint, int) returns int language sql return $1 - $2",
    )
    run = run_task(folder, procedure("App.P", {"a": "1"}))
    assert run.passed == {"got": "3"}
    assert "NOTICE: hello" in run.file().read_text()
    assert run_task(folder, procedure("app.p", {"2": "1", "1": "5"})).passed == {"ReturnValue": "4"}


@on("odbc-postgresql")
def test_plain_odbc_takes_numbered_arguments(database, folder):
    database.execute(
        "create table postings (note text, amount int)",
        "create function book(a text, b text) returns void language sql as 'insert into postings values (a, b::int)'",
    )
    assert "number the arguments" in run_task(folder, procedure()).message
    run = run_task(folder, procedure(arguments={"2": "5", "1": HOSTILE}))
    assert (run.message, database.rows("select * from postings")) == ("Called book.", [(HOSTILE, 5)])


@on("sqlserver")
def test_a_return_code_fails_the_task_and_a_long_value_is_not_cut(bank, folder):
    bank.execute("create procedure refuse as return 3")
    assert run_task(folder, procedure("refuse", {})).status == "ERROR"
    assert run_task(folder, procedure("dbo.refuse", {}, StatusOnReturnCode="OK")).passed == {"ReturnValue": "3"}
    assert "would cut it to 20" in run_task(folder, procedure(arguments={"note": "x" * 21, "amount": "1"})).message


@on(*SERVERS)
def test_a_slow_call_is_cancelled_at_the_timeout(database, folder):
    body = database.pick(postgresql="() language sql as '{}'", mariadb="() {}", sqlserver=" as {}")
    database.execute("create procedure slow" + body.format(database.slow_statement))
    assert "cancelled at the timeout of 2 s" in run_task(folder, procedure("slow", {}, Timeout=2)).message


@on("postgresql", "mariadb")
def test_connected_check_names_what_does_not_fit_and_calls_nothing(bank, folder):
    assert messages(folder, procedure()) == []
    assert messages(folder, procedure("boook")) == [
        "There is no procedure 'boook' that this login can see. Did you mean 'book'?"
    ]
    assert messages(folder, procedure(arguments={"amout": "1"})) == [
        "book has no argument 'amout'. Did you mean 'amount'?"
    ]
    assert messages(folder, procedure(arguments={"note": ""})) == ["book needs Argument.amount."]
    assert messages(folder, procedure(Outputs="sum")) == ["book has no output 'sum'. It has counter and total."]
    maker = task("Make", "PackagedSql", "create procedure later() begin end", then=["Book"])
    assert messages(folder, maker, procedure("later", {})) == []
    assert bank.value("select count(*) from postings") == 0


@pytest.mark.parametrize(
    ("booking", "fault"),
    [
        (procedure(), "is of a kind that has no stored procedures"),
        (procedure("exec book"), "Procedure takes only the name"),
        (procedure(Outputs="a b"), "not 'a b'"),
        (procedure(Outputs="BatchId"), "is a built-in parameter"),
        (procedure(arguments={"a": "1", "@a": "2"}), "is given twice"),
    ],
)
def test_offline_check(folder, booking, fault):
    assert fault in messages(folder, booking, connect=False)[0]

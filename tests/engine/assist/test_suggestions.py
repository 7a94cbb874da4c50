import random
from dataclasses import replace

import pytest

from batchloom.assist.colouring import colour
from batchloom.assist.completion import complete, replaced_end
from batchloom.assist.hover import explain
from batchloom.assist.known_schema import KnownColumn, KnownSchema, KnownTable
from batchloom.assist.regions import find_regions
from batchloom.assist.suggestions import Sort
from batchloom.db.mariadb import MariaDB
from batchloom.db.postgresql import PostgreSQL
from batchloom.db.sqlite import SQLite
from batchloom.db.sqlserver import SqlServer
from batchloom.scripts.sql_lexer import tokens


def table(schema, name, *columns):
    def write(one):
        return f"[{one}]" if " " in one else one

    return KnownTable(schema, name, schema, write(name), [KnownColumn(one, write(one), "int") for one in columns])


SCHEMA = KnownSchema(
    [
        table("dbo", "accounts", "id", "owner"),
        table("dbo", "rates_EU", "day", "rate"),
        table("dbo", "Order Lines", "Unit Price"),
        table("stage", "accounts", "raw"),
    ],
    "dbo",
)
ACCOUNTS, RATES = ["id", "owner"], ["day", "rate"]


def offered(reading, caret, *sorts):
    return [one.text for one in complete(reading, caret, lambda _: SCHEMA) if not sorts or one.sort in sorts]


@pytest.mark.parametrize(
    ("script", "columns"),
    [
        ("select a.‸ from accounts a", ACCOUNTS),
        ("select A.‸\nfrom [dbo].[Accounts] as a with (nolock)", ACCOUNTS),
        ("select a.‸ from rates_EU r with (nolock), accounts a", ACCOUNTS),
        ("select a.‸ from accounts a (nolock) join rates_EU r on 1 = 1", ACCOUNTS),
        ("select a.‸ from stage.accounts a", ["raw"]),
        ("select accounts.‸ from accounts", ACCOUNTS),
        ("select r.‸ from rates_##Region r", RATES),
        ("select ‸ from accounts, rates_EU", ACCOUNTS + RATES),
        ("select * from accounts a join rates_EU r on r.‸", RATES),
        ("select * from accounts where ow‸", ["owner"]),
        ("select 1 from accounts a; select a.‸ from rates_EU a", RATES),
        ("select 1 from accounts a\nselect a.‸ from rates_EU a\nselect 1 from accounts a", RATES),
        ("#QUERIES\n0: select a.‸\n1: select 1 from accounts a", []),
        ("select 1 from accounts a where exists (select 1 from rates_EU r where r.day = a.‸)", ACCOUNTS),
        ("select 1 from accounts a where exists (select a.‸ from rates_EU a)", RATES),
        ("select d.‸ from (select id, count(*) as total from accounts group by id) d", ["id", "total"]),
        ("with big as (select a.*, 1 one from accounts a, rates_EU) select b.‸ from big b", [*ACCOUNTS, "one"]),
        ("with n (i, j) as (select 1, 2) select n.‸ from n", ["i", "j"]),
        ("insert into accounts (id, ‸) select day from rates_EU", ACCOUNTS),
        ("update accounts set ‸", ACCOUNTS),
        ("update a set a.‸ = 1 from accounts a", ACCOUNTS),
        ("merge accounts t using rates_EU s on 1 = 1 when matched then update set id = s.‸", RATES),
        ("merge into accounts t using rates_EU s on 1 = 1 when not matched then insert (id, ‸)", ACCOUNTS),
        (
            "select d.‸ from (select total = sum(id), who = owner, id = 1 as one from accounts) d",
            ["total", "who", "one"],
        ),
        ("select 1 from accounts where id is distinct from ‸", ACCOUNTS),
        ("insert into accounts values (1) on duplicate key update ‸", ACCOUNTS),
        ("select o.[Un‸] from [Order Lines] o", ["[Unit Price]"]),
        ("select a.‸ -- from accounts a", []),
        ("#TABLE\naccounts\n#COLUMN\n‸", ACCOUNTS),
    ],
)
def test_columns_are_those_that_the_place_can_see(read, script, columns):
    assert offered(*read(script, Region="EU"), Sort.COLUMN) == columns


@pytest.mark.parametrize(
    ("script", "tables"),
    [
        ("select * from acc‸", ["accounts", "stage.accounts"]),
        ("select * from stage.‸", ["accounts"]),
        ("select * from accounts a, lines‸", ["[Order Lines]"]),
        ("drop table if exists rat‸", ["rates_EU"]),
        ("select * from [Ord‸", ["[Order Lines]"]),
        ("with recent as (select 1 a) select * from re‸", ["recent"]),
        ("insert into b (#DSTCOLUMNS(rat‸, P)#) select 1", ["rates_EU"]),
    ],
)
def test_tables_are_offered_where_a_table_belongs(read, script, tables):
    assert offered(*read(script)) == tables


@pytest.mark.parametrize("script", ["select 'se‸'", "select 1 -- se‸", "select /* se‸ */ 1", "select 1‸"])
def test_nothing_is_offered_in_a_string_a_comment_or_a_number(read, script):
    assert offered(*read(script)) == []


@pytest.mark.parametrize(
    "before", ["select 1 into", "select 1 from a join", "drop table if exists", "insert", "delete"]
)
def test_a_temporary_table_is_not_taken_for_a_parameter(read, before):
    assert offered(*read(f"{before} #r‸", Region="EU")) == []
    assert offered(*read(f"{before} ##reg‸", Region="EU")) == ["##Region"]


@pytest.mark.parametrize("script", ["select 1 from accounts ‸", "select ‸ from (select 1 n)"])
def test_no_alias_is_offered_that_the_query_does_not_have(read, script):
    assert offered(*read(script), Sort.TABLE) == []


def test_a_parameter_can_be_pasted_into_a_string(read):
    assert offered(*read("select 'x##Reg‸'", Region="EU")) == ["##Region"]


def test_keywords_follow_the_case_that_is_typed(read):
    assert (offered(*read("select 1 WHER‸")), offered(*read("select 1 wher‸"))) == (["WHERE"], ["where"])


@pytest.mark.parametrize(
    ("script", "completed"),
    [
        ("select * from [Ord‸] x", "select * from [Order Lines] x"),
        ("select * from acc‸ounts x", "select * from accounts x"),
        ("select a.‸, 1 from accounts a", "select a.id, 1 from accounts a"),
    ],
)
def test_a_suggestion_doubles_nothing_after_the_caret(read, script, completed):
    reading, caret = read(script)
    text, chosen = reading.text, complete(reading, caret, lambda _: SCHEMA)[0]
    assert text[: chosen.start] + chosen.text + text[replaced_end(text, caret, chosen) :] == completed


def test_a_password_is_never_shown(read, folder, monkeypatch):
    monkeypatch.setenv("SRC_PASSWORD", "hunter2-secret")
    folder.configure(databases={"SRC": {"url": "postgresql://etl@127.0.0.1/src", "password": "env:SRC_PASSWORD"}})
    reading, caret = read("select #Lo‸gin", Login="etl/hunter2-secret")
    said = explain(reading, caret, lambda _: SCHEMA)
    assert "Login = etl/" in said
    assert "hunter2" not in said


PIECES = [*"'\"[]().,;#\n\n  ", "/*", "*/", "--", "select ", " from ", "accounts", "a.", "with x as ", "##", "0:", "*"]
PIECES += ["\n#QUERIES\n", "\n#TABLE\n", "\n#COLUMN\n", "#SRCCOLUMNS(", "insert into ", "{", "ż"]


def test_no_half_typed_script_breaks_the_help(read):
    chance, (reading, _) = random.Random(1), read("")
    for _ in range(300):
        reading.follow("".join(chance.choices(PIECES, k=chance.randrange(25))))
        caret = chance.randint(0, len(reading.text))
        assert all(one.start <= caret for one in complete(reading, caret, lambda _: SCHEMA))
        assert all(span.start <= span.end for span in colour(reading, 0, len(reading.text)))
        assert isinstance(explain(reading, caret, lambda _: SCHEMA), str)


@pytest.mark.parametrize("dialect", [SQLite, PostgreSQL, MariaDB, SqlServer])
def test_reading_on_from_the_middle_after_edits_agrees_with_reading_from_the_top(read, dialect):
    line = "select 'a', [b], `c`, \"d\", #e - 1 / 2 -- f's\n"
    chance, (reading, _) = random.Random(2), read(f"{line * 9}/* g\n h */\n" * 30)
    reading.learn(replace(reading.facts, syntaxes={"DbName": dialect.syntax}))
    marks = [*"'\"`[]\\#\n", "/*", "*/", "--", "$$", "E'", "\n#QUERIES\n", "\n#CLOSING_QUERIES "]
    for _ in range(50):
        at, text = chance.randrange(len(reading.text)), reading.text
        tail = text[at + chance.randrange(3) :]
        reading.follow(text[:at] + chance.choice(marks) + tail, at, len(tail))
        assert reading.regions == find_regions(reading.facts.script_format, reading.text)
        region = reading.region_at(at := chance.randrange(len(reading.text)))
        if region.is_sql and (start := reading.line_start(at)) >= region.start:
            end = min(region.end, reading.line_end(start + 200))
            from_top = [
                token for token in tokens(reading.text[:end], dialect.syntax, region.start) if token.end > start
            ]
            assert list(reading.tokens(region, start, end)) == from_top


def test_a_table_typed_in_full_comes_first_among_thousands(read):
    many = KnownSchema([table("dbo", f"rates_{number}") for number in range(3000)] + [table("dbo", "rates")], "dbo")
    assert complete(*read("select * from rates‸"), lambda _: many)[0].text == "rates"


def test_the_enormous_line_of_a_dump_is_passed_over(read):
    rows = "insert into rates_EU values " + "(1, 2), " * 5000
    reading, caret = read(f"{rows}(#TaskName‸")
    assert (offered(reading, caret), explain(reading, caret - 1, lambda _: SCHEMA)) == ([], "")
    assert offered(*read(f"{rows}(1, 2)\nselect a.‸ from accounts a")) == ACCOUNTS

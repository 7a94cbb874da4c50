"""Which tables a statement reads and writes, as sqlglot parses it."""

import logging
import re
from collections.abc import Iterator
from operator import itemgetter
from threading import Lock
from typing import NamedTuple

import sqlglot
from cachetools import LRUCache, cached
from sqlglot import exp

from batchloom.scripts import tsql
from batchloom.scripts.sql_lexer import masked
from batchloom.scripts.tsql_plain import plainer
from batchloom.sqltext import Splitting, Syntax

MAX_PARSED = 200_000
"""Characters of one statement."""

_REMEMBERED_CHARACTERS = 20_000_000
_ENTRY_CHARACTERS = 200
"""What a remembered text costs besides its own length."""

Name = tuple[str, ...]

logging.getLogger("sqlglot").addHandler(logging.NullHandler())  # what it cannot parse is reported as unknown

_ROWS = re.compile(r"\A\s*insert\b.*?\bvalues\b", re.IGNORECASE | re.DOTALL)
_HARMLESS = re.compile(
    r"(begin( work)?|end( try| catch)?|else|(begin (distributed )?tran\w*|begin try|commit|rollback|save|pragma|vacuum"
    r"|analyze|update statistics|grant|revoke|deny|print|throw|raiserror|start transaction|set|return|open|fetch|close"
    r"|deallocate|break|continue|goto|waitfor|checkpoint|dbcc)\b(?!.*\(\s*select\b|.*\bfor select\b).*|)".replace(
        " ", r"\s+"
    ),
    re.IGNORECASE | re.DOTALL,
)
_CONDITION = re.compile(r"\A\s*(if|while)\b", re.IGNORECASE)
_CATCH = re.compile(r"\s*(begin|end)\s+catch\b", re.IGNORECASE)
_USE = re.compile(r"(?i)\s*use\s+(\S+)\s*;?\s*")
_PLAIN = (exp.Query, exp.DML, exp.DDL, exp.Merge, exp.Drop, exp.Alter, exp.TruncateTable, exp.Declare, exp.Set)


class Found(NamedTuple):
    reads: tuple[Name, ...] = ()
    writes: tuple[Name, ...] = ()
    temporary: tuple[Name, ...] = ()
    """The temporary tables that it creates."""
    unknown: str = ""
    """What keeps it from being told."""
    empties: bool = False
    """It leaves none of the former rows in what it writes."""
    database: str = ""
    """The one that it changes to, with USE."""


def tables_in(text: str, syntax: Syntax) -> tuple[Found, ...]:
    """One for each statement of a batch."""
    return remembered(text, syntax)[1]


# Bounded by size, not by number: typing in a long batch makes a new long text at every pause.
@cached(LRUCache(_REMEMBERED_CHARACTERS, itemgetter(0)), lock=Lock(), info=True)
def remembered(text: str, syntax: Syntax) -> tuple[int, tuple[Found, ...]]:
    return len(text) + _ENTRY_CHARACTERS, _tables_in(text, syntax)


def _tables_in(text: str, syntax: Syntax) -> tuple[Found, ...]:
    code = masked(text, syntax)
    if re.match(syntax.routine.replace(" ", r"\s+"), code.strip(), re.IGNORECASE) and not re.search(
        r"(?i)\bview\b", code[:80]
    ):
        return ()
    if syntax.splitting is not Splitting.BATCHES:
        return (_read(text, code, syntax) or _unreadable(text, code),)
    return tuple(_read_batch(text, code, syntax))


def _read_batch(text: str, code: str, syntax: Syntax) -> Iterator[Found]:
    """A CATCH block is left out, as a failure action is: many tasks may note their failures in one table."""
    catching = 0
    for part in tsql.statements(code):
        if edge := _CATCH.match(code[part]):
            catching += 1 if edge[1].lower() == "begin" else -1
        elif catching <= 0:
            for plain in plainer(text[part], code[part]):
                yield _read(plain, masked(plain, syntax), syntax) or _unreadable(text[part], code[part])


def _unreadable(text: str, code: str) -> Found:
    words = " ".join(text[len(code) - len(code.lstrip()) :][:200].split())
    return Found(unknown=f"the statement '{words[:40]}{'…' * (len(words) > 40)}'")


def _read(text: str, code: str, syntax: Syntax) -> Found | None:
    if _HARMLESS.fullmatch(code.strip("; \t\r\n")):
        return Found()
    if use := _USE.fullmatch(code):
        return Found(database=text[slice(*use.span(1))].strip('[]"`;'))
    if (head := _ROWS.match(code)) and "select" not in code.lower() and code.strip("; \t\r\n").endswith(")"):
        text = f"{text[: head.end()]} (null)"  # a dump's rows take long to parse, and name no table
    elif condition := _CONDITION.match(code):
        text = f"select 1 where {text[condition.end() :]}"
    if len(text) > MAX_PARSED:
        return None
    try:
        [parsed] = filter(None, sqlglot.parse(text, dialect=syntax.sqlglot or None))
    except Exception:  # sqlglot raises more than its own errors
        return None
    is_inspected = isinstance(parsed, _PLAIN) and not parsed.find(exp.Command, exp.Copy, exp.Execute)
    return _of_statement(parsed) if is_inspected else None


def _of_statement(parsed: exp.Expr) -> Found:
    common = {cte.alias.casefold(): cte for cte in parsed.find_all(exp.CTE)}

    def is_common(table: exp.Table) -> bool:
        cte = None if table.db else common.get(table.name.casefold())
        if cte is None or not any(table is inner for inner in cte.find_all(exp.Table)):
            return cte is not None
        return isinstance(cte.this, exp.SetOperation)  # within its own query, the name is a table's unless it recurs

    targets = [table for node in parsed.walk() for table in _targets(node)]
    others = [table for table in parsed.find_all(exp.Table) if not any(table is target for target in targets)]
    outermost = (one for one in (*parsed.find_all(exp.Subquery), *others) if not one.parent_select)
    aliased = {one.alias.casefold(): one for one in outermost if one.alias}
    written, unknown = list[exp.Table](), ""
    for target in targets:
        is_by_alias = not target.db and isinstance(target.parent, exp.Update | exp.Delete)
        aim = aliased.get(target.name.casefold(), target) if is_by_alias else target
        # Elsewhere than in T-SQL, the target of an INSERT is a table even if a WITH has its name.
        if (
            isinstance(aim, exp.Table)
            and is_common(aim)
            and isinstance(target.parent, exp.Update | exp.Delete | exp.Merge)
        ):
            aim = common[aim.name.casefold()]
        behind = list(aim.find_all(exp.Table)) if not isinstance(aim, exp.Table) else [aim]
        if len(behind) == 1 and not (behind[0] is not aim and is_common(behind[0])):
            written += behind
        else:
            unknown = f"which table is changed through {target.name}"
    is_temporary = parsed.find(exp.TemporaryProperty) or any(
        one.args.get("temporary") for one in parsed.find_all(exp.Into)
    )
    reads = tuple(_name(table) for table in others if _is_named(table) and not is_common(table))
    writes = tuple(_name(table) for table in written if _is_named(table))
    if is_temporary:
        return Found(reads, temporary=writes)
    return Found(reads, writes, unknown=unknown, empties=_empties(parsed))


def _empties(parsed: exp.Expr) -> bool:
    if isinstance(parsed, exp.Delete):
        where = parsed.args.get("where")
        is_limited = (
            parsed.args.get("limit") or parsed.args.get("using") or parsed.find(exp.Join, exp.CTE, exp.Subquery)
        )
        return not is_limited and (where is None or where.this.sql() in ("1 = 1", "TRUE"))
    is_of_table = parsed.args.get("kind") == "TABLE"
    is_replaced = isinstance(parsed, exp.Drop) or (isinstance(parsed, exp.Create) and bool(parsed.args.get("replace")))
    return isinstance(parsed, exp.TruncateTable) or (is_of_table and is_replaced)


def _targets(node: exp.Expr) -> Iterator[exp.Table]:
    if isinstance(node, exp.Create | exp.Drop | exp.Alter) and node.args.get("kind") not in ("TABLE", "VIEW"):
        index = node.this if isinstance(node.this, exp.Index) else None
        yield from filter(None, [index and index.args.get("table")])
        return
    if isinstance(node, exp.Delete) and node.args.get("tables"):
        aims = node.args["tables"]
    elif isinstance(node, exp.AlterRename):
        aims = [node.this]
    elif isinstance(node, exp.Update) and node.this and node.this.args.get("joins"):  # MariaDB may set any of them
        joined = [node.this, *(join.this for join in node.this.args["joins"])]
        owners = {column.table.casefold() for change in node.expressions for column in change.this.find_all(exp.Column)}
        aims = [one for one in joined if one.alias_or_name.casefold() in owners] or [node.this]
    elif isinstance(node, exp.DML | exp.Merge | exp.Create | exp.Drop | exp.Alter | exp.TruncateTable | exp.Into):
        aims = [
            node.this,
            *(node.args.get("tables") or ()),
            *(node.expressions if isinstance(node, exp.Drop | exp.TruncateTable) else ()),
        ]
    else:
        return
    for aim in (aim.this if isinstance(aim, exp.Schema) else aim for aim in aims):
        if isinstance(aim, exp.Table):
            yield aim


def _is_named(table: exp.Table) -> bool:
    """Not a function, a variable or an index."""
    if table.arg_key == "indexed" or (isinstance(table.parent, exp.Drop) and table.parent.args.get("kind") == "INDEX"):
        return False
    return isinstance(table.this.expression if isinstance(table.this, exp.Dot) else table.this, exp.Identifier)


def _name(table: exp.Table) -> Name:
    if isinstance(table.this, exp.Dot):  # on a linked server
        return tuple(part.name for part in table.parts)
    parts = (table.catalog, table.db, table.name)
    return parts[0 if table.catalog else 1 if table.db else 2 :]

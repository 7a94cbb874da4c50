"""Refuses a query that may write, before it is sent. The session refuses or rolls back whatever gets past."""

import re

from batchloom.problems import BatchloomError
from batchloom.scripts.sql_lexer import masked
from batchloom.sqltext import Splitting, Statement, Syntax

_READS = ("select", "with", "values", "table", "show")
_WRITES = r"insert(?!\s*\()|update|delete|merge|into|nextval|setval|next\s+value\s+for"
# A batch needs no semicolon between its statements, and its server has no read-only transaction.
_WRITES_IN_A_BATCH = (
    r"create|alter|drop|truncate|exec|execute|commit|rollback|grant|revoke|deny|backup|restore|dbcc|kill|shutdown"
    r"|reconfigure|checkpoint|writetext|updatetext|openquery|openrowset|opendatasource|(?:en|dis)able\s+trigger"
    r"|send\s+on|(?:end|move)\s+conversation|begin\s+(?:dialog|conversation)"
)
_RECEIVE = re.compile(r"(?:;|\bwaitfor\s*\()\s*(receive)\b", re.IGNORECASE)  # elsewhere it may be a column
_BEFORE_SELECT = re.compile(
    r"\s*(?:insert|create\s+(?:\w+\s+)?table(?=[^;(]*\bas\b))\b(?:(?!\b(?:values|exec|execute)\b)[^;])*?"
    r"(?=(?:\(\s*)?\b(?:select\b|with\s+(?!\s*\()))",
    re.IGNORECASE,
)
_FIRST_WORD = re.compile(r"[\s;(]*(\w*)")


def reading_part(statement: Statement, syntax: Syntax) -> Statement:
    """The statement itself, or the SELECT that feeds it. Judges the text after pasting, as a value may hold SQL."""
    if head := _BEFORE_SELECT.match(_code(statement, syntax)):
        parts, length = list(statement.parts), head.end()
        while length:
            part = parts.pop(0)
            if isinstance(part, str) and len(part) > length:
                parts.insert(0, part[length:])
            length = max(0, length - (len(part) if isinstance(part, str) else 1))
        statement = Statement(*parts)
    _refuse_writing(_code(statement, syntax), syntax)
    return statement


def _code(statement: Statement, syntax: Syntax) -> str:
    return masked("".join(part if isinstance(part, str) else "?" for part in statement.parts), syntax)


def _refuse_writing(code: str, syntax: Syntax) -> None:
    is_batch = syntax.splitting is Splitting.BATCHES
    first = _FIRST_WORD.findall(code)[0]
    writes = f"{_WRITES}|{_WRITES_IN_A_BATCH}" if is_batch else _WRITES
    found = re.search(rf"(?<![\w.@#$])[\d.]*({writes})(?![\w$])", code, re.IGNORECASE)
    found = found or (_RECEIVE.search(code) if is_batch else None)
    if first.lower() not in (*_READS, *(("declare", "set") if is_batch else ())):
        _refuse(f"starts with {first.upper() or 'something else'}")
    if found:
        _refuse(f"has {' '.join(found[1].upper().split())} in it")
    if not is_batch and ";" in code.strip().rstrip(";"):
        _refuse("is several statements")


def _refuse(reason: str) -> None:
    message = f"A preview only reads, and this query {reason}. Select just the SELECT that you want to see."
    raise BatchloomError("preview-writes", message)

"""Fills a query in: #Name binds a value, ##Name pastes text, and the column macros become lists."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from batchloom.names import Names, did_you_mean
from batchloom.parameters import Scope
from batchloom.problems import BatchloomError, Deferred, Problem, Severity
from batchloom.scripts.sql_columns import ColumnMacros, Tables
from batchloom.scripts.sql_lexer import Kind, Token, enclosed, has_backslash_escapes
from batchloom.scripts.sql_queries import Query
from batchloom.scripts.sql_reading import Words
from batchloom.sqltext import Bound, Statement, Syntax, as_text

LOW_BOUND = ("#min", "@lowbound")
HIGH_BOUND = ("#max", "@highbound")

COLUMN_WORDS = {
    "#DSTCOLUMNS(Table, Prefix)#": "The columns of the destination that the source has too. Add any to leave out.",
    "#SRCCOLUMNS(Table, Prefix)#": "The matching columns of the source, in the destination's order.",
    "#SET#": "In an UPDATE, assigns each column that the target shares with the source.",
}

_PASTE = re.compile(r"##([^\W\d]\w*)")
_MACRO_END = re.compile(r"(\s*\([^()]*\)[ \t]*)?#")
_WHOLE_NUMBERS = ("batchid", "wsadid", "taskid", "revision", "taskrevision")
_COMPARISONS = ("=", "<", ">", "<=", ">=", "<>", "!=", "between", "like")
_BEFORE_TEMPORARY_TABLE = ("from", "join", "into", "table", "update", "insert", "delete", "merge", "using", "exists")


@dataclass(frozen=True)
class Macros:
    scope: Scope
    values: Mapping[str, object] = field(default_factory=Names)
    """What earlier queries of the script have set, with its type. These also work as bare words."""
    bounds: tuple[object, object] | None = None
    tables: Tables | None = None
    """Without it, the column macros are checked and stay as written."""
    keep_deferred: bool = False
    """Leaves a value that only a run can supply as written, where it would raise Deferred."""


def expand(query: Query, syntax: Syntax, macros: Macros) -> Statement:
    if not _may_have_macros(query, macros):
        return Statement(query.text)
    return _Expansion(query, syntax, macros).statement()


def paste(text: str, macros: Macros) -> str:
    """Fills in each ##Name of a text that is not a query, such as a table's name."""
    return _Expansion(Query("", "", 0), Syntax(), macros).pasted(text)


def bare_words(words: Words, macros: Macros) -> list[int]:
    """The indexes of the words that stand for a value which the script has set."""
    named = (n for n, token in enumerate(words.tokens) if token.kind is Kind.WORD and token.text in macros.values)
    return [index for index in named if words.takes_value(index)]


def check_macros(query: Query, syntax: Syntax, macros: Macros) -> Iterator[Problem]:
    """What `expand` would refuse, and what it would pass on although it looks like a slip."""
    if not _may_have_macros(query, macros):
        return
    expansion = _Expansion(query, syntax, macros)
    try:
        expansion.statement()
    except Deferred:
        pass
    except BatchloomError as error:
        yield error.problem
    yield from expansion.doubts


def _may_have_macros(query: Query, macros: Macros) -> bool:
    if "#" in query.code or "##" in query.text:
        return True
    code = query.code.casefold()
    return any(word.casefold() in code for word in (*macros.values, "@lowBound", "@highBound"))


def _column_macro_like(name: str) -> str | None:
    by_name = {re.split(r"\W", form)[1]: form for form in COLUMN_WORDS}
    return next((by_name[near] for near in get_close_matches(name.upper(), by_name, n=1, cutoff=0.7)), None)


class _Expansion:
    def __init__(self, query: Query, syntax: Syntax, macros: Macros) -> None:
        self._query = query
        self._syntax = syntax
        self._macros = macros
        self._words = Words(query.text, syntax)
        self.doubts: list[Problem] = []

    def statement(self) -> Statement:
        text, words = self._query.text, self._words
        column_macros = ColumnMacros(words, self.pasted, self._query.line_at)
        lists = column_macros.expand(self._macros.tables) if self._macros.tables else {}
        bare = set(bare_words(words, self._macros))
        parts: list[str | Bound] = []
        position = 0
        for index, token in enumerate(words.tokens):
            if token.start < position:
                continue
            token = self._with_task_name(index)
            try:
                part = lists.get(index) or self._replacement(token, index, is_bare=index in bare)
            except BatchloomError as error:
                if isinstance(error, Deferred) and self._macros.keep_deferred:
                    continue
                raise error.on_line(self._query.line_at(token.start)) from None
            if part is not None:
                # A negative number after a minus sign must not start a comment.
                apart = isinstance(part, str) and part.startswith("-") and text[token.start - 1 : token.start] == "-"
                parts += [text[position : token.start] + " " * apart, part]
                position = token.end
        return Statement(*parts, text[position:])

    def _with_task_name(self, index: int) -> Token:
        """#Load.Day is one name, where the task Load passes Day on."""
        token = self._words[index]
        if token.kind is Kind.MACRO and self._words[index + 1].text == ".":
            longer = self._query.text[token.start : self._words[index + 2].end]
            if longer.lstrip("#") in self._macros.scope:
                return token._replace(text=longer)
        return token

    def _replacement(self, token: Token, index: int, *, is_bare: bool) -> str | Bound | None:
        if is_bare:
            return Bound(self._value(token.text))
        if token.kind in (Kind.STRING, Kind.QUOTED_NAME):
            return self._pasted_inside(token) if "##" in token.text else None
        if token.word in LOW_BOUND + HIGH_BOUND and self._macros.bounds:
            return Bound(self._macros.bounds[token.word in HIGH_BOUND])
        if token.kind is not Kind.MACRO or token.text.endswith("#"):
            return None
        if not self._knows(name := token.text.lstrip("#")):
            self._consider_unknown(token, index)
            return None
        self._refuse_temporary_table(token, index)
        if token.text.startswith("##"):
            return "NULL" if (value := self._value(name)) is None else as_text(value)
        return Bound(self._value(name))

    def _knows(self, name: str) -> bool:
        is_bound = self._macros.bounds is not None and name.lower() in ("min", "max")
        return is_bound or name in self._macros.values or name in self._macros.scope

    def _value(self, name: str) -> object:
        if self._macros.bounds and name.lower() in ("min", "max"):
            value = self._macros.bounds[name.lower() == "max"]
        elif name in self._macros.values:
            value = self._macros.values[name]
        else:
            found = self._macros.scope.value(name)
            if name.casefold() in _WHOLE_NUMBERS and found.text.isdecimal():
                return int(found.text)
            return found.text if found.typed is None else found.typed
        if isinstance(value, Deferred):
            raise Deferred.of(value.problem)
        return value

    def pasted(self, text: str, escapes: dict[str, str] | None = None) -> str:
        def value_for(found: re.Match[str]) -> str:
            known = self._knows(found[1])
            return as_text(self._value(found[1])).translate(str.maketrans(escapes or {})) if known else found[0]

        return _PASTE.sub(value_for, text)

    def _pasted_inside(self, token: Token) -> str:
        if token.text[0] == "$":
            return self._pasted_in_body(token.text)
        escapes = {token.text[-1]: 2 * token.text[-1]}
        if token.kind is Kind.STRING and has_backslash_escapes(token.text, self._syntax):
            escapes["\\"] = "\\\\"
        return self.pasted(token.text, escapes)

    def _pasted_in_body(self, quoted: str) -> str:
        """Dollar quotes usually hold code, with strings of its own."""
        tag = quoted[: quoted.index("$", 1) + 1]
        body, pasted, position = quoted[len(tag) : -len(tag)], "", 0
        for inner in enclosed(body, self._syntax):
            if inner.closed:
                pasted += self.pasted(body[position : inner.start])
                pasted += inner.text if inner.kind is Kind.COMMENT else self._pasted_inside(inner)
                position = inner.end
        pasted += self.pasted(body[position:])
        if (pasted + tag).index(tag) < len(pasted):
            raise BatchloomError(
                "bad-value", f"A pasted value would end the {tag} quotes. Use another tag, as in $body$."
            )
        return tag + pasted + tag

    def _refuse_temporary_table(self, token: Token, index: int) -> None:
        before, earlier = self._words[index - 1].word, self._words[index - 2].word
        if token.text.startswith("##") or before not in _BEFORE_TEMPORARY_TABLE:
            return
        in_function = self._words[self._words.brackets[index] - 1].word in ("extract", "substring", "trim", "overlay")
        if not (before == "from" and (in_function or earlier == "distinct")) and (
            before != "using" or self._syntax.temporary_prefix
        ):
            message = f"{token.text} is a parameter, so it cannot name a table. Rename the temporary table"
            raise BatchloomError("parameter-as-table", f"{message}, or write #{token.text} to paste the value.")

    def _consider_unknown(self, token: Token, index: int) -> None:
        name, words = token.text.lstrip("#"), self._words
        if _MACRO_END.match(self._query.text, token.end) and (meant := _column_macro_like(name)):
            message = f"{token.text} is no macro, so it is sent as written. Did you mean {meant}?"
            self.doubts.append(Problem("bad-macro", message, Severity.WARNING, line=self._query.line_at(token.start)))
        compared = words[index - 1].word in _COMPARISONS and words[index + 1].text != "."
        if self._syntax.temporary_prefix and not compared:
            return
        if name.lower() in ("min", "max"):
            raise BatchloomError("no-package", f"{token.text} has a value only in #QUERIES, and only with a #TABLE.")
        hint = did_you_mean(name, [*self._macros.scope.names(), *self._macros.values])
        message = f"There is no parameter '{name}'"
        if self._syntax.mysql_comments:  # the server would drop the rest of the line without a word
            raise BatchloomError("unknown-parameter", f"{message}.{hint} For a comment, put a space after the #.")
        if hint or compared or words.takes_value(index):
            message += f", so {token.text} is sent as written.{hint}"
            self.doubts.append(
                Problem("unknown-parameter", message, Severity.WARNING, line=self._query.line_at(token.start))
            )

"""What may be typed at a place in SQL."""

import re
from collections.abc import Iterator

from batchloom.assist.known_schema import KnownSchema
from batchloom.assist.reading import Reading
from batchloom.assist.regions import Region
from batchloom.assist.sql_scope import STAND_IN, QueryScope
from batchloom.assist.sql_words import FUNCTIONS, KEYWORDS
from batchloom.assist.suggestions import Sort, Suggestion, of_columns, of_parameters, of_tables, of_words
from batchloom.scripts.sql_lexer import Kind
from batchloom.scripts.sql_reading import unquoted

_LONGEST_NAME = 400
_PART = r'(?:[^\W\d][\w$]*(?:##\w+)?|##\w+|\[[^]\n]+\]|"[^"\n]+"|`[^`\n]+`)'
_QUALIFIER = re.compile(rf"(?<![\w$])({_PART}(?:\.{_PART})*)\.\Z")
_TYPED = re.compile(r"(?:##?|@)?[\w$]*\Z")
_IN_COLUMN_MACRO = re.compile(r"#(?:src|dst)columns\s*\(\s*\Z", re.IGNORECASE)
_BEFORE_TABLE = ("from", "join", "into", "update", "table", "using", "merge")
_WORDS = sorted(KEYWORDS | FUNCTIONS)
_CAPITALS = re.compile(r"\b(?:SELECT|FROM|WHERE|INSERT|UPDATE)\b")


def suggest_sql(reading: Reading, region: Region, caret: int, schema: KnownSchema) -> Iterator[Suggestion]:
    if reading.is_far_along(caret):
        return
    text, floor = reading.text, max(region.start, reading.line_start(caret), caret - _LONGEST_NAME)
    typed = _TYPED.search(text, floor, caret)
    start = typed.start() if typed else caret
    last = next(reading.tokens(region, caret - 1, caret), None) if caret > region.start else None
    if last and last.kind is Kind.COMMENT and (not last.closed or not last.text.startswith("/*")):
        return
    if text.startswith("##", start, caret):
        yield from of_parameters(reading.facts, start, "##")
    elif last and not last.closed:
        if last.kind is Kind.QUOTED_NAME and last.start >= floor:
            closed = text.startswith("]" if last.text[0] == "[" else last.text[0], caret)
            yield from _names(reading, region, last.start, caret + closed, schema)
    elif text.startswith("#", start, caret) and _is_temporary_table(QueryScope(reading, region, start, caret, schema)):
        return
    elif text.startswith(("#", "@"), start, caret):
        yield from of_words(region.section, start, text[start])
        yield from of_parameters(reading.facts, start, "#") if text[start] == "#" else ()
    elif not text[start:caret][:1].isdigit():
        yield from _names(reading, region, start, caret, schema)


def qualifier_before(reading: Reading, start: int) -> re.Match[str] | None:
    return _QUALIFIER.search(reading.text, max(reading.line_start(start), start - _LONGEST_NAME), start)


def _names(reading: Reading, region: Region, start: int, end: int, schema: KnownSchema) -> Iterator[Suggestion]:
    qualifier = qualifier_before(reading, start)
    typed = reading.text[start:end].rstrip(']"`')
    head = qualifier.start() if qualifier else start
    scope = QueryScope(reading, region, head, end, schema)
    wants_table = _wants_table(scope) or _IN_COLUMN_MACRO.search(reading.text, max(0, head - _LONGEST_NAME), head)
    if qualifier:
        table = None if wants_table else scope.table_called(qualifier[1])
        yield from of_columns(table, start) if table else of_tables(schema, start, typed, unquoted(qualifier[1]))
    elif wants_table:
        yield from (Suggestion(name, Sort.TABLE, start, "in this query") for name in scope.common_tables())
        yield from of_tables(schema, start, typed)
    elif table := scope.listed_table():
        yield from of_columns(table, start)
        yield from of_words(region.section, start, "#")
    else:
        yield from _anything(reading, region, start, end, scope)


def _wants_table(scope: QueryScope) -> bool:
    words, before = scope.words, scope.index - 1
    if words[before].word == "from" and words[words.brackets[before] - 1].word in ("extract", "substring", "trim"):
        return False
    if (words[before - 1].word, words[before].word) in (("distinct", "from"), ("key", "update")):
        return False
    if words[before].word == "exists" and words[before - 1].word == "if":
        return words[before - 2].word == "table"
    return words[before].word in _BEFORE_TABLE or (words[before].text == "," and words.clauses[before] == "from")


def _is_temporary_table(scope: QueryScope) -> bool:
    """A bound value cannot stand where a table does, and Enter after `#t` must not make it `#TaskName`."""
    return _wants_table(scope) or scope.words[scope.index - 1].word in ("insert", "delete")


def _anything(reading: Reading, region: Region, start: int, end: int, scope: QueryScope) -> Iterator[Suggestion]:
    sources, typed = scope.sources(), reading.text[start:end]
    for _, table in sources:
        yield from of_columns(table, start)
    named = ((name, table) for name, table in sources if name not in ("", STAND_IN))
    yield from (Suggestion(name, Sort.TABLE, start, table.name * (name != table.name)) for name, table in named)
    if typed[:1] in ("[", '"', "`"):
        return
    capitals = typed.isupper() if typed else _CAPITALS.search(scope.words.text)
    keywords = [Suggestion(word.upper() if capitals else word, Sort.KEYWORD, start) for word in _WORDS]
    yield from keywords if typed else ()
    yield from of_words(region.section, start, "#")
    yield from of_parameters(reading.facts, start, "#")
    yield from keywords

"""Explains the thing under the pointer."""

import re

from batchloom.assist.colouring import PASTE, option_of, referred_name, stem, words_by_stem
from batchloom.assist.completion import script_table
from batchloom.assist.known_schema import KnownSchema, KnownTable
from batchloom.assist.reading import Reading
from batchloom.assist.regions import Region
from batchloom.assist.sql_completion import qualifier_before
from batchloom.assist.sql_scope import QueryScope
from batchloom.assist.suggestions import SchemaOf, describe
from batchloom.names import counted
from batchloom.scripts.sections import Content, Section, Slot
from batchloom.scripts.sql_lexer import Kind, Token
from batchloom.scripts.sql_reading import unquoted

_WORD = re.compile(r"[#@]*\w+")
_MOST_COLUMNS = 20


def explain(reading: Reading, offset: int, schema_of: SchemaOf) -> str:
    """Plain text. Empty where there is nothing to say."""
    region = reading.region_at(offset)
    if offset < region.start:
        return f"#{region.section.name}\n{region.section.help}"
    if not region.is_sql:
        return _outside_sql(reading, region.section, offset, schema_of)
    token = None if reading.is_far_along(offset) else reading.token_at(region, offset)
    if token is None or token.kind is Kind.COMMENT:
        return ""
    if paste := _match_at(reading, PASTE, offset):
        return _parameter(reading, paste[1], "Pasted into the query as text.")
    if said := _word(region.section, token.text):
        return said
    if token.kind is Kind.MACRO:
        return _parameter(reading, token.text[1:], "Sent to the database as a value.")
    return _name(reading, region, token, schema_of(region.section))


def _outside_sql(reading: Reading, section: Section, offset: int, schema_of: SchemaOf) -> str:
    pattern = reading.facts.notation(section).reference
    if pattern and (reference := _match_at(reading, pattern, offset)):
        return _parameter(reading, referred_name(reference)) or _word(section, re.sub(r"\d+", "0", reference[0]))
    if not (word := _match_at(reading, _WORD, offset)):
        return ""
    if section.tabbed and reading.text.endswith("\t", 0, word.start()):
        return _word(section, option_of(section, reading.text[word.start() : reading.line_end(offset)]))
    if section.content is Content.TABLE:
        return _table(script_table(reading, schema_of))
    column = _column(script_table(reading, schema_of), word[0]) if Slot.COLUMN in section.slots else ""
    parameter = _parameter(reading, word[0]) if Slot.PARAMETER in section.slots else ""
    return _word(section, word[0]) or column or parameter


def _match_at(reading: Reading, pattern: re.Pattern[str], offset: int) -> re.Match[str] | None:
    on_line = pattern.finditer(reading.text, reading.line_start(offset), reading.line_end(offset))
    return next((found for found in on_line if found.start() <= offset < found.end()), None)


def _word(section: Section, written: str) -> str:
    declared = written if written in section.words else words_by_stem(section).get(stem(written))
    return f"{declared}\n{section.words[declared]}" if declared else ""


def _parameter(reading: Reading, name: str, use: str = "") -> str:
    parameter = reading.facts.parameters.get(name)
    return f"{describe(parameter)} {use}".strip() if parameter else ""


def _name(reading: Reading, region: Region, token: Token, schema: KnownSchema) -> str:
    if token.kind not in (Kind.WORD, Kind.QUOTED_NAME):
        return ""
    scope = QueryScope(reading, region, token.start, token.start, schema)
    if qualifier := qualifier_before(reading, token.start):
        column = _column(scope.table_called(qualifier[1]), token.text)
        return column or _table(scope.table_called(qualifier[0] + token.text))
    columns = (_column(table, token.text) for _, table in scope.sources())
    return next(filter(None, columns), "") or _table(scope.table_called(token.text))


def _column(table: KnownTable | None, written: str) -> str:
    for column in table.columns if table else ():
        if table and column.name.casefold() == unquoted(written):
            return f"{table.name}.{column.name}  {column.type}".strip()
    return ""


def _table(table: KnownTable | None) -> str:
    if table is None:
        return ""
    lines = [f"  {column.name}  {column.type}".rstrip() for column in table.columns[:_MOST_COLUMNS]]
    more = [f"  and {counted(left, 'more column')}"] if (left := len(table.columns) - _MOST_COLUMNS) > 0 else []
    return "\n".join([table.name, *lines, *more])

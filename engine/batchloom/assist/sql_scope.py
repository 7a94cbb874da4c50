"""Which tables a place in a query can see, and under what names."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from batchloom.assist.colouring import PASTE
from batchloom.assist.known_schema import KnownColumn, KnownSchema, KnownTable
from batchloom.assist.reading import Reading
from batchloom.assist.regions import Region
from batchloom.db.tables import parse_name
from batchloom.problems import BatchloomError
from batchloom.scripts.sql_lexer import Kind, masked
from batchloom.scripts.sql_reading import TableUse, Words, unquoted

STAND_IN = "_"
_REACH = 8_000
_DEEPEST = 8
_BETWEEN_STATEMENTS = re.compile(r";|^\d*[ \t]*:(?![:=])|^[ \t]*go[ \t]*$", re.IGNORECASE | re.MULTILINE)
_VERBS = ("select", "insert", "update", "delete", "merge")
_NAMES = (Kind.WORD, Kind.QUOTED_NAME)


def find_table(reading: Reading, schema: KnownSchema, written: str) -> KnownTable | None:
    def paste(found: re.Match[str]) -> str:
        parameter = reading.facts.parameters.get(found[1])
        return found[0] if parameter is None or parameter.value is None else parameter.value

    try:
        return schema.find([part.text for part in parse_name(PASTE.sub(paste, written))])
    except BatchloomError:
        return None


class QueryScope:
    """The name at `start`…`end` is left out, as it may be half typed. `index` is the token that stands for it."""

    def __init__(self, reading: Reading, region: Region, start: int, end: int, schema: KnownSchema) -> None:
        self._reading, self._schema = reading, schema
        self._inputs = reading.facts.inputs
        """A block's expressions see them with no FROM."""
        syntax = reading.facts.syntax(region.section)
        reach = max(region.start, start - _REACH)
        origin = reading.restart(
            region, min(reading.line_end(reach) + 1, start) if reading.is_far_along(reach) else reach
        )
        before, after = reading.text[origin:start], reading.text[end : min(region.end, end + _REACH)]
        before = before[max([0, *(found.end() for found in _BETWEEN_STATEMENTS.finditer(masked(before, syntax)))]) :]
        after = " " + after
        if ending := _BETWEEN_STATEMENTS.search(masked(after, syntax)):
            after = after[: ending.start()]
        self.words = Words(f"{before} {STAND_IN}{after}", syntax)
        self.index = bisect_left(self.words.tokens, len(before), key=lambda token: token.start)
        self._blocks = list(self._find_blocks())
        self._uses = [use for use in self.words.tables() if use.index != self.index]

    def sources(self) -> list[tuple[str, KnownTable]]:
        """Each table with the name that qualifies its columns. Those of the innermost query come first."""
        found, index = [], min(self.index, len(self._blocks) - 1)
        while index >= 0:
            found += self._sources_of(self._blocks[index], _DEEPEST)
            index = self.words.brackets[index]
        return found or [(table.name, table) for table in self._inputs]

    def table_called(self, qualifier: str) -> KnownTable | None:
        named = (table for name, table in self.sources() if unquoted(name) == unquoted(qualifier))
        return next(named, None) or self._named(qualifier, _DEEPEST)

    def listed_table(self) -> KnownTable | None:
        """The table in whose list of columns the place is, as in `insert into accounts (`."""
        bracket = self.words.brackets[self.index] if self.index < len(self.words.brackets) else -1
        inserts = (use for use in self._uses if use.keyword in ("into", "insert"))
        use = next((use for use in inserts if self.words.name_end(use.index) == bracket and use.name), None)
        if (self.words[bracket - 2].word, self.words[bracket - 1].word) == ("then", "insert"):
            merges = (use for use in self._uses if use.keyword in ("merge", "into") and use.index < bracket)
            use = max(merges, key=lambda use: use.index, default=None)
        return self._named(use.name, _DEEPEST) if use and self.words[bracket + 1].word != "select" else None

    def common_tables(self) -> dict[str, int]:
        """The name of each query in a WITH, and the bracket that follows it."""
        words, found = self.words, {}
        for index, token in enumerate(words.tokens):
            if token.kind in _NAMES and words[index - 1].word in ("with", "recursive", ","):
                if words[index + 1].word == "as" and words[index + 2].text == "(":
                    found[token.text] = index + 2
                elif words[index + 1].text == "(" and words.clauses[index] == "with":
                    found[token.text] = index + 1
        return found

    def _find_blocks(self) -> Iterator[int]:
        """For each token, where its query starts. T-SQL needs no semicolons, so a verb starts a new one."""
        current: dict[int, int] = {}
        for index, (token, bracket) in enumerate(zip(self.words.tokens, self.words.brackets, strict=True)):
            if token.word in _VERBS and self.words[index - 1].word not in ("then", "do", "for", "key", "."):
                current[bracket] = index
            yield current.get(bracket, bracket + 1)

    def _sources_of(self, block: int, depth: int) -> list[tuple[str, KnownTable]]:
        tables = ((use, self._table_of(use, depth)) for use in self._uses if self._blocks[use.index] == block)
        return [(use.qualifier, table) for use, table in tables if table]

    def _table_of(self, use: TableUse, depth: int) -> KnownTable | None:
        if use.name:
            return self._named(use.name, depth)
        return self._derived(use.alias, use.index, depth) if self.words[use.index].text == "(" else None

    def _named(self, written: str, depth: int) -> KnownTable | None:
        for name, bracket in self.common_tables().items():
            if "." not in written and unquoted(name) == unquoted(written):
                return self._derived(name, bracket, depth)
        return find_table(self._reading, self._schema, written)

    def _derived(self, name: str, bracket: int, depth: int) -> KnownTable:
        """A subquery's columns are the last word of each thing that it selects, or the first of `name = value`."""
        words = self.words
        inside = [index for index, enclosing in enumerate(words.brackets) if enclosing == bracket]
        listed = [index for index in inside if words.clauses[index] in ("select", "")]
        listed = [index for index in listed if self._blocks[index] == self._blocks[listed[0]]]
        columns: list[KnownColumn] = []
        for last in (one for one in listed if words[one + 1].word in (",", "from", ")") and one != self.index):
            starts = (one for one in listed if one <= last and words[one - 1].word in ("select", "distinct", ","))
            first = max(starts, default=last)
            index = first if words[first + 1].text == "=" and words[last - 1].word != "as" else last
            if words[index].kind in _NAMES:
                columns.append(KnownColumn(words[index].text.strip('[]"`'), words[index].text, ""))
            elif words[index].text == "*" and depth:
                only = unquoted(words[index - 2].text) if words[index - 1].text == "." else ""
                sources = self._sources_of(self._blocks[index], depth // 2)
                columns += [one for alias, table in sources if only in ("", unquoted(alias)) for one in table.columns]
        return KnownTable("", name, "", name, columns)

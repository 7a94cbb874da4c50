"""The little that must be understood of a query: which tables it names, and where a value may stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from batchloom.scripts.sql_lexer import Kind, Token, keywords, tokens
from batchloom.sqltext import Syntax

_NOTHING = Token(Kind.SYMBOL, "", 0)
_NAME_KINDS = (Kind.WORD, Kind.QUOTED_NAME, Kind.MACRO, Kind.VARIABLE)

_BEFORE_TABLE = keywords("from join update into using merge insert delete table apply")
_CLAUSES = _BEFORE_TABLE | keywords("select set where by having values on when returning output limit with declare")
_NO_ALIAS = _CLAUSES | keywords(
    "inner left right full cross natural outer straight_join group order union except intersect offset fetch for "
    "window option default end else if begin create drop alter exec execute truncate commit rollback print "
    "tablesample pivot unpivot use force ignore indexed not as only lateral or top low_priority"
)
_BEFORE_VALUE = keywords(
    "= < > <= >= <> != := + - * / % || ( , [ select where and or not between when then else case like ilike limit "
    "offset top on having return distinct interval is print if while first next"
)
_BEFORE_NAME_LIST = keywords("using conflict key unique insert include")
_BEFORE_TABLE_WITH_NAME_LIST = keywords("into insert table exists references view with recursive as")


@dataclass(frozen=True)
class TableUse:
    name: str
    """As written. Empty for a subquery or a function."""
    alias: str
    keyword: str
    """The word before it; for one after a comma, its clause's."""
    index: int

    @property
    def qualifier(self) -> str:
        return self.alias or self.name


class Words:
    """A query's tokens without its comments. An index out of range gives an empty token."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text = text
        self.tokens: Sequence[Token] = [token for token in tokens(text, syntax) if token.kind is not Kind.COMMENT]
        self.brackets: list[int] = []
        """For each token, the index of the bracket that encloses it, or -1."""
        self.clauses: list[str] = []
        """For each token, the last clause keyword before it within that bracket."""
        self._closing: dict[int, int] = {}
        stack = [(-1, "")]
        for index, token in enumerate(self.tokens):
            if token.text == ")" and len(stack) > 1:
                self._closing[stack.pop()[0]] = index
            self.brackets.append(stack[-1][0])
            self.clauses.append(stack[-1][1])
            if token.text == "(":
                stack.append((index, ""))
            elif token.word in _CLAUSES and self[index - 1].text != ".":
                is_hint = token.word == "with" and self[index + 1].text == "("
                stack[-1] = stack[-1] if is_hint else (stack[-1][0], token.word)

    def __getitem__(self, index: int) -> Token:
        return self.tokens[index] if 0 <= index < len(self.tokens) else _NOTHING

    def tables(self) -> Iterator[TableUse]:
        for index, token in enumerate(self.tokens):
            keyword = self.clauses[index] if token.text == "," else token.word
            listed = token.text != "," or keyword in ("from", "update", "using", "join")
            if keyword in _BEFORE_TABLE and listed and (use := self._table_at(index + 1, keyword)):
                yield use

    def takes_value(self, index: int) -> bool:
        """Whether the word here stands where a value may, and not where only a name can."""
        before, after, clause = self[index - 1].word, self[index + 1].word, self.clauses[index]
        if before not in _BEFORE_VALUE or after in (".", "("):
            return False
        if before in (",", "select") and after == "=" and clause in ("set", "update", "select"):
            return False
        if before == "," and clause in ("from", "join", "by", "with", "table", "into", "using"):
            return False
        return not (before in ("(", ",") and not clause and self._lists_names(self.brackets[index]))

    def name_end(self, index: int) -> int:
        """The index after a dotted name, which may have pasted parts."""
        end = index
        while self[end].kind in _NAME_KINDS or self[end].text == ".":
            joined = "." in (self[end].text, self[end - 1].text) or (
                self[end].start == self[end - 1].end and self[end].kind is Kind.MACRO
            )
            if end > index and not joined:
                break
            end += 1
        return end

    def _table_at(self, index: int, keyword: str) -> TableUse | None:
        while self[index].word in ("only", "lateral", "ignore", "low_priority"):
            index += 1
        end = self.name_end(index)
        if self[index].word in _NO_ALIAS or (end == index and self[index].text != "("):
            return None
        name = self.text[self[index].start : self[end - 1].end] if end > index else ""
        if self[end].text == "(" and keyword not in ("into", "insert", "table"):
            name = name if self[end + 1].word in ("nolock", "tablock", "readpast") else ""
            end = self._closing.get(end, end) + 1
        end += self[end].word == "as"
        aliased = self[end].kind in (Kind.WORD, Kind.QUOTED_NAME) and self[end].word not in _NO_ALIAS
        return TableUse(name, self[end].text if aliased else "", keyword, index)

    def _lists_names(self, bracket: int) -> bool:
        if bracket < 0 or self[bracket - 1].word in _BEFORE_NAME_LIST:
            return bracket >= 0
        if self[bracket - 1].kind not in _NAME_KINDS or self[bracket - 1].word in _BEFORE_VALUE | {"values", "in"}:
            return False
        start = bracket - 1
        while self[start - 1].text == "." or (
            self[start].kind is Kind.MACRO and self[start - 1].end == self[start].start
        ):
            start -= 2 if self[start - 1].text == "." else 1
        before = self[start - 1].word
        return before in _BEFORE_TABLE_WITH_NAME_LIST or (before == "on" and "index" in (self[1].word, self[2].word))


def unquoted(name: str) -> str:
    """The last part of a name, to compare without regard to quotes, schema and case."""
    return name.rpartition(".")[2].strip('[]"` ').casefold()

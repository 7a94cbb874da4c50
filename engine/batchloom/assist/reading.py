"""A script while it is being typed. What it costs to ask about one place does not grow with the script."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator

from batchloom.assist.facts import TaskFacts
from batchloom.assist.regions import Region, find_headers, regions_of
from batchloom.scripts.sections import Header
from batchloom.scripts.sql_lexer import Token, enclosed, tokens

_RESTART_EVERY = 4_000
_LOOK_AROUND = 2_000
_LONGEST_LINE = 20_000
# Lines that leave nothing open in any dialect. Passing over them is many times quicker than the lexer.
_PLAIN_LINES = re.compile(
    r"""(?:(?:[^\n'"`[$#/-]++|'[^'\\\n]*+'|"[^"\\\n]*+"|\[[\w ]*+\](?!\])|`[\w ]*+`"""
    r"""|--[ ].*+|-(?!-)|/(?!\*)|\#\#?(?!(?i:src|dst|set))[^\W\d])*+\n)*+"""
)


class Reading:
    def __init__(self, facts: TaskFacts, text: str = "") -> None:
        self.facts = facts
        self._restarts: list[int] = []
        """Offsets in SQL that are known to lie outside strings and comments, in order."""
        self._headers: list[Header] = []
        self.text = ""
        self.follow(text)

    def follow(self, text: str, changed_from: int = 0, same_tail: int = 0) -> None:
        """The text is as it was before `changed_from`, and in its last `same_tail` characters."""
        growth, self.text = len(text) - len(self.text), text
        start, end = self.line_start(changed_from), self.line_end(len(text) - same_tail)
        below = (one for one in self._headers if one.start + growth > end)
        self._headers = [
            *(one for one in self._headers if one.start < start),
            *find_headers(self.facts.script_format, text, start, end),
            *(Header(one.section, one.start + growth, one.end + growth) for one in below),
        ]
        self.regions = regions_of(self.facts.script_format, self._headers, len(text))
        del self._restarts[bisect_left(self._restarts, start) :]

    def learn(self, facts: TaskFacts) -> None:
        self.facts = facts
        self.follow(self.text)

    def region_at(self, offset: int) -> Region:
        return self.regions[bisect_right(self.regions, offset, key=lambda region: region.header) - 1]

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        return end if (end := self.text.find("\n", offset)) >= 0 else len(self.text)

    def is_far_along(self, offset: int) -> bool:
        """The lexer starts at a line's start, and a dump's line of a megabyte would take it seconds at every key."""
        return offset - self.line_start(offset) > _LONGEST_LINE

    def restart(self, region: Region, offset: int) -> int:
        """The nearest place before `offset` from which the lexer may read on."""
        text, index = self.text, bisect_right(self._restarts, offset)
        position = max([region.start, *self._restarts[max(index - 1, 0) : index]])
        goal, syntax = self.line_start(offset), self.facts.syntax(region.section)
        while position < goal:
            stop = min(goal, self.line_end(position + _RESTART_EVERY) + 1)
            is_whole_step = stop < goal
            position = plain.end() if (plain := _PLAIN_LINES.match(text, position, stop)) else position
            if unclosed := [token for token in enclosed(text[position:stop], syntax) if not token.closed]:
                token = next(enclosed(text, syntax, position + unclosed[0].start))
                if (stop := token.end) > goal or not token.closed:
                    return token.start
            position = stop
            if is_whole_step:
                insort(self._restarts, position)
        return position

    def tokens(self, region: Region, start: int, end: int) -> Iterator[Token]:
        """Those that reach into the range. The last is cut short at `end`."""
        origin = self.restart(region, start)
        for token in tokens(self.text[origin : min(end, region.end)], self.facts.syntax(region.section)):
            if origin + token.end > start:
                yield token._replace(start=origin + token.start)

    def token_at(self, region: Region, offset: int) -> Token | None:
        found = next(self.tokens(region, offset, offset + _LOOK_AROUND), None)
        return found if found and found.start <= offset else None

"""The parameters that one task can see."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from batchloom.hierarchy.model import Typing
from batchloom.names import Names, did_you_mean
from batchloom.problems import BatchloomError, Deferred

MAX_VALUE_LENGTH = 1_000_000
MAX_NESTING = 100

# A task's name may hold spaces and hyphens, so they are allowed before the dot of Task.Param, and nowhere else.
NAME = r"#?[^\W\d]\w*|\w[\w .-]*\.[^\W\d]\w*"
REFERENCE = re.compile(rf"\{{\{{(?P<escaped>{NAME})\}}\}}|\{{(?P<name>{NAME})\}}")

SET_BY_TASK = "set by the task"


@dataclass(frozen=True)
class Value:
    text: str
    origin: str
    """For people: `global`, `propagated from Start`."""
    typed: object = field(default=None, compare=False)
    """What SQL binds in place of the text: a package's argument, a time, or what a query gave."""


@dataclass(frozen=True)
class Template:
    """A value from a file. Only these are searched for references; a Value is data."""

    text: str
    origin: str


@dataclass(frozen=True)
class Typed(Template):
    """Its text says how to get the value, which an Evaluate does."""

    typing: Typing


Evaluate = Callable[[str, Typed, "Scope"], Value]


def leave_for_later(name: str, entry: Typed, scope: "Scope") -> Value:
    raise Deferred("deferred", f"'{name}' is worked out only while a task runs.")


Entry = Value | Template | BatchloomError
"""An error stands for a name that is known but has no usable value. It is raised only when the name is used."""


class Scope:
    """Layers of entries, strongest first. The task's `own` layers are the only ones that give it settings."""

    def __init__(
        self,
        built_in: Mapping[str, Entry],
        own: Sequence[Mapping[str, Entry]],
        outer: Sequence[Mapping[str, Entry]],
        evaluate: Evaluate = leave_for_later,
    ) -> None:
        self.evaluate = evaluate
        self.is_sketch = False
        """Then what only a run can supply stays in its braces. For showing, never for work."""
        self._layers = [built_in, Names(), *own, *outer]
        self._own = range(2, 2 + len(own))
        self._own_keys = {key.casefold() for layer in own for key in layer}
        self._resolved: dict[tuple[int, str], Value] = {}
        self._resolving: list[tuple[int, str]] = []
        self.used: dict[str, Value] = {}
        """Every value that was asked for, to be kept with the revision."""

    def __contains__(self, name: str) -> bool:
        return any(name in layer for layer in self._layers)

    def names(self) -> list[str]:
        return list(Names((name, None) for layer in reversed(self._layers) for name in layer))

    def own_names(self) -> list[str]:
        return list(Names((name, None) for depth in reversed(self._own) for name in self._layers[depth]))

    def is_named_outside(self, name: str) -> bool:
        """Whether a global or configured value refers to it."""
        entries = (entry for layer in self._layers[self._own.stop :] for entry in layer.values())
        return any(
            isinstance(entry, Template) and f"{{{name}}}".casefold() in entry.text.casefold() for entry in entries
        )

    def value(self, name: str) -> Value:
        """Raises BatchloomError, which is a Deferred when only a run can supply the value."""
        return self._lookup(name, range(len(self._layers)))

    def own_value(self, key: str) -> Value | None:
        return self._lookup(key, self._own) if key.casefold() in self._own_keys else None

    def written(self, key: str) -> str:
        """An own value with its references as they stand."""
        entry = next((self._layers[depth][key] for depth in self._own if key in self._layers[depth]), None)
        return entry.text if isinstance(entry, Value | Template) else ""

    def within(self, own: Sequence[Mapping[str, Entry]], nearer: Mapping[str, Entry]) -> "Scope":
        """For a part of the task, such as a block, which has settings of its own and sees all that the task does."""
        return Scope({}, own, [nearer, _Seen(self)], self.evaluate)

    def expand(self, text: str) -> str:
        length = 0

        def substitute(match: re.Match[str]) -> str:
            nonlocal length
            try:
                piece = f"{{{match['escaped']}}}" if match["escaped"] else self.value(match["name"]).text
            except Deferred:
                if not self.is_sketch:
                    raise
                piece = match[0]
            length += len(piece)
            if length > MAX_VALUE_LENGTH:
                raise BatchloomError("bad-value", f"A value grows past the limit of {MAX_VALUE_LENGTH:,} characters.")
            return piece

        return REFERENCE.sub(substitute, text)

    def set(self, name: str, text: str) -> None:
        """A value that the running task has worked out."""
        if name in self._layers[0]:
            raise BatchloomError("bad-name", f"'{name}' is a built-in parameter and cannot be set.")
        self._layers[1] = Names([*self._layers[1].items(), (name, Value(text, SET_BY_TASK))])
        self._resolved.clear()

    def _lookup(self, name: str, depths: range) -> Value:
        folded = name.casefold()
        places = ((depth, folded) for depth in depths if name in self._layers[depth])  # the outer ones may be slow
        place = next(places, None)
        if place is None and folded in ("#min", "#max"):
            raise Deferred("no-package", f"{{{name}}} has a value only while a chunked package runs.")
        if place is None:
            hint = did_you_mean(name, self.names())
            raise BatchloomError("unknown-parameter", f"There is no parameter '{name}'.{hint}")
        if self._resolving and self._resolving[-1][1] == folded:
            # In DbName={DbName} the reference means the value that this one hides.
            current = self._resolving[-1]
            place = next((hidden for hidden in (place, *places) if hidden > current), current)
        if place not in self._resolved:
            self._resolved[place] = self._resolve(name, place)
        self.used[next((known for known in self.used if known.casefold() == folded), name)] = self._resolved[place]
        return self._resolved[place]

    def _resolve(self, name: str, place: tuple[int, str]) -> Value:
        entry = self._layers[place[0]][name]
        if isinstance(entry, BatchloomError):
            raise type(entry).of(entry.problem)
        if isinstance(entry, Value):
            return entry
        if place in self._resolving:
            spelling = Names((known, known) for known in self.names())
            circle = [spelling[key] for _, key in [*self._resolving[self._resolving.index(place) :], place]]
            raise BatchloomError("circular-parameter", f"Parameters refer to each other: {' → '.join(circle)}.")
        if len(self._resolving) >= MAX_NESTING:
            raise BatchloomError("bad-value", f"References are nested deeper than the limit of {MAX_NESTING}.")
        self._resolving.append(place)
        try:
            return (
                self.evaluate(name, entry, self)
                if isinstance(entry, Typed)
                else Value(self.expand(entry.text), entry.origin)
            )
        finally:
            self._resolving.pop()


class _Seen(Mapping[str, Entry]):
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._scope

    def __getitem__(self, name: str) -> Entry:
        try:
            return self._scope.value(name)
        except BatchloomError as error:
            return error

    def __iter__(self) -> Iterator[str]:
        return iter(self._scope.names())

    def __len__(self) -> int:
        return len(self._scope.names())

"""Carries over what an edit leaves true, so that its cost does not grow with the hierarchy."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from batchloom.catalog import Catalog
from batchloom.design import Design
from batchloom.hierarchy import Graph, Hierarchy, Task
from batchloom.parameters import Scope
from batchloom.problems import BatchloomError
from batchloom.project import Project
from batchloom.scripts.locating import ScriptFinder
from batchloom.scripts.sections import ScriptFormat
from batchloom.tasktype import Draft
from batchloom.tasktype.touches import Touch, Unknown
from batchloom_studio.document.clues import locating_keys
from batchloom_studio.document.references import first_word, mentioned_words
from batchloom_studio.document.stamps import Stamps


class Mentions(NamedTuple):
    words: frozenset[str]
    locating_keys: frozenset[str]
    """If a task propagates one of these, the words may be those of the wrong script."""


@dataclass
class Memory:
    """Shared by the designs of one state, on any thread."""

    stamps: Stamps
    graph: Graph | None = None
    outputs: dict[str, list[str]] = field(default_factory=dict)
    touches: dict[str, tuple[Touch | Unknown, ...]] = field(default_factory=dict)
    mentions: dict[str, Mentions] = field(default_factory=dict)
    ask_ancestors: set[str] = field(default_factory=set)
    """The tasks whose Check has depended on what an ancestor may create."""

    def without(self, names: Collection[str], *, arrows: bool) -> "Memory":
        outputs, touches, mentions = self.outputs.copy(), self.touches.copy(), self.mentions.copy()
        for name in names:
            for known in (outputs, touches, mentions):
                known.pop(name, None)
        return replace(self, graph=None if arrows else self.graph, outputs=outputs, touches=touches, mentions=mentions)

    def may_mention(self, name: str, tasks: Mapping[str, Task], propagated: set[str]) -> list[Task]:
        """All but the tasks that are known not to."""
        word, known = first_word(name), self.mentions
        return [
            task
            for own, task in tasks.items()
            if (found := known.get(own)) is None
            or word in found.words
            or not propagated.isdisjoint(found.locating_keys)
        ]


class RememberingDesign(Design):
    def __init__(
        self,
        file: Path,
        hierarchy: Hierarchy,
        project: Project,
        catalog: Catalog,
        scripts: Mapping[str, str],
        memory: Memory,
    ) -> None:
        super().__init__(file, hierarchy, project, catalog=catalog)
        self.finder = _StampingFinder(project, file, scripts, memory.stamps)
        self.memory = memory

    @property
    def graph(self) -> Graph:
        if self.memory.graph is None:
            self.memory.graph = Graph(self.hierarchy)
        return self.memory.graph

    def outputs(self, task: Task) -> list[str]:
        if task.name not in self.memory.outputs:
            self.memory.outputs[task.name] = super().outputs(task)
            self._note_mentions(task)
        return self.memory.outputs[task.name]

    def _note_mentions(self, task: Task) -> None:
        """Check asks for every task's outputs in the background, which leaves a rename few scripts to read."""
        with suppress(Exception):  # Check reports what is wrong, in a user's own type too
            scope, script_format = self.scopes.of(task, inherit=False), self.type_of(task).script
            script = self.finder.read(task, script_format, scope).text if script_format else task.script or ""
            self.memory.mentions[task.name] = Mentions(mentioned_words(task, script), locating_keys(scope))

    def touches(self, task: Task) -> tuple[Touch | Unknown, ...]:
        """Not kept where an edit of another task could change them."""
        if (found := self.memory.touches.get(task.name, self._touches.get(task.name))) is None:
            found = self._touches[task.name] = self._touches_of(task, scope := self.scopes.of(task))
            inherits = any(value.origin.startswith("propagated") for value in scope.used.values())
            if not inherits and not any(isinstance(touch, Unknown) for touch in found):
                self.memory.touches[task.name] = found
        return found

    def draft(self, task: Task, scope: Scope | None = None) -> Draft[Any]:
        draft = super().draft(task, scope)

        def may_be_made_earlier(name: str) -> bool:
            self.memory.ask_ancestors.add(task.name)
            return draft.may_be_made_earlier(name)

        return replace(draft, may_be_made_earlier=may_be_made_earlier)


@dataclass(frozen=True)
class _StampingFinder(ScriptFinder):
    stamps: Stamps = field(default_factory=Stamps)

    def find(self, task: Task, script_format: ScriptFormat, scope: Scope) -> Path:
        try:
            path = super().find(task, script_format, scope)
        except BatchloomError:
            for candidate in self.candidates(task, script_format, scope):
                self.stamps.note(candidate, task.name)
            raise
        self.stamps.note(path, task.name)
        return path

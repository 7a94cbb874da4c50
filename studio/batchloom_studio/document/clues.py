"""Tells at a glance whether a task may use a script file, so that an edit need not look for every task's script."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from batchloom.hierarchy import Hierarchy, Task
from batchloom.parameters import Scope
from batchloom.scripts.locating import file_stem


class Clues:
    """Follows one hierarchy through the edits that it is told of."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._outdated = set(hierarchy.tasks)
        self._file_names: dict[str, str | None] = {}
        self._users: defaultdict[str | None, set[str]] = defaultdict(set)
        self._propagated: dict[str, list[str]] = {}

    def outdate(self, names: Iterable[str]) -> None:
        self._outdated.update(names)

    def propagated(self) -> set[str]:
        """The folded keys that some task declares for its descendants."""
        self._catch_up()
        return set().union(*self._propagated.values())

    def may_use(self, path: Path) -> list[Task]:
        self._catch_up()
        file_names = {None, path.stem.casefold(), path.name.casefold()}
        names = (name for file_name in file_names for name in self._users[file_name])
        return sorted(map(self._hierarchy.task, names), key=lambda task: task.rank)

    def _catch_up(self) -> None:
        for name in self._outdated:
            self._users[self._file_names.pop(name, None)].discard(name)
            self._propagated.pop(name, None)
            if task := self._hierarchy.tasks.get(name):
                self._file_names[name] = _file_name(task)
                self._users[self._file_names[name]].add(name)
                if keys := [param.key.casefold() for param in task.params if param.propagate]:
                    self._propagated[name] = keys
        self._outdated.clear()


def locating_keys(scope: Scope) -> frozenset[str]:
    """The folded names that decide where a script is, of a scope that has been used for nothing but finding it."""
    return frozenset(name.casefold() for name in ["DefaultDirName", *scope.used])


def _file_name(task: Task) -> str | None:
    """Folded, and with or without its extension. None where it takes other values to tell."""
    given = next((param for param in task.params if param.key.casefold() == "filename"), None)
    if given is None or not (given.value or given.typing.type):
        return file_stem(task.name).casefold()
    name = re.split(r"[/\\]", given.value.rsplit(";", 1)[0].strip())[-1]
    return None if given.typing.type or not name.strip(".") or re.search(r'[{}"]', name) else name.casefold()

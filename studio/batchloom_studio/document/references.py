"""Keeps `{Task.Param}`, `#(Task.Param)#` and `#Task.Param` pointing at a task that is renamed."""

import re
from dataclasses import replace

from batchloom.hierarchy import Hierarchy, Param, Task
from batchloom.hierarchy.model import MAX_NAME_LENGTH
from batchloom.parameters.scope import NAME
from batchloom.problems import BatchloomError
from batchloom.tasktype import Settings

_KEY = r"[^\W\d]\w*"
_QUALIFIER = re.compile(rf"(?:\{{|#\(?)(?=(\w*+)[^\n]{{0,{MAX_NAME_LENGTH}}}?\.)")


class References:
    def __init__(self, hierarchy: Hierarchy, settings: list[str], old: str, new: str) -> None:
        self._old, self._new = old, new
        name = rf"{re.escape(old)}(?=\.(?P<key>{_KEY})"
        self._in_braces = re.compile(rf"(?<=\{{)(?<!\{{\{{){name}\}})", re.IGNORECASE)
        self._after_hash = re.compile(rf"(?:(?<=#\()|(?<=#)){name})", re.IGNORECASE)
        params = [*hierarchy.params, *(param for task in hierarchy.tasks.values() for param in task.params)]
        keys = (key.casefold().rpartition(".") for key in [*settings, *(param.key for param in params)])
        self._exact = {key for task, _, key in keys if task == old.casefold()}
        """A key that is itself spelt Task.Param wins, so a reference to it does not mean the task."""

    def in_script(self, text: str) -> str:
        return self._after_hash.sub(self._replacement, self._in_braces.sub(self._replacement, text))

    def in_params(self, params: tuple[Param, ...]) -> tuple[Param, ...]:
        return tuple(replace(param, value=self._in_braces.sub(self._replacement, param.value)) for param in params)

    def in_task(self, task: Task) -> Task:
        if written := task.value_of(Settings.unordered_with.key):
            others = [name.strip() for name in written.split(",")]
            renamed = [self._new if name.casefold() == self._old.casefold() else name for name in others]
            task = task if renamed == others else task.with_param(Settings.unordered_with.key, ", ".join(renamed))
        if not task.script and not any("." in param.value for param in task.params):
            return task
        return replace(task, params=self.in_params(task.params), script=task.script and self.in_script(task.script))

    def _replacement(self, match: re.Match[str]) -> str:
        if match["key"].casefold() in self._exact:
            return match[0]
        reference = f"{self._new}.{match['key']}"
        bare = match.string[match.start() - 1] == "#"
        if not re.fullmatch(rf"{_KEY}\.{_KEY}" if bare else NAME, reference):
            message = f"Other tasks refer to {match[0]}.{match['key']}, and '{reference}' would be no valid reference."
            raise BatchloomError("bad-name", f"{message} Use letters, digits and underscores.")
        return self._new


def first_word(name: str) -> str:
    return re.split(r"\W", name, maxsplit=1)[0].casefold()


def mentioned_words(task: Task, script: str) -> frozenset[str]:
    """Holds the first word of every name that References would find in the task, and perhaps more."""
    texts = [script, *(param.value for param in task.params)]
    names = [word for text in texts for word in _QUALIFIER.findall(text)]
    names += [param.key for param in task.params if "." in param.key]
    names += [name.strip() for name in (task.value_of(Settings.unordered_with.key) or "").split(",")]
    return frozenset(map(first_word, names))

"""What the pages say about the design of each task."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from batchloom.design import Design
from batchloom.hierarchy import Param, Task
from batchloom.names import Names
from batchloom.parameters import Scope
from batchloom.problems import BatchloomError
from batchloom.project import DatabaseConfig
from batchloom.scripts.locating import Script
from batchloom.tasktype import Draft, Setting
from batchloom.tasktype.touches import Touch, Unknown


@dataclass(frozen=True)
class Parameter:
    key: str
    written: str
    resolved: str = ""
    """Empty where it reads as written, or is not known before a run."""
    propagate: bool = False


@dataclass(frozen=True)
class Chapter:
    task: Task
    type_label: str
    summary: str = ""
    parameters: tuple[Parameter, ...] = ()
    databases: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    script: Script | None = None
    touches: tuple[Touch | Unknown, ...] = ()

    def places(self, *, writes: bool) -> list[str]:
        roles = {
            touch.place: touch.role for touch in self.touches if isinstance(touch, Touch) and touch.writes == writes
        }
        return [f"{place.shown} ({role})" if role else place.shown for place, role in roles.items()]

    @property
    def unknown(self) -> list[str]:
        """Only beside what is known, which could else pass for all."""
        found = [touch.what for touch in self.touches if isinstance(touch, Unknown)]
        return found if len(found) < len(self.touches) else []


def chapters_of(design: Design) -> dict[str, Chapter]:
    """Predecessors first. What is broken in a task is left out here, as Check's findings stand beside it."""
    names = design.graph.order | dict.fromkeys(design.hierarchy.tasks, 0)
    return {name: _chapter(design, design.hierarchy.tasks[name]) for name in names}


def global_parameters(design: Design) -> list[Parameter]:
    scope = design.scopes.of_globals()
    return [_parameter(design, scope, param, None) for param in design.hierarchy.params]


def _chapter(design: Design, task: Task) -> Chapter:
    scope = design.scopes.of(task)
    try:
        task_type = design.type_of(task)
    except BatchloomError:
        task_type = None
    declared: Names[Setting[Any]] = task_type.settings.declared() if task_type else Names()
    parameters = tuple(_parameter(design, scope, param, declared.get(param.key)) for param in task.params)
    script = None if task.script is None else Script(task.script)
    if task_type is None:
        return Chapter(task, task.type, parameters=parameters, script=script)
    draft, summary = design.draft(task, scope), design.summary(task)
    with suppress(BatchloomError):
        script = draft.whole_script if task_type.script else script
    databases = tuple(dict.fromkeys(_databases(draft)))
    return Chapter(
        task, task_type.label, summary, parameters, databases, tuple(design.outputs(task)), script, design.touches(task)
    )


def _parameter(design: Design, scope: Scope, param: Param, setting: Setting[Any] | None) -> Parameter:
    resolved = param.value
    with suppress(BatchloomError):
        if own := scope.own_value(param.key):
            resolved = own.text
        if setting and isinstance(path := setting.read(scope, design.project), Path):
            resolved = design.finder.shown(path)
    return Parameter(param.key, param.value, "" if resolved == param.value else resolved, param.propagate)


def _databases(draft: Draft[Any]) -> Iterator[str]:
    for setting in draft.settings.declared().values():
        with suppress(BatchloomError):
            if isinstance(database := setting.read(draft.parameters, draft.project), DatabaseConfig):
                yield database.name

"""How each kind of row reads and changes the hierarchy."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from batchloom.hierarchy import Arrow, ArrowKind, Hierarchy, Param, Task, edits
from batchloom.hierarchy.model import with_param
from batchloom.problems import BatchloomError
from batchloom.tasktype.kinds import Kind, Text
from batchloom_studio.document import Document

Targets = tuple[str, ...]
"""The names of the tasks being edited. With none, the global parameters are."""


@dataclass(frozen=True)
class Field(ABC):
    key: str
    label: str
    help: str
    group: str = "Task"
    kind: Kind[Any] = Text()  # noqa: RUF009 - it is frozen
    default: str | None = None

    multiline: ClassVar[bool] = False
    editable: ClassVar[bool] = True
    resettable: ClassVar[bool] = False

    @property
    def id(self) -> str:
        """Keeps a task's name apart from a parameter that is called `name`."""
        return f"task.{self.key}"

    @abstractmethod
    def read(self, hierarchy: Hierarchy, targets: Targets) -> set[str | None]:
        """The values that the targets have, where None is the default."""

    @abstractmethod
    def write(self, document: Document, targets: Targets, text: str | None) -> None: ...

    def is_propagated(self, hierarchy: Hierarchy, targets: Targets) -> bool:
        return False


class TaskField(Field):
    def read(self, hierarchy: Hierarchy, targets: Targets) -> set[str | None]:
        return {self.of(hierarchy.tasks[name]) for name in targets}

    def write(self, document: Document, targets: Targets, text: str | None) -> None:
        changed = (self.changed(document, document.hierarchy.task(name), text or "") for name in targets)
        _update_tasks(document, changed, f"Change {self.label.lower()}")

    def of(self, task: Task) -> str | None:
        return getattr(task, self.key) or None

    def changed(self, document: Document, task: Task, text: str) -> Task:
        return task


class NameField(TaskField):
    def write(self, document: Document, targets: Targets, text: str | None) -> None:
        document.rename_task(targets[0], (text or "").strip())


class TypeField(TaskField):
    def changed(self, document: Document, task: Task, text: str) -> Task:
        return replace(task, type=text.strip())


class DescriptionField(TaskField):
    multiline = True

    def changed(self, document: Document, task: Task, text: str) -> Task:
        return replace(task, description=text.strip())


class HeldField(TaskField):
    def of(self, task: Task) -> str | None:
        return "true" if task.held else None

    def changed(self, document: Document, task: Task, text: str) -> Task:
        try:
            return replace(task, held=self.kind.parse(text.strip() or "false", document.project))
        except ValueError as expected:
            raise BatchloomError("bad-value", f"{self.label} must be {expected}, not '{text}'.") from None


class SuccessorsField(TaskField):
    multiline = True
    editable = False

    def read(self, hierarchy: Hierarchy, targets: Targets) -> set[str | None]:
        def line(arrow: Arrow) -> str:
            word = hierarchy.vocabulary.word_for(arrow.kind).replace("error", "on error")
            return arrow.target if arrow.kind is ArrowKind.SUCCESS else f"{arrow.target} ({word})"

        return {"\n".join(map(line, hierarchy.tasks[name].arrows)) or None for name in targets}


class ArgumentField(Field):
    """The default of a package's argument."""

    resettable = True

    def read(self, hierarchy: Hierarchy, targets: Targets) -> set[str | None]:
        return {one.default for one in hierarchy.arguments if one.name == self.key} or {None}

    def write(self, document: Document, targets: Targets, text: str | None) -> None:
        changed = (
            replace(one, default=text or None) if one.name == self.key else one for one in document.hierarchy.arguments
        )
        document.apply(f"Set the default of {self.key}", edits.set_arguments(changed))


@dataclass(frozen=True)
class ParamField(Field):
    declared: bool = False
    """Where nothing declares the parameter, an empty value is a value, not a wish for the default."""

    resettable = True

    @property
    def id(self) -> str:
        return self.key.casefold()

    def read(self, hierarchy: Hierarchy, targets: Targets) -> set[str | None]:
        found = (self.among(params) for params in params_of(hierarchy, targets))
        return {param.value if param else None for param in found}

    def write(self, document: Document, targets: Targets, text: str | None) -> None:
        if self.declared and text is not None and self.kind.is_blank(text):
            text = None
        changed = [with_param(params, self.key, text) for params in params_of(document.hierarchy, targets)]
        set_params(document, targets, changed, f"{'Reset' if text is None else 'Set'} {self.key}")

    def is_propagated(self, hierarchy: Hierarchy, targets: Targets) -> bool:
        param = self.among(hierarchy.task(targets[0]).params) if len(targets) == 1 else None
        return param is not None and param.propagate

    def among(self, params: Sequence[Param]) -> Param | None:
        return next((param for param in params if param.key.casefold() == self.id), None)


class SqlField(ParamField):
    multiline = True


def params_of(hierarchy: Hierarchy, targets: Targets) -> list[tuple[Param, ...]]:
    return [hierarchy.task(name).params for name in targets] or [hierarchy.params]


def set_params(document: Document, targets: Targets, params: Sequence[tuple[Param, ...]], label: str) -> None:
    hierarchy = document.hierarchy
    if list(params) == params_of(hierarchy, targets):
        return
    if not targets:
        document.apply(label, edits.set_global_params(params[0]))
        return
    changed = (replace(hierarchy.task(name), params=own) for name, own in zip(targets, params, strict=True))
    _update_tasks(document, changed, label)


def _update_tasks(document: Document, changed: Iterable[Task], label: str) -> None:
    """As one edit, since every panel follows each edit, and a selection may have thousands of tasks."""
    tasks: dict[str, Task | None] = {}
    for task in changed:
        tasks |= edits.update_task(document.hierarchy, task).tasks
    document.apply(label, edits.Edit(tasks))

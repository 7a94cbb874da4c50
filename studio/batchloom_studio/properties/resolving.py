"""What values resolve to, and where their parts come from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from re import Match
from typing import Any

from PySide6.QtCore import QObject, Signal

from batchloom.design import Design
from batchloom.hierarchy import Param
from batchloom.names import Names
from batchloom.parameters import Scope, Scopes
from batchloom.parameters.scope import REFERENCE
from batchloom.problems import BatchloomError, Deferred
from batchloom.project import DatabaseConfig, Project
from batchloom.project.passwords import mask
from batchloom.tasktype import Setting
from batchloom.typed_parameters import Evaluator, Night
from batchloom_studio.document import Document
from batchloom_studio.properties.paths import shown_path
from batchloom_studio.properties.sheet import settings_of
from batchloom_studio.widgets.background import run_in_background

_LONGEST_SHOWN = 400


@dataclass(frozen=True)
class Resolved:
    text: str
    origins: tuple[str, ...] = ()
    """Where the names that it uses come from, such as `Day: propagated from Start`."""
    failed: bool = False
    """Then `text` says why."""
    type: str = ""

    def __str__(self) -> str:
        typed = [f"Type: {self.type}"] if self.type else []
        return self.text if self.failed else "\n".join([f"= {self.text}", *typed, *self.origins])


@dataclass(frozen=True)
class Resolution:
    values: Names[Resolved] = field(default_factory=Names)
    """Only those that read differently from how they are written."""
    names: tuple[str, ...] = ()
    """What can stand between braces."""


class Resolver(QObject):
    """Works off the GUI thread, because finding what a task inherits reads every script."""

    resolved = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._next: Callable[[Design], Resolution] | None = None
        self._busy = False
        self._design: Design | None = None
        self.resolution = Resolution()
        for signal in (document.changed, document.reloaded, document.project_changed, document.script_changed):
            signal.connect(self._forget_design)

    def ask(self, task: str | None, params: tuple[Param, ...]) -> None:
        """Resolves `params` as if they were those of the task, or the global ones. Only the last asked is answered."""
        declared = settings_of(self._document.catalog, self._document.hierarchy, task)
        self._next = lambda design: resolve(design, task, params, declared)
        self._start()

    def clear(self) -> None:
        self.resolution = Resolution()
        self._next = (lambda _: Resolution()) if self._busy else None

    def names(self) -> tuple[str, ...]:
        return self.resolution.names

    def _forget_design(self) -> None:
        self._design = None

    def _start(self) -> None:
        if self._busy or self._next is None:
            return
        work, self._next, self._busy = self._next, None, True
        design = self._design = self._design or self._document.snapshot()
        run_in_background(self, lambda: work(design), self._finish, self._fail)

    def _finish(self, resolution: Resolution) -> None:
        self._busy = False
        if self._next is None:
            self.resolution = resolution
            self.resolved.emit()
        self._start()

    def _fail(self, error: Exception) -> None:
        """Check reports whatever can go wrong here, a fault in a user's own kind of setting included."""
        self._finish(Resolution())


def resolve(design: Design, task: str | None, params: tuple[Param, ...], settings: Names[Setting[Any]]) -> Resolution:
    if task is None:
        hierarchy = replace(design.hierarchy, params=params)
        scope = Scopes(hierarchy, design.graph, design.project, design.outputs).of_globals()
    else:
        scope = design.scopes.of(replace(design.hierarchy.task(task), params=params))
    scope.evaluate = Evaluator(design.project, Night(0, datetime.now(UTC), ""))  # as for a cycle that began now
    written = Names([*((key, "") for key in settings), *((param.key, param.value) for param in params)])
    values = []
    for key, text in written.items():
        try:
            values.append((key, _resolve(scope, design.project, key, text, settings.get(key))))
        except Deferred:
            values.append((key, _partly(scope, text)))
        except BatchloomError as error:
            left_to_tasks = task is None and error.problem.code == "unknown-parameter"
            if text.strip() and not left_to_tasks:
                values.append((key, Resolved(mask(error.problem.message), failed=True)))
    shown = Names((key, value) for key, value in values if value)
    typed = ((param.key, _with_type(param, shown.get(param.key))) for param in params if param.typing.type)
    shown = Names([*shown.items(), *typed])
    return Resolution(shown, tuple(sorted(scope.names(), key=str.casefold)))


def _with_type(param: Param, resolved: Resolved | None) -> Resolved:
    kind = param.typing.type.strip().lower()
    is_constant = kind in ("text", "database-text")
    resolved = resolved or Resolved(_shortened(param.value) if is_constant else "known only in a run")
    return resolved if resolved.failed else replace(resolved, type=kind)


def _resolve(scope: Scope, project: Project, key: str, written: str, setting: Setting[Any] | None) -> Resolved | None:
    scope.used.clear()
    own = scope.own_value(key)
    text = own.text if own else ""
    typed = setting.read(scope, project) if setting else None
    if isinstance(typed, Path):
        text = shown_path(project, typed)
    elif isinstance(typed, DatabaseConfig) and not text.strip():
        text = typed.name
    if text == written:
        return None
    used = {name: value.origin for name, value in scope.used.items() if name.casefold() != key.casefold()}
    return Resolved(_shortened(text), _grouped(used))


def _partly(scope: Scope, written: str) -> Resolved | None:
    """Leaves in braces what only a run can supply."""
    origins = {}

    def substitute(match: Match[str]) -> str:
        try:
            text = scope.expand(match[0])
        except BatchloomError as error:
            origins[match["name"]] = "known only in a run" if isinstance(error, Deferred) else error.problem.message
            return match[0]
        if match["name"]:
            origins[match["name"]] = scope.value(match["name"]).origin
        return text

    text = REFERENCE.sub(substitute, written)
    return Resolved(_shortened(text), _grouped(origins)) if origins else None


def _grouped(origins: dict[str, str]) -> tuple[str, ...]:
    names: dict[str, list[str]] = {}
    for name, origin in origins.items():
        names.setdefault(origin, []).append(name)
    return tuple(mask(f"{', '.join(group)}: {origin}") for origin, group in names.items())


def _shortened(text: str) -> str:
    text = mask(text) or "(empty)"
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"

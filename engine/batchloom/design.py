"""A hierarchy together with all that gives its tasks a meaning: project, types, scripts and parameters."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from batchloom.caching import cached_property
from batchloom.catalog import Catalog
from batchloom.hierarchy import Graph, Hierarchy, Task, load_hierarchy
from batchloom.parameters import Scope, Scopes
from batchloom.parameters.scopes import Passed, propagated_keys
from batchloom.problems import BatchloomError, Deferred, Problem
from batchloom.project import Project, load_project
from batchloom.scripts.load_parts import LoadMode, has_parts
from batchloom.scripts.locating import Script, ScriptFinder
from batchloom.task_touches import gather_touches
from batchloom.tasktype import Draft, Settings, TaskType
from batchloom.tasktype.touches import Touch, Unknown
from batchloom.typed_parameters import Evaluator


class Design:
    """Remembers what it has worked out, so make a new one after an edit. For `scripts`, see ScriptFinder.texts."""

    def __init__(
        self,
        file: Path,
        hierarchy: Hierarchy,
        project: Project,
        *,
        catalog: Catalog | None = None,
        scripts: Mapping[str, str] | None = None,
        overrides: Mapping[str, str] | None = None,
        passed_by: Callable[[str], Passed | None] = lambda _: None,
        evaluator: Evaluator | None = None,
    ) -> None:
        self.file = file
        self.hierarchy = hierarchy
        self.project = project
        self.catalog = catalog or Catalog(project)
        self.finder = ScriptFinder(project, file, scripts or {})
        self._overrides = overrides
        self._passed_by = passed_by
        self._evaluator = evaluator or Evaluator(project)
        self._outputs: dict[str, list[str]] = {}
        self._touches: dict[str, tuple[Touch | Unknown, ...]] = {}
        self._wording: dict[str, str | None] = {}

    @classmethod
    def load(cls, file: Path, environment: str | None = None, overrides: Mapping[str, str] | None = None) -> Self:
        return cls(file, load_hierarchy(file), load_project(file, environment), overrides=overrides)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.hierarchy)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(
            self.hierarchy, self.graph, self.project, self.outputs, self._overrides, self._passed_by, self._evaluator
        )

    def type_of(self, task: Task) -> TaskType[Any]:
        return self.catalog.find(task.type)

    def draft(self, task: Task, scope: Scope | None = None) -> Draft[Any]:
        scope = scope or self.scopes.of(task)
        draft = make_draft(task, self.type_of(task), scope, self.finder, lambda name: self._made_before(task, name))
        return draft if self.catalog.trusted else replace(draft, trusts_code=False)

    def summary(self, task: Task) -> str:
        """What the task does, in a line. Empty where that cannot be told."""
        scope = self.scopes.of(task)
        scope.is_sketch = True
        with suppress(Exception):  # Check reports what is wrong, in a user's own type too
            return str(self.type_of(task).summary(self.draft(task, scope)) or "")
        return ""

    def outputs(self, task: Task) -> list[str]:
        """The parameters that a task sets, as far as its script can be read."""
        if task.name not in self._outputs:
            self._outputs[task.name] = []
            with suppress(Exception):  # Check reports what is wrong, in a user's own type too
                draft = self.draft(task, self.scopes.of(task, inherit=False))
                self._outputs[task.name] = list(self.type_of(task).outputs(draft))
                if type(self.type_of(task)).outputs is not TaskType.outputs and has_parts(draft.whole_script.text):
                    full = self.draft(task, self.scopes.of(task, {"LoadMode": LoadMode.FULL}, inherit=False))
                    both = [*self._outputs[task.name], *self.type_of(task).outputs(full)]
                    self._outputs[task.name] = list(dict.fromkeys(both))
        return self._outputs[task.name]

    def touches(self, task: Task) -> tuple[Touch | Unknown, ...]:
        """In either kind of load."""
        if task.name not in self._touches:
            self._touches[task.name] = self._touches_of(task, self.scopes.of(task))
        return self._touches[task.name]

    def touches_in(self, task: Task, mode: LoadMode) -> tuple[Touch | Unknown, ...]:
        return tuple(dict.fromkeys(self._told(task, self.scopes.of(task, {"LoadMode": mode}), mode)))

    def differs_by_load(self, task: Task) -> bool:
        with suppress(BatchloomError):
            return differs_by_load(task, self.draft(task))
        return False

    def _touches_of(self, task: Task, scope: Scope) -> tuple[Touch | Unknown, ...]:
        found = list(self._told(task, scope, LoadMode.INCREMENTAL))
        if self.differs_by_load(task):
            found += self._told(task, full := self.scopes.of(task, {"LoadMode": LoadMode.FULL}), LoadMode.FULL)
            scope.used |= full.used
        return tuple(dict.fromkeys(found))

    def _told(self, task: Task, scope: Scope, mode: LoadMode) -> Iterator[Touch | Unknown]:
        def by_name() -> Draft[Any]:
            full = {"LoadMode": mode} if mode is LoadMode.FULL else {}
            return self.draft(task, self.scopes.of(task, {"BatchId": "{BatchId}", **full}))

        return gather_touches(lambda: self.type_of(task), lambda: self.draft(task, scope), by_name)

    def declares_outputs(self, task: Task) -> bool:
        """Otherwise it may set parameters that `outputs` does not list."""
        try:
            task_type = type(self.type_of(task))
        except BatchloomError as error:
            return not isinstance(error, Deferred)  # a type that cannot run sets nothing
        is_built_in = task_type.__module__.startswith(("batchloom.tasks.", "batchloom.packages."))
        return is_built_in or task_type.outputs is not TaskType.outputs

    def may_hand_on(self, task: Task) -> bool:
        return bool(propagated_keys(task, self.outputs(task))) or not self.declares_outputs(task)

    def general_problems(self) -> Iterable[Problem]:
        """Those of a kind of design that has more than tasks and parameters."""
        return ()

    def script_files(self) -> dict[str, Script]:
        """By task: every script that is in a file and can be found before a run."""
        scripts = {}
        for task in self.hierarchy.tasks.values():
            with suppress(BatchloomError):
                if self.type_of(task).script and (script := self.draft(task).whole_script).file:
                    scripts[task.name] = script
        return scripts

    def _made_before(self, task: Task, name: str) -> bool:
        own = (task.value_of(setting.key) or "" for setting in (Settings.image_table, Settings.preceding_action))
        if any(name.casefold() in text.casefold() for text in own):
            return True
        wordings = (self._wording_of(ancestor) for ancestor in self._all_before(task.name))
        return any(wording is None or name.casefold() in wording for wording in wordings)

    def _all_before(self, name: str) -> set[str]:
        """Where phases or groups may order it too, any task that does not follow it."""
        ancestors, tasks = self.graph.ancestors(name), self.hierarchy.tasks
        keys = (Settings.phase.key, Settings.wait_for_phase.key, Settings.task_group.key)
        if any(tasks[one].value_of(key) for one in (name, *ancestors) for key in keys):
            return tasks.keys() - self.graph.descendants(name) - {name}
        return ancestors

    def _wording_of(self, name: str) -> str | None:
        """A task's script and values; None when it may create things that they do not name."""
        if name not in self._wording:
            task = self.hierarchy.tasks[name]
            self._wording[name] = None
            with suppress(BatchloomError):
                task_type, draft = self.type_of(task), self.draft(task)
                script = draft.whole_script.text if task_type.script else ""
                if not task_type.opaque and "##" not in script:
                    values = [draft.parameters.value(param.key).text for param in task.params]
                    self._wording[name] = "\n".join([script, *values]).casefold()
        return self._wording[name]


def make_draft(
    task: Task,
    task_type: TaskType[Any],
    scope: Scope,
    finder: ScriptFinder,
    may_be_made_earlier: Callable[[str], bool] = lambda _: False,
) -> Draft[Any]:
    def load_script() -> Script:
        return finder.read(task, task_type.script, scope) if task_type.script else Script(task.script or "")

    return Draft(
        task.name, task_type.settings(scope, finder.project), task_type.script, load_script, may_be_made_earlier
    )


def differs_by_load(task: Task, draft: Draft[Any]) -> bool:
    """Whether a full load runs other lines or steps than an incremental one."""
    texts = [param.value for param in task.params]
    with suppress(BatchloomError):
        texts.append(draft.whole_script.text)
    keys = (Settings.truncate_for_full_load.key, Settings.image_table.key)
    return any((task.value_of(key) or "").strip() for key in keys) or any(map(has_parts, texts))

"""One open hierarchy."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from batchloom import files
from batchloom.catalog import Catalog
from batchloom.design import Design
from batchloom.hierarchy import ArrowKind, Hierarchy, Param, Position, Task, edits, save_hierarchy
from batchloom.hierarchy.edits import Edit
from batchloom.hierarchy.model import OF_BLOCKS
from batchloom.names import counted
from batchloom.problems import BatchloomError, Problem
from batchloom.project import Project, load_project
from batchloom.scripts.locating import ScriptFinder
from batchloom.tasks.run_hierarchy import ChildRunner
from batchloom_studio.document.clues import Clues
from batchloom_studio.document.history import Change, History
from batchloom_studio.document.memory import Memory, RememberingDesign
from batchloom_studio.document.placing import FILE_NAME
from batchloom_studio.document.script_changes import ScriptChanges
from batchloom_studio.document.script_files import ScriptFile
from batchloom_studio.document.stamps import Stamps
from batchloom_studio.document.storage import Storage, refuse_newer_format

if TYPE_CHECKING:
    from batchloom.operations import CycleView


class Document(QObject):
    """A change that is not allowed raises BatchloomError and leaves nothing behind; see `attempt`."""

    changed = Signal(Edit)
    """The Edit just made, on undo and redo too. Its keys are what to redraw."""
    reloaded = Signal()
    renamed = Signal(str, str)
    """Comes just before the `changed` of the same edit."""
    script_changed = Signal(str)
    project_changed = Signal()
    selection_changed = Signal()
    problems_changed = Signal()
    cycle_changed = Signal()
    editing_finished = Signal()
    """A panel that holds a half-typed value must commit it now."""
    saved = Signal()
    refused = Signal(str)
    told = Signal(str)
    """A passing word for the status bar."""
    reveal_requested: ClassVar[Signal[tuple[Any, Any, Any]]] = Signal(object, object, object)
    """Task, parameter key and script line, any of which may be None. A key without a task is a global parameter."""
    script_requested = Signal(str)

    def __init__(
        self, path: Path, environment: str | None = None, *, trusted: bool = False, parent: QObject | None = None
    ) -> None:
        storage = Storage(path.resolve(), Stamps())
        hierarchy, project = storage.load(), load_project(path, environment)
        super().__init__(parent)
        self._begin(storage, hierarchy, project, QUndoStack(self), trusted=trusted)

    def _begin(
        self, storage: Storage, hierarchy: Hierarchy, project: Project, steps: QUndoStack, *, trusted: bool
    ) -> None:
        self.storage = storage
        self.path = storage.path
        self.hierarchy = hierarchy
        self.project = project
        self.trusted = trusted
        self.catalog = Catalog(project, trusted=trusted)
        self.undo_stack = steps
        self.selection: tuple[str, ...] = ()
        self.problems: list[Problem] = []
        self.cycle: CycleView | None = None
        self._history = History(self.undo_stack, self._apply, self._announce)
        self._design: Design | None = None
        self._script_changes: ScriptChanges | None = None
        self._texts: dict[str, str] = {}
        self._memory = Memory(storage.stamps)
        self._clues = Clues(hierarchy)

    @property
    def modified(self) -> bool:
        return not self.undo_stack.isClean() or any(file.modified for file in self.storage.scripts.all())

    @property
    def title(self) -> str:
        return self.path.name

    @property
    def outermost(self) -> Document:
        """The hierarchy that it belongs to, or itself."""
        return self

    @property
    def noun(self) -> str:
        """What its cards are called."""
        return self.hierarchy.vocabulary.task

    @property
    def is_package(self) -> bool:
        return self.hierarchy.vocabulary is OF_BLOCKS

    @property
    def shown_hierarchy(self) -> Hierarchy:
        return self.cycle.hierarchy if self.cycle else self.hierarchy

    def design(self) -> Design:
        if self._design is None:
            self._design = self._design_of(self.hierarchy, self._texts)
        return self._design

    def snapshot(self) -> Design:
        return self._design_of(self.hierarchy.copy(), dict(self._texts))

    def gesture(self, label: str, subject: Hashable = None, *, merge: bool = False) -> AbstractContextManager[None]:
        """One undo step. An exception rolls it back and goes on. For `subject` and `merge`, see History."""
        return self._history.gesture(label, subject, merge=merge)

    @contextmanager
    def attempt(self, label: str) -> Iterator[None]:
        """A gesture whose refusal is shown to the user instead of raised."""
        with self.refusing(), self.gesture(label):
            yield

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Shows a BatchloomError to the user instead of raising it."""
        try:
            yield
        except BatchloomError as error:
            self.refused.emit(str(error))

    def apply(self, label: str, edit: Edit) -> None:
        self.make(label, Change(edit))

    def make(self, label: str, change: Change) -> None:
        with self.gesture(label):
            self._history.make(change)

    def add_task(
        self,
        type_name: str,
        position: Position | None,
        name: str | None = None,
        params: Iterable[Param] = (),
        script: str | None = None,
    ) -> str:
        """A name that is taken gets a number. With a FileName and no `script`, the task uses that file as it is."""
        task_type = self.catalog.find(type_name)
        task = Task(edits.free_name(self.hierarchy, name or type_name.rpartition(":")[2]), type_name, params=(*params,))
        if script is None and task_type.script and not task.value_of(FILE_NAME):
            script = task_type.starting_script()
        self.insert_task(task, position, script if task_type.script else None)
        return task.name

    def insert_task(self, task: Task, position: Position | None, script: str | None = None) -> None:
        """Adds the task as it is. With `script`, it gets a new file of its own with that text."""
        with self.gesture(f"Add {task.name}"):
            self._history.make(Change(edits.add_task(self.hierarchy, task, position)))
            if script is not None:
                self._history.make(self._scripts().give_file(self.hierarchy.task(task.name), script))

    def remove_tasks(self, names: Collection[str]) -> None:
        released = self._scripts().released([self.hierarchy.task(name) for name in names])
        label = f"Delete {next(iter(names)) if len(names) == 1 else counted(len(names), self.noun)}"
        self.make(label, Change(edits.remove_tasks(self.hierarchy, names), released))

    def rename_task(self, old: str, new: str) -> None:
        if new == old:
            return
        placing, task = self._scripts().placing, self.hierarchy.task(old)
        path, has_none = placing.existing(task) or placing.presumed(task), placing.runs_without_script(task)
        with self.gesture(f"Rename {old}"):
            self._history.make(Change(edits.rename_task(self.hierarchy, old, new), renamed=(old, new)))
            if path:
                self._history.make(self._scripts().follow(self.hierarchy.task(new), path))
            elif has_none and self._scripts().placing.existing(self.hierarchy.task(new)):
                self._history.make(self._scripts().give_file(self.hierarchy.task(new), ""))
            self._history.make(self._scripts().rewrite(old, self.hierarchy.task(new), self._memory))

    def embed_script(self, name: str) -> None:
        self.make(f"Embed the script of {name}", self._scripts().embed(self.hierarchy.task(name)))

    def extract_script(self, name: str, original: Path | None = None) -> None:
        """`original` is the script of the task in another hierarchy that this one is a copy of."""
        self.make(f"Extract the script of {name}", self._scripts().extract(self.hierarchy.task(name), original))

    def has_script(self, task: str) -> bool:
        """Whether there is one to edit, even if its file is still missing."""
        with suppress(BatchloomError):
            found = self.hierarchy.task(task)
            return found.script is not None or self.catalog.find(found.type).script is not None
        return False

    def has_child(self, task: str) -> bool:
        """Whether it runs another hierarchy."""
        with suppress(BatchloomError):
            return isinstance(self.catalog.find(self.shown_hierarchy.task(task).type), ChildRunner)
        return False

    def can_open(self, task: str) -> bool:
        return self.has_script(task) or self.has_child(task)

    def script_text(self, task: str) -> str:
        """Empty while the file is missing: writing makes it. Raises when the file cannot be read."""
        return self._scripts().text_of(self.hierarchy.task(task))

    def script_file(self, task: str) -> str | None:
        path = self._scripts().placing.path_of(self.hierarchy.task(task))
        return self.shown(path) if path else None

    def script_is_modified(self, task: str) -> bool:
        """Only of a script in a file: an embedded one is saved with the hierarchy."""
        file = self._scripts().file_of(self.hierarchy.task(task))
        return file is not None and file.modified

    def script_file_exists(self, task: str) -> bool:
        """Or will, after a save."""
        return self._scripts().placing.existing(self.hierarchy.task(task)) is not None

    def set_script_text(self, task: str, text: str, merge: bool = False) -> None:
        change = self._scripts().write(self.hierarchy.task(task), text)
        with self.gesture(f"Edit the script of {task}", (task, *change.edit.tasks, *change.scripts), merge=merge):
            self._history.make(change)

    def columns_into(self, name: str) -> Mapping[str, Mapping[str, str]]:
        """Of a block: by the block that they come from, the columns' names and types."""
        return {}

    def second_arrow(self, source: str) -> ArrowKind:
        """The kind that a drag with Shift draws."""
        return ArrowKind.ERROR

    def ask_databases_anew(self) -> None:
        """The user has asked for a connection, so what was learnt from earlier ones is forgotten."""

    def save_copy(self, path: Path) -> None:
        """One file with every script embedded, so it works in any folder and can overwrite no script."""
        self.finish_editing()
        if path.resolve() == self.path:
            raise BatchloomError("bad-name", "Choose another name for the copy.")
        refuse_newer_format(path, files.read_bytes(path) if path.exists() else None)
        tasks = {name: self._scripts().standing_alone(task) for name, task in self.hierarchy.tasks.items()}
        save_hierarchy(replace(self.hierarchy, tasks=tasks), path)

    def shown(self, path: Path) -> str:
        return ScriptFinder(self.project, self.path).shown(path)

    def select(self, names: Iterable[str]) -> None:
        selection = tuple(name for name in dict.fromkeys(names) if name in self.shown_hierarchy.tasks)
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def set_problems(self, problems: list[Problem]) -> None:
        if problems != self.problems:
            self.problems = problems
            self.problems_changed.emit()

    def show_cycle(self, view: CycleView | None) -> None:
        self.cycle = view
        with self._keeping_selection():
            self.cycle_changed.emit()

    def finish_editing(self) -> None:
        self.editing_finished.emit()

    def save(self) -> None:
        self.finish_editing()
        self.storage.save(self.hierarchy)
        self.undo_stack.setClean()
        self.saved.emit()

    def reload(self) -> None:
        """Starts again from the files on disk, and forgets the undo history."""
        storage = Storage(self.path, self.storage.stamps)
        self.start_over(storage.load(), storage)

    def start_over(self, hierarchy: Hierarchy, storage: Storage) -> None:
        self.hierarchy, self.storage, self._clues = hierarchy, storage, Clues(hierarchy)
        self._forget_all()
        self.undo_stack.clear()
        with self._keeping_selection():
            self.reloaded.emit()

    def reread_scripts(self, names: Collection[str]) -> None:
        """For script files that are not open here and changed on disk."""
        if names:
            self._forget(names)
        for name in filter(self.hierarchy.tasks.__contains__, names):
            self.script_changed.emit(name)

    def reload_project(self) -> None:
        self.set_environment(self.project.environment)

    def set_environment(self, name: str | None) -> None:
        project = load_project(self.path, name)
        self.trusted &= project.root == self.project.root
        self._take_project(project)

    def set_trusted(self, trusted: bool) -> None:
        self.trusted = trusted
        self._take_project(self.project)

    def _take_project(self, project: Project) -> None:
        self.project, self.catalog = project, Catalog(project, trusted=self.trusted)
        self._forget_all()
        self.project_changed.emit()

    def _scripts(self) -> ScriptChanges:
        if self._script_changes is None:
            self._script_changes = ScriptChanges(self.design(), self.storage.scripts, self._clues)
        return self._script_changes

    def _design_of(self, hierarchy: Hierarchy, texts: dict[str, str]) -> RememberingDesign:
        return RememberingDesign(self.path, hierarchy, self.project, self.catalog, texts, self._memory)

    def _forget(self, names: Collection[str], *, arrows: bool = False) -> None:
        self._memory = self._memory.without(names, arrows=arrows)
        self._design = self._script_changes = None

    def _forget_all(self) -> None:
        self._memory, self._texts = Memory(self.storage.stamps), {}
        self._note_texts(set(self.storage.scripts.all()))
        self._forget(())

    def _note_texts(self, changed: Collection[ScriptFile]) -> None:
        for path, file in self.storage.scripts.by_path.items():
            if file in changed and file.wanted:
                self._texts[self.shown(path)] = file.wanted.text
            elif file in changed:
                self._texts.pop(self.shown(path), None)

    def _apply(self, change: Change) -> Change:
        inverse = change.apply(self.hierarchy)
        self._note_texts(change.scripts)
        edited, before = change.edit.tasks, inverse.edit.tasks
        self._clues.outdate(edited)
        if change.edit.params is not None:
            self._forget_all()
        elif edited or None in [*change.scripts.values(), *inverse.scripts.values()]:
            arrows = any(
                (task and task.arrows) != ((old := before[name]) and old.arrows) for name, task in edited.items()
            )
            self._forget(edited, arrows=arrows)
        return inverse

    def _announce(self, change: Change, inverse: Change) -> None:
        affected = self._scripts().affected(change, inverse)
        if change.scripts:  # who uses which file is still known, which keeps typing cheap
            self._memory, self._design = self._memory.without(affected, arrows=False), None
        with self._keeping_selection(change.renamed):
            if change.renamed:
                self.renamed.emit(*change.renamed)
            if change.edit != Edit():
                self.changed.emit(change.edit)
        for name in affected:
            self.script_changed.emit(name)

    @contextmanager
    def _keeping_selection(self, renamed: tuple[str, str] | None = None) -> Iterator[None]:
        """No listener ever sees a selected name that is not a task."""
        before, tasks = self.selection, self.shown_hierarchy.tasks
        followed = (renamed[1] if renamed and name == renamed[0] and name not in tasks else name for name in before)
        self.selection = tuple(name for name in followed if name in tasks)
        yield
        if self.selection != before:
            self.selection_changed.emit()

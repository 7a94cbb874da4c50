"""Notices what other programs do to a document's files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from batchloom import files
from batchloom.hierarchy import parse_hierarchy, serialize_hierarchy
from batchloom.names import listed
from batchloom.problems import BatchloomError
from batchloom.project import CONFIG_NAME
from batchloom_studio.document.document import Document
from batchloom_studio.document.history import Change
from batchloom_studio.document.script_files import ScriptFile, read_content
from batchloom_studio.widgets.background import run_in_background

POLL_MS = 1500


class OutsideChanges(QObject):
    """Takes a change in where that loses nothing. Otherwise it leaves both sides alone, and tells."""

    taken_in = Signal(str)
    conflict_changed = Signal(str)
    """What the user must decide; empty once nothing is left to decide."""
    project_error_changed = Signal(str)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._polling = False
        self._conflict = ""
        for folder in document.path.parents:
            document.storage.stamps.note(folder / CONFIG_NAME)
            if folder == document.project.root:
                break
        self._type_sources: list[Path] = []
        self._follow_project()
        document.project_changed.connect(self._follow_project)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self.poll)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def poll(self) -> None:
        if not self._polling:
            self._polling = True
            run_in_background(self, self._document.storage.stamps.take_changed, self._polled)

    def reconcile(self) -> None:
        """Compares the bytes, so the Studio's own saves pass unnoticed."""
        try:
            conflicts = [*self._reconcile_hierarchy(), *self._reconcile_scripts()]
            self._tell(self._question(conflicts) if conflicts else "")
        except BatchloomError as error:
            self._tell(f"A file changed outside the Studio, and is shown as it was before. {_briefly(error)}")

    def take_theirs(self) -> None:
        try:
            if self._must_start_over():
                self._document.reload()
            else:
                self._take_in(self._document.storage.scripts_changed_outside())
        except BatchloomError as error:
            self._document.refused.emit(str(error))
        self.reconcile()

    def keep_mine(self) -> None:
        try:
            self._document.storage.overrule_outside()
            self._document.undo_stack.resetClean()
        except BatchloomError as error:
            self._document.refused.emit(f"{error} It is never overwritten; use Save a copy to keep your work.")
        self.reconcile()

    def _polled(self, changed: list[Path]) -> None:
        self._polling = False
        if not self._timer.isActive():
            return
        storage = self._document.storage
        if any(path.name == CONFIG_NAME or path in self._type_sources for path in changed):
            try:
                self._document.reload_project()
            except BatchloomError as error:
                self.project_error_changed.emit(f"{_briefly(error)} The Studio goes on with the earlier configuration.")
        if changed:
            self.reconcile()
        unopened = (path for path in changed if path not in storage.scripts.by_path)
        self._document.reread_scripts({name for path in unopened for name in storage.stamps.readers(path)})

    def _must_start_over(self) -> bool:
        """A file that a save would remove was renamed with its task, and alone its new text would reach no task."""
        storage = self._document.storage
        return storage.hierarchy_changed_outside() or any(
            file.modified and file.wanted is None for file in storage.scripts_changed_outside()
        )

    def _question(self, conflicts: list[Path]) -> str:
        warning = " Reloading discards all of them." if self._must_start_over() else ""
        return f"{_names(conflicts)} changed outside the Studio, and you have unsaved changes too.{warning}"

    def _reconcile_hierarchy(self) -> list[Path]:
        document, storage = self._document, self._document.storage
        if not storage.hierarchy_changed_outside():
            return []
        try:
            parse_hierarchy(files.read_bytes(document.path))
        except BatchloomError as error:
            raise error.located(file=str(document.path)) from None
        document.finish_editing()
        if not document.modified:
            document.reload()
        elif serialize_hierarchy(document.hierarchy) == storage.saved:
            document.start_over(storage.load(), storage)  # only scripts are unsaved, and they stay so
        else:
            return [document.path]
        self.taken_in.emit(f"{document.path.name} changed outside the Studio and was reloaded.")
        return []

    def _reconcile_scripts(self) -> list[Path]:
        changed = self._document.storage.scripts_changed_outside()
        if untouched := [file for file in changed if not file.modified]:
            self._take_in(untouched)
            self.taken_in.emit(f"Reloaded {_names(file.path for file in untouched)}, changed outside the Studio.")
        return [file.path for file in changed if file not in untouched]

    def _take_in(self, changed: list[ScriptFile]) -> None:
        """As an undo step, so that undoing older typing cannot quietly throw the new text away."""
        contents = {file: read_content(file.path) for file in changed}
        was_clean = self._document.undo_stack.isClean()
        for file, content in contents.items():
            file.saved = content
        self._document.make(f"Reload {_names(file.path for file in changed)}", Change(scripts=contents))
        if was_clean:
            self._document.undo_stack.setClean()

    def _tell(self, conflict: str) -> None:
        if conflict or self._conflict:
            self._conflict = conflict
            self.conflict_changed.emit(conflict)

    def _follow_project(self) -> None:
        self._type_sources = self._document.catalog.sources()
        for path in self._type_sources:
            self._document.storage.stamps.note(path)
        self.project_error_changed.emit("")


def _briefly(error: BatchloomError) -> str:
    return str(replace(error.problem, file=error.problem.file and Path(error.problem.file).name))


def _names(paths: Iterable[Path]) -> str:
    return listed((path.name for path in paths), most=4)

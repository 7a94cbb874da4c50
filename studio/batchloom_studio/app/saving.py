"""Saving a document, and going back to what was saved."""

from functools import partial

from PySide6.QtWidgets import QWidget

from batchloom.problems import BatchloomError
from batchloom_studio.app.questions import Answer, ask_for_file, ask_to_save, confirm_discarding
from batchloom_studio.document import Document
from batchloom_studio.document.outside import OutsideChanges
from batchloom_studio.widgets.commands import Command


class Saving:
    def __init__(self, document: Document, outside: OutsideChanges, parent: QWidget) -> None:
        self._document = document
        self._outside = outside
        self._parent = parent

    def commands(self) -> list[Command]:
        saving = partial(Command, menu="File", group="save")
        return [
            saving("file.save", "Save", self.save, shortcut="Ctrl+S", icon="mdi6.content-save-outline"),
            saving("file.save_copy", "Save a copy…", self._save_copy, shortcut="Ctrl+Shift+S"),
            saving("file.revert", "Revert to the saved files", self._revert, enabled=lambda: self._document.modified),
        ]

    def save(self) -> bool:
        try:
            self._document.save()
        except BatchloomError as error:
            self._outside.reconcile()
            self._document.refused.emit(str(error))
            return False
        name, is_theirs = self._document.path.name, self._document.storage.hierarchy_changed_outside()
        self._document.told.emit(
            f"{name} has changed outside the Studio, and was not written." if is_theirs else f"Saved {name}."
        )
        return True

    def may_close(self) -> bool:
        self._document.finish_editing()
        if not self._document.modified:
            return True
        answer = ask_to_save(self._parent, self._document)
        return self.save() if answer == Answer.Save else answer == Answer.Discard

    def _save_copy(self) -> None:
        document = self._document
        proposed = document.path.with_stem(f"{document.path.stem} copy")
        if file := ask_for_file(self._parent, "Save a copy", proposed, new=True, replacing=True):
            with document.refusing():
                document.save_copy(file)
                document.told.emit(f"Saved {file.name}, with every script embedded in it.")

    def _revert(self) -> None:
        if confirm_discarding(self._parent, self._document, "Read the saved files again"):
            with self._document.refusing():
                self._document.reload()
            self._outside.reconcile()

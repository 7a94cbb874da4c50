"""The ways to come by a hierarchy: an old one, a new one, or the sample."""

import os
from collections.abc import Callable
from functools import partial
from itertools import chain, count
from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from batchloom.hierarchy import Hierarchy, save_hierarchy
from batchloom.operations.projects import create_project
from batchloom.problems import BatchloomError
from batchloom_studio.app.new_project import NewProjectDialog
from batchloom_studio.app.questions import ask_for_file
from batchloom_studio.app.remembered import projects_folder, recent_files, set_trusted
from batchloom_studio.document import Document
from batchloom_studio.widgets.commands import Command

_SAMPLE_FILE = "Main.batch"


class Opening:
    def __init__(self, window: QWidget, open_file: Callable[[Path], None], refuse: Callable[[str], None]) -> None:
        self._window = window
        self._open = open_file
        self._refuse = refuse

    def commands(self, current: Document | None) -> list[Command]:
        others = [file for file in recent_files() if not current or file != current.path]
        folder = current.path.parent if current else others[0].parent if others else projects_folder()
        folder = next(filter(os.path.isdir, [folder, *folder.parents]), folder)  # or its name is offered as a file's
        command = partial(Command, menu="File", group="open")
        return [
            command(
                "file.new_project",
                "New project…",
                self._new_project,
                shortcut="Ctrl+Shift+N",
                icon="mdi6.folder-plus-outline",
            ),
            command("file.new", "New hierarchy…", partial(self._new_hierarchy, folder), shortcut="Ctrl+N"),
            command(
                "file.open", "Open…", partial(self._choose, folder), shortcut="Ctrl+O", icon="mdi6.folder-open-outline"
            ),
            *(
                command(
                    f"file.recent.{number}",
                    f"{file.parent.name} / {file.name}",
                    partial(self._open, file),
                    menu="File/Open recent",
                )
                for number, file in enumerate(others)
            ),
            command("file.sample", "Open the sample", self._open_sample, icon="mdi6.flask-outline"),
        ]

    def _choose(self, folder: Path) -> None:
        if file := ask_for_file(self._window, "Open a hierarchy", folder):
            self._open(file)

    def _new_project(self) -> None:
        dialog = NewProjectDialog(self._window)
        accepted = dialog.exec() == QDialog.DialogCode.Accepted
        dialog.deleteLater()
        if accepted and dialog.created:
            self._open(_trusted(dialog.created))

    def _new_hierarchy(self, folder: Path) -> None:
        if file := ask_for_file(self._window, "New hierarchy", folder, new=True):
            self._open_made(partial(_make_hierarchy, file))

    def _open_sample(self) -> None:
        self._open_made(_find_or_make_sample)

    def _open_made(self, make: Callable[[], Path]) -> None:
        try:
            file = make()
        except BatchloomError as error:
            self._refuse(str(error))
        else:
            self._open(file)


def _trusted(file: Path) -> Path:
    """A project that was made here, from an empty folder, holds nothing of a stranger's."""
    set_trusted(file.resolve().parent, True)
    return file


def _make_hierarchy(file: Path) -> Path:
    if file.exists():
        raise BatchloomError("bad-name", f"{file.name} is there already, and was left alone. Choose another name.")
    save_hierarchy(Hierarchy(), file)
    return file


def _find_or_make_sample() -> Path:
    """The user's copy, with its edits and cycles, if there is one."""
    names = chain(["Sample"], (f"Sample {number}" for number in count(2)))
    folders = (projects_folder() / name for name in names)
    folder = next(folder for folder in folders if not folder.exists() or (folder / _SAMPLE_FILE).is_file())
    return folder / _SAMPLE_FILE if folder.exists() else _trusted(create_project(folder, "sample"))

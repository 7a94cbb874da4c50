"""Copy and paste. The text on the clipboard is a hierarchy file; the scripts in files travel beside it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QMimeData, QPointF
from PySide6.QtWidgets import QApplication

from batchloom import files
from batchloom.hierarchy import Hierarchy, Position, Task, parse_hierarchy
from batchloom.hierarchy.fragments import copy_fragment, paste_fragment
from batchloom.hierarchy.layout import CARD_HEIGHT, CARD_WIDTH, GRID, places_for_the_rest
from batchloom.hierarchy.markup import check_storable
from batchloom.hierarchy.model import Vocabulary
from batchloom.problems import BatchloomError
from batchloom.tasktype import Settings
from batchloom_studio.canvas.drawing.annotations import NoteItem
from batchloom_studio.canvas.drawing.geometry import snapped
from batchloom_studio.canvas.editing import Editing
from batchloom_studio.document import Document
from batchloom_studio.document.placing import FILE_NAME, Placing
from batchloom_studio.document.references import References

_SCRIPTS = "application/x-batchloom-scripts"


class CopiedScript(NamedTuple):
    hierarchy: str
    path: str
    text: str


def placing_in(document: Document) -> Placing:
    return Placing(document.design(), document.storage.scripts)


class Clipboard:
    def __init__(self, editing: Editing) -> None:
        self._editing = editing
        self._document = editing.document
        self._view = editing.view

    def holds_tasks(self) -> bool:
        data = QApplication.clipboard().mimeData()
        words = self._document.hierarchy.vocabulary
        return data is not None and (f"<{words.root} " in data.text() or f"<{words.task}>" in data.text())

    def copy(self) -> bool:
        try:
            text, scripts = self._selection()
        except BatchloomError as error:
            self._document.refused.emit(str(error))
            return False
        data = QMimeData()
        data.setText(text)
        data.setData(_SCRIPTS, json.dumps(scripts).encode())
        QApplication.clipboard().setMimeData(data)
        return True

    def cut(self) -> None:
        if self.copy():
            self._editing.delete("Cut")

    def paste(self, *, sharing: bool = False) -> None:
        data = QApplication.clipboard().mimeData()
        copied = json.loads(bytes(data.data(_SCRIPTS).data()) or b"{}")
        with self._editing.step("Paste"):
            scripts = {name: CopiedScript(*script) for name, script in copied.items()}
            self._insert(data.text(), scripts, self._view.pointer, sharing)

    def duplicate(self) -> None:
        with self._editing.step("Duplicate"):
            self._insert(*self._selection(), None, False)

    def _selection(self) -> tuple[str, dict[str, CopiedScript]]:
        document, placing, scripts = self._document, placing_in(self._document), {}
        hierarchy = document.hierarchy
        for name in document.selection:
            task = hierarchy.tasks[name]
            if path := placing.path_of(task) if placing.runs_without_script(task) else placing.existing(task):
                scripts[name] = CopiedScript(str(document.path), str(path), document.script_text(name))
            elif path := placing.presumed(task):
                with suppress(BatchloomError):  # no text, and so no script
                    scripts[name] = CopiedScript(str(document.path), str(path), files.read_text(path))
        places = {name: self._view.diagram.place(name) for name in document.selection}
        notes = [hierarchy.notes[item.index] for item in self._view.picked if isinstance(item, NoteItem)]
        return copy_fragment(hierarchy, places, notes), scripts

    def _insert(self, text: str, scripts: Mapping[str, CopiedScript], pointer: QPointF | None, sharing: bool) -> None:
        document, diagram = self._document, self._view.diagram
        fragment = _read(text, document.hierarchy.vocabulary)
        fragment.positions |= places_for_the_rest(fragment, fragment.positions)
        edit, names = paste_fragment(document.hierarchy, fragment, self._offset(fragment, pointer))
        tasks = dict(edit.tasks)
        in_files: dict[str, CopiedScript] = {}
        for old, new in names.items():
            task = tasks[new]
            assert task
            if script := scripts.get(old):
                shared = self._sharing(task, script) if sharing else None
                task = shared or replace(task.with_param(FILE_NAME, None), script=script.text)
                in_files |= {} if shared else {new: script}
            tasks[new] = task
        self._follow_names(tasks, fragment, names)
        notes = len(diagram.notes)
        document.apply("Paste", self._editing.pinned())
        document.apply("Paste", replace(edit, tasks=tasks))
        for name, script in in_files.items():
            try:
                document.extract_script(name, None if script.hierarchy == str(document.path) else Path(script.path))
            except BatchloomError:  # this project does not know the type, so the script stays embedded
                check_storable(script.text)
        self._view.choose(names.values(), diagram.notes[notes:])
        pasted, seen = self._view.selection_box(), self._view.in_view()
        if pasted.width() > seen.width() or pasted.height() > seen.height():
            self._view.fit()
        else:
            self._view.bring_into_view(pasted)

    def _sharing(self, task: Task, script: CopiedScript) -> Task | None:
        placing, path = placing_in(self._document), Path(script.path)
        content = self._document.storage.scripts.open(path).wanted
        if content is None and not script.text:
            return None
        if content is None or (content.text != script.text and not placing.users(path)):
            advice = "Save the hierarchy that it belongs to and copy it again, or paste a copy."
            raise BatchloomError("missing-script", f"The script {path.name} is not on disk as it was copied. {advice}")
        return task.with_param(FILE_NAME, placing.reference(task, path))

    def _follow_names(self, tasks: dict[str, Task | None], fragment: Hierarchy, names: Mapping[str, str]) -> None:
        """`{Task.Param}` and UnorderedWith among the pasted tasks go on meaning the pasted task."""
        wording = "".join(
            (task.script or "") + "".join(param.value for param in task.params) for task in tasks.values() if task
        ).casefold()
        lists = (task.value_of(Settings.unordered_with.key) or "" for task in fragment.tasks.values())
        unordered = {name.strip().casefold() for written in lists for name in written.split(",")}
        for old, new in names.items():
            if old != new and (f"{old.casefold()}." in wording or old.casefold() in unordered):
                references = References(fragment, list(self._document.project.settings), old, new)
                tasks.update({name: references.in_task(task) for name, task in tasks.items() if task})

    def _offset(self, fragment: Hierarchy, pointer: QPointF | None) -> Position:
        """To the pointer; without one, to just below the originals if those are in view, else to the middle."""
        places = [*fragment.positions.values(), *(note.position for note in fragment.notes)]
        left, top = min(place.x for place in places), min(place.y for place in places)
        if pointer is None and self._view.in_view().contains(left, top):
            offset = Position(0, 0)
        else:
            spot = self._view.spot()
            offset = snapped(spot.x() - CARD_WIDTH / 2 - left, spot.y() - CARD_HEIGHT / 2 - top)
        while True:
            moved = (Position(x + offset.x, y + offset.y) for x, y in places)
            needed = next(filter(None, (self._view.diagram.free_place(place).y - place.y for place in moved)), 0)
            if not needed:
                return offset
            offset = Position(offset.x, offset.y + max(needed, GRID))


def _read(text: str, words: Vocabulary) -> Hierarchy:
    """Also takes bare <task> elements, as copied from a file in a text editor."""
    body = text.strip()
    if body.startswith("<?xml"):
        body = body.partition("?>")[2]  # the clipboard holds characters, whatever encoding they declare
    bare = body.startswith((f"<{words.task}>", f"<{words.task} "))
    body = f"<{words.root}>\n  {body}\n</{words.root}>" if bare else body
    try:
        fragment = parse_hierarchy(body.encode(errors="replace"), words)
    except BatchloomError as error:
        raise BatchloomError("bad-paste", f"The clipboard cannot be pasted. {error.problem.message}") from None
    if not fragment.tasks and not fragment.notes:
        raise BatchloomError("bad-paste", f"The clipboard holds no {words.tasks}.")
    return fragment

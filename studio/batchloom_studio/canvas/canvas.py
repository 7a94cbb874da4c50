"""The panel: joins the view, the mirror that draws the document into it, and the edits that gestures ask for."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from batchloom.hierarchy import ArrowKind, Position
from batchloom.hierarchy.layout import CARD_HEIGHT, CARD_WIDTH, COLUMN, GRID, ROW
from batchloom.hierarchy.model import NOTE_WIDTH
from batchloom.problems import BatchloomError
from batchloom_studio.canvas import drops, looks, picker
from batchloom_studio.canvas.annotating import Annotating
from batchloom_studio.canvas.chrome import lay_over
from batchloom_studio.canvas.clipboard import Clipboard
from batchloom_studio.canvas.commands import canvas_commands
from batchloom_studio.canvas.drawing.annotations import GroupItem, NoteItem
from batchloom_studio.canvas.drawing.arrow import ArrowItem
from batchloom_studio.canvas.drawing.card import Card
from batchloom_studio.canvas.drawing.diagram import Item
from batchloom_studio.canvas.drawing.geometry import snapped
from batchloom_studio.canvas.drawing.gestures import Wired
from batchloom_studio.canvas.drawing.view import DiagramView
from batchloom_studio.canvas.editing import IN_CYCLE, Editing
from batchloom_studio.canvas.export import FORMATS, export
from batchloom_studio.canvas.finding import neighbour, tasks_matching
from batchloom_studio.canvas.inline import InlineEditor
from batchloom_studio.canvas.mirror import Mirror
from batchloom_studio.canvas.picker import Choice, Picker
from batchloom_studio.canvas.summaries import Summaries
from batchloom_studio.canvas.tooltips import explain
from batchloom_studio.document import Document
from batchloom_studio.widgets import task_types
from batchloom_studio.widgets.commands import Command
from batchloom_studio.widgets.plain import named
from batchloom_studio.widgets.theme import theme

_MOST_FOUND = 100
_FOR_EMPTY_SPACE = ("task.add", "task.add_note")


class Canvas(QWidget):
    menu_opening = Signal(QMenu)
    """The window fills the menu with what can be done with the selection."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        named(self, "canvas", "Canvas")
        self.document = document
        self.view = view = named(DiagramView(), "diagram", "Diagram of the tasks")
        self.minimap = lay_over(view, self, document.noun)
        self._inline = InlineEditor(view, self)
        # An undo may come in the middle of a gesture and take away what that holds, so this comes before the mirror.
        for signal in (document.changed, document.reloaded):
            signal.connect(self._interrupt)
        document.cycle_changed.connect(self._follow_mode)
        self.mirror = Mirror(document, view.diagram)
        self.summaries = Summaries(document, self)
        self.editing = Editing(document, view, self.mirror)
        self.annotating = Annotating(self.editing)
        self.clipboard = Clipboard(self.editing)
        self.picker = Picker(self)
        self.lighting_lineage = False
        self._choosing = False
        self.setFocusProxy(view)
        self._listen_to_the_view()
        document.selection_changed.connect(self._follow_selection)
        for signal in (document.changed, document.reloaded, document.cycle_changed):
            signal.connect(self._keep_selection)
        document.reveal_requested.connect(self._reveal)
        document.editing_finished.connect(self._inline.finish)
        self._follow_mode()
        self._follow_selection()

    def commands(self) -> list[Command]:
        """A menu or a key leaves the focus in a half-typed note or name, so each command keeps that first."""

        def run(command: Command) -> None:
            self._inline.finish()
            command.run()

        return [replace(command, run=partial(run, command)) for command in canvas_commands(self)]

    def add_task(self, type_name: str) -> None:
        """Beside the selected task, or else in the middle of the view."""
        self.editing.add_task(type_name, self.view.diagram.free_place(self._next_place()))
        self.setFocus()

    def offer_types(self, text: str = "", after: Wired | None = None) -> None:
        if after:
            place = snapped(after.point.x(), after.point.y() - CARD_HEIGHT / 2)
        else:
            place = self._next_place() if self.view.pointer is None else _centred(self.view.spot())
        self.view.hold_still()
        place, offered = self.view.diagram.free_place(place), task_types.offers(self.document.catalog)
        offered = [offer for offer in offered if offer.can_follow or not after]

        def search(query: str) -> list[Choice]:
            return [
                Choice(
                    offer.label,
                    offer.category,
                    theme().icon(offer.icon, task_types.tint_of(offer.category)),
                    partial(self.editing.add_task, offer.type_name, place, after=after),
                )
                for offer in task_types.matching(offered, query)
            ]

        corner = self.view.mapToGlobal(self.view.mapFromScene(QPointF(*place)))
        self.picker.open(
            corner, f"Add a {self.document.noun}" + (f" after {after.source}" if after else ""), search, text
        )

    def offer_successors(self) -> None:
        [name], place = self.document.selection, self._next_place()
        self.offer_types(after=Wired(name, None, QPointF(place.x, place.y + CARD_HEIGHT / 2), False, None))

    def find_task(self) -> None:
        def take(name: str) -> None:
            self.document.select([name])
            self.document.reveal_requested.emit(name, None, None)
            self.setFocus()

        def search(query: str) -> list[Choice]:
            catalog, choices = self.document.catalog, []
            for task in tasks_matching(self.document.shown_hierarchy, query)[:_MOST_FOUND]:
                face = looks.face_of(task, catalog)
                icon = theme().icon(face.icon, face.tint)
                choices.append(Choice(task.name, looks.type_label(task, catalog), icon, partial(take, task.name)))
            return choices

        over = self if self.isVisible() else self.window()
        self.picker.open(
            over.mapToGlobal(QPoint((over.width() - picker.WIDTH) // 2, 10)), f"Find a {self.document.noun}", search
        )

    def renamable(self) -> Item | None:
        picked, names = self.view.picked, self.document.selection
        if len(picked) == 1 and isinstance(picked[0], GroupItem | NoteItem):
            return picked[0]
        return self.view.diagram.cards[names[0]] if len(names) == 1 else None

    def rename(self, item: object, *, is_new: bool = False) -> None:
        if isinstance(item, Card):
            box = self.view.diagram.shown_as(item.key).box.adjusted(44, 0, -6, 0)
            self._inline.edit_line(box, item.key, partial(self.editing.rename, item.key))
        elif isinstance(item, GroupItem):
            box = QRectF(item.toggle.topRight(), item.handle.size()).adjusted(0, 2, 0, 0)
            box.setWidth(CARD_WIDTH - 50)
            self._inline.edit_line(box, item.title, partial(self.annotating.rename_group, item.index, is_new=is_new))
        elif isinstance(item, NoteItem):
            self._inline.edit_lines(item.box, item.text, partial(self.annotating.write_note, item.index))

    def add_note(self) -> None:
        place = snapped(self.view.spot().x(), self.view.spot().y())
        if self.view.pointer is None:
            place = self.view.diagram.free_place(place)
        self._inline.edit_lines(QRectF(*place, NOTE_WIDTH, 2 * GRID), "", partial(self.annotating.add_note, place))

    def scripted(self) -> list[str]:
        return [name for name in self.document.selection[:10] if self.document.can_open(name)]

    def open_scripts(self) -> None:
        for name in self.scripted():
            self.document.script_requested.emit(name)

    def select_lineage(self, *, ancestors: bool) -> None:
        names = self.document.selection
        self.view.choose([*names, *self.view.diagram.reached(names, backwards=ancestors)])

    def toggle_lineage(self) -> None:
        self.lighting_lineage = not self.lighting_lineage
        self._light()

    def export_picture(self) -> None:
        filters = [f"{title} (*{suffix})" for suffix, title in FORMATS.items()]
        dialog = named(QFileDialog(self, "Export the diagram"), "exportPicture", "Export the diagram")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(filters)
        dialog.setDefaultSuffix("png")
        dialog.selectFile(str(self.document.path.with_suffix("")))
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix([*FORMATS][filters.index(chosen)]))
        dialog.fileSelected.connect(self._export)
        dialog.open()

    def _export(self, name: str) -> None:
        try:
            export(self.view.diagram, self.summaries.now, Path(name), self.document.title)
        except BatchloomError as error:
            self.document.refused.emit(str(error))

    def _listen_to_the_view(self) -> None:
        view = self.view
        view.alternative_stroke = looks.STROKES[ArrowKind.ERROR]
        view.accepts = lambda data: bool(task_types.type_in(data) or drops.files_in(self.document, data))
        view.detail_of = self.summaries.shown
        self.summaries.changed.connect(view.redraw)
        view.explain = partial(explain, self.document, self.mirror)
        view.chosen.connect(self._choose)
        view.items_moved.connect(self.editing.move)
        view.wired.connect(self._wire)
        view.note_widened.connect(self.annotating.widen_note)
        view.group_toggled.connect(self.annotating.toggle)
        view.activated.connect(self._activate)
        view.typed.connect(self._type)
        view.stepped.connect(self._step)
        view.dropped.connect(self._drop)
        view.menu_requested.connect(self._open_menu)

    def _next_place(self) -> Position:
        if len(self.document.selection) != 1:
            return _centred(self.view.centre)
        box = self.view.diagram.shown_as(self.document.selection[0]).box
        return Position(box.x() + COLUMN, box.y())

    def _choose(self, names: list[str]) -> None:
        self._choosing = True
        try:
            self.document.select(names)
        finally:
            self._choosing = False

    def _follow_selection(self) -> None:
        names = self.document.selection
        if not self._choosing:
            self.view.show_selection(names)
            if len(names) == 1:
                self.view.bring_into_view(self.view.diagram.shown_as(names[0]).box)
        self._light()

    def _keep_selection(self) -> None:
        self.view.show_selection(self.document.selection, self.view.picked)
        self._light()

    def _interrupt(self) -> None:
        self.view.cancel_gesture()
        self._inline.cancel()

    def _follow_mode(self) -> None:
        if self.view.editable != (self.document.cycle is None):
            self._interrupt()
            self.picker.hide()
            self.view.editable = self.document.cycle is None
            self.view.show_selection(self.document.selection)

    def _light(self) -> None:
        diagram, names = self.view.diagram, self.document.selection
        if self.lighting_lineage and names:
            diagram.light({*names, *diagram.reached(names), *diagram.reached(names, backwards=True)})
        else:
            diagram.light(None)

    def _reveal(self, name: str | None, _key: object, _line: object) -> None:
        if name is not None and name in self.view.diagram.cards:
            self.view.reveal(name)

    def _wire(self, wired: Wired) -> None:
        if wired.target:
            self.editing.connect(wired)
        else:
            self.offer_types(after=wired)

    def _activate(self, item: object) -> None:
        if isinstance(item, Card) and self.document.can_open(item.key):
            self.document.script_requested.emit(item.key)
        elif not self.view.editable:
            return
        elif isinstance(item, GroupItem) and item.collapsed:
            self.annotating.toggle(item.index)
        elif item is None:
            self.offer_types()
        else:
            self.rename(item)

    def _type(self, text: str) -> None:
        if self.view.editable:
            self.offer_types(text)

    def _step(self, across: int, down: int, moving: bool) -> None:
        diagram, names = self.view.diagram, self.document.selection
        if moving and self.view.editable:
            self.editing.nudge(across, down)
        elif name := (neighbour(diagram, names[-1], across, down) if names else next(iter(diagram.cards), None)):
            self.document.select([name])

    def _drop(self, data: QMimeData, point: QPointF, landing: object) -> None:
        place, onto = _centred(point), landing if isinstance(landing, ArrowItem | GroupItem) else None
        if not self.view.editable:
            self.document.refused.emit(IN_CYCLE)
        elif type_name := task_types.type_in(data):
            self.editing.add_task(type_name, place, onto)
        elif paths := drops.files_in(self.document, data):
            with self.document.gesture(f"Add {paths[0].name}"):
                for row, path in enumerate(paths):
                    make = partial(drops.add_task_for, self.document, path, Position(place.x, place.y + row * ROW))
                    self.editing.add("Add", make, None if row and not isinstance(onto, GroupItem) else onto)

    def _open_menu(self, where: QPoint) -> None:
        menu = named(QMenu(self), "canvasMenu", "Commands")
        menu.aboutToHide.connect(menu.deleteLater)
        self.menu_opening.emit(menu)
        for action in menu.actions() if self.document.selection or self.view.picked else ():
            if action.objectName() in _FOR_EMPTY_SPACE:
                menu.removeAction(action)
        if menu.isEmpty():
            menu.deleteLater()
        else:
            menu.popup(where)


def _centred(point: QPointF) -> Position:
    return snapped(point.x() - CARD_WIDTH / 2, point.y() - CARD_HEIGHT / 2)

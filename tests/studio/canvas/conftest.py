from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QHBoxLayout, QWidget

from batchloom.hierarchy import Position, load_hierarchy, save_hierarchy
from batchloom_studio.actions.menus import fill_context_menu
from batchloom_studio.actions.registry import Registry
from batchloom_studio.canvas import Canvas, Outline
from batchloom_studio.document import Document
from batchloom_studio.toolbox import Toolbox
from batchloom_studio.widgets.commands import Command


@pytest.fixture
def desk_for(show):
    """The toolbox, canvas and outline of a document in one window, joined as the Studio joins them."""

    def desk_for(document):
        window = QWidget()
        document.setParent(window)
        desk = SimpleNamespace(window=window, document=document, refusals=[], opened=[], registry=Registry(window))
        desk.toolbox, desk.canvas, desk.outline = Toolbox(document), Canvas(document), Outline(document)
        layout = QHBoxLayout(window)
        for panel, stretch in ((desk.toolbox, 1), (desk.canvas, 8), (desk.outline, 1)):
            layout.addWidget(panel, stretch)
        undo = Command("edit.undo", "Undo", document.undo_stack.undo, "Edit", "Ctrl+Z")
        redo = Command("edit.redo", "Redo", document.undo_stack.redo, "Edit", "Ctrl+Shift+Z")
        desk.commands = [undo, redo, *desk.canvas.commands(), *desk.outline.commands()]
        desk.registry.set_commands(desk.commands)
        desk.canvas.menu_opening.connect(lambda menu: fill_context_menu(menu, desk.registry))
        desk.toolbox.chosen.connect(desk.canvas.add_task)
        document.refused.connect(desk.refusals.append)
        document.script_requested.connect(desk.opened.append)
        show(window, 1500, 700)
        desk.canvas.setFocus()
        return desk

    yield desk_for
    QApplication.clipboard().clear()


@pytest.fixture
def open_desk(folder, desk_for):
    """With `at`, the tasks stand there and the view shows -100 to 1000 across, at actual size."""

    def open_desk(*tasks, at=None):
        if tasks or not folder.file.exists():
            folder.draw(*tasks)
        if at:
            hierarchy = load_hierarchy(folder.file)
            hierarchy.positions = {name: Position(*place) for name, place in at.items()}
            save_hierarchy(hierarchy, folder.file)
        desk = desk_for(Document(folder.file, trusted=True))
        if at is not None:
            desk.canvas.view.look_at(QPointF(450, 200), 1.0)
        return desk

    return open_desk

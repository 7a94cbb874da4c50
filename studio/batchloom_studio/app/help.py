"""The Help menu."""

from functools import partial
from importlib.metadata import version

from PySide6.QtCore import QSize, Qt, qVersion
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from batchloom_studio.actions import Registry
from batchloom_studio.actions.palette import in_menu_order, title_of
from batchloom_studio.app.failures import log_file, open_log
from batchloom_studio.app.questions import answer_to, message_box
from batchloom_studio.widgets.commands import Command
from batchloom_studio.widgets.plain import named
from batchloom_studio.widgets.rows import DETAIL, DetailRows
from batchloom_studio.widgets.theme import IMAGES, theme


def help_commands(window: QWidget, registry: Registry) -> list[Command]:
    keys = partial(_show_keys, window, registry)
    return [
        Command("help.keys", "Keyboard shortcuts", keys, "Help", "F1", "mdi6.keyboard-outline"),
        Command("help.log", "Open the Studio's error log", open_log, "Help", enabled=lambda: log_file().exists()),
        Command("help.about", "About Batchloom", partial(_show_about, window), "Help", group="about"),
    ]


def _show_keys(window: QWidget, registry: Registry) -> None:
    dialog = named(QDialog(window), "keys", "Keyboard shortcuts")
    dialog.setWindowTitle("Keyboard shortcuts")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    rows = named(QListWidget(), "keyList", "Commands and their keys")
    rows.setItemDelegate(DetailRows(rows))
    for command in in_menu_order(registry.commands()):
        if command.shortcuts:
            item = QListWidgetItem(title_of(command), rows)
            item.setData(DETAIL, command.shown_key)
            if command.icon:
                item.setIcon(theme().icon(command.icon, "muted"))
    QVBoxLayout(dialog).addWidget(rows)
    dialog.resize(520, 560)
    dialog.open()


def _show_about(window: QWidget) -> None:
    text = (
        f"Batchloom {version('batchloom')}\n\nDesigns, checks, runs and repairs batch loads.\nBuilt on Qt {qVersion()}."
    )
    box = message_box(window, "about", "About Batchloom", text)
    box.setIconPixmap(QIcon(str(IMAGES / "batchloom.svg")).pixmap(QSize(48, 48)))
    answer_to(box)

"""Lets a list be steered from the field that narrows it."""

from collections.abc import Collection

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

_MOVING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class ListKeys(QObject):
    """Sends the list the keys that move in it, and any `others`."""

    def __init__(self, field: QWidget, rows: QWidget, others: Collection[Qt.Key] = ()) -> None:
        super().__init__(field)
        self._rows = rows
        self._keys = (*_MOVING, *others)
        field.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in self._keys:
            QApplication.sendEvent(self._rows, event)
            return True
        return False

"""Shows users' text as text, where Qt would read markup into it."""

from collections.abc import Callable
from html import escape
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget

W = TypeVar("W", bound=QWidget)

_LONGEST_UNWRAPPED = 100


def tooltip(text: str) -> str:
    """Qt wraps a short text into a narrow column, so only one with long lines may wrap."""
    style = "pre-wrap" if any(len(line) > _LONGEST_UNWRAPPED for line in text.splitlines()) else "pre"
    return f'<p style="white-space: {style}">{escape(text)}</p>' if text else ""


def caption(text: str) -> str:
    """For a menu, tab or button, where a single & marks a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """The style sheet knows the roles `muted`, `error` and `heading`."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    return widget


def stacked(*widgets: QWidget) -> QWidget:
    """One above the other. The last takes the spare room, and the focus."""
    holder = QWidget()
    column = QVBoxLayout(holder)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(0)
    for widget in widgets:
        column.addWidget(widget, int(widget is widgets[-1]))
    holder.setFocusProxy(widgets[-1])
    return holder


def named(widget: W, object_name: str, accessible_name: str) -> W:
    widget.setObjectName(object_name)
    widget.setAccessibleName(accessible_name)
    return widget


def push_button(name: str, text: str, run: Callable[[], object]) -> QPushButton:
    button = named(QPushButton(text, autoDefault=False), name, text.replace("&", ""))
    button.clicked.connect(lambda: run())
    return button

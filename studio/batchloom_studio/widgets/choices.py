"""The list that drops from a field while it is typed in."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QLineEdit, QStyledItemDelegate

from batchloom_studio.widgets.plain import named


def suggest(field: QLineEdit, texts: Iterable[str]) -> None:
    completer = styled(QCompleter(list(texts), field))
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    completer.setFilterMode(Qt.MatchFlag.MatchContains)
    field.setCompleter(completer)


def styled(completer: QCompleter) -> QCompleter:
    """Its own delegate ignores the style sheet."""
    popup = completer.popup()
    assert popup is not None
    named(popup, "choiceList", "Choices").setItemDelegate(QStyledItemDelegate(popup))
    popup.style().unpolish(popup)  # its rules were looked up before it had its name
    popup.style().polish(popup)
    return completer

"""The panel."""

from itertools import groupby

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from batchloom_studio.document import Document
from batchloom_studio.toolbox.type_list import TypeList
from batchloom_studio.widgets.empty import EmptyState
from batchloom_studio.widgets.list_keys import ListKeys
from batchloom_studio.widgets.plain import named
from batchloom_studio.widgets.task_types import matching, offers
from batchloom_studio.widgets.theme import theme


class Toolbox(QWidget):
    chosen = Signal(str)
    """The name of a type, on a double click or Enter."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        named(self, "toolbox", "Toolbox")
        self._document = document
        self.search = QLineEdit(placeholderText=f"Search {document.noun} types", clearButtonEnabled=True)
        named(self.search, "toolboxSearch", f"Search {document.noun} types")
        self.search.addAction(theme().icon("mdi6.magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.textChanged.connect(self._fill)
        self.types = TypeList()
        ListKeys(self.search, self.types, (Qt.Key.Key_Return, Qt.Key.Key_Enter))
        self.types.chosen.connect(self.chosen)
        self._nothing = EmptyState(f"No {document.noun} type matches. Try another word.", "mdi6.magnify")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 0)
        layout.setSpacing(4)
        for widget in (self.search, self.types, self._nothing):
            layout.addWidget(widget)
        self.setFocusProxy(self.search)
        document.project_changed.connect(self._load)
        self._load()

    def _load(self) -> None:
        self._offers = offers(self._document.catalog)
        self._fill()

    def _fill(self) -> None:
        self.types.clear()
        if query := self.search.text().strip():
            self.types.add_offers(matching(self._offers, query))
            self.types.setCurrentRow(0)
        else:
            for category, members in groupby(self._offers, key=lambda offer: offer.category):
                self.types.add_heading(category)
                self.types.add_offers(members)
        self.types.setVisible(self.types.count() > 0)
        self._nothing.setVisible(self.types.count() == 0)

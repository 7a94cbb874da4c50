"""A small pop-up that narrows a list as the user types."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from batchloom_studio.widgets.list_keys import ListKeys
from batchloom_studio.widgets.plain import label, named
from batchloom_studio.widgets.rows import DETAIL, DetailRows

WIDTH = 360
_MOST_ROWS = 10


class Choice(NamedTuple):
    text: str
    detail: str
    icon: QIcon
    take: Callable[[], object]


class Picker(QFrame):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        named(self, "picker", "Choose")
        self.setStyleSheet(
            "#picker { background: palette(base); border: 1px solid palette(dark); } QListView { border: none; }"
        )
        self.choices: Sequence[Choice] = ()
        self._search: Callable[[str], Sequence[Choice]] = lambda _: ()
        self._corner = QPoint()
        self._query = named(QLineEdit(), "pickerQuery", "Search")
        self._query.textChanged.connect(self._filter)
        self._query.returnPressed.connect(self._take)
        self._list = named(QListWidget(), "pickerList", "Matches")
        ListKeys(self._query, self._list)
        self._list.setItemDelegate(DetailRows(self._list))
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.itemClicked.connect(self._take)
        self._nothing = label("Nothing matches. Try another word.", "muted")
        self._nothing.setMargin(6)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        for widget in (self._query, self._list, self._nothing):
            layout.addWidget(widget)
        self.setFixedWidth(WIDTH)

    def open(self, corner: QPoint, prompt: str, search: Callable[[str], Sequence[Choice]], text: str = "") -> None:
        self._search, self._corner = search, corner
        self.setAccessibleName(prompt)
        self._query.setPlaceholderText(prompt)
        self._query.setText(text)
        self._filter()
        self.show()
        self._query.setFocus()
        self._query.deselect()

    def _filter(self) -> None:
        self.choices = self._search(self._query.text().strip())
        self._list.clear()
        for choice in self.choices:
            QListWidgetItem(choice.icon, choice.text, self._list).setData(DETAIL, choice.detail)
        self._list.setCurrentRow(0)
        self._list.setVisible(bool(self.choices))
        self._nothing.setVisible(not self.choices)
        self._list.setFixedHeight(max(self._list.sizeHintForRow(0), 0) * min(len(self.choices), _MOST_ROWS) + 2)
        self.setFixedHeight(self.sizeHint().height())
        screen = (QApplication.screenAt(self._corner) or self.screen()).availableGeometry()
        left = max(screen.left(), min(self._corner.x(), screen.right() - self.width()))
        self.move(left, max(screen.top(), min(self._corner.y(), screen.bottom() - self.height())))

    def _take(self) -> None:
        if self.choices:
            self.hide()
            self.choices[self._list.currentRow()].take()

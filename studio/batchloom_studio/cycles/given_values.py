"""Parameters that can be given other values for one run or repair."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit, QScrollArea, QSizePolicy, QWidget

from batchloom.names import Names
from batchloom.parameters import Value
from batchloom.problems import BatchloomError
from batchloom_studio.widgets.choices import suggest
from batchloom_studio.widgets.plain import label, named, tooltip

_LONGEST_VALUE = 2**20
_TALLEST, _WIDEST_ORIGIN = 300, 240


class GivenValues(QScrollArea):
    """A row for each known parameter, and always an empty one for another."""

    changed = Signal()

    def __init__(self, known: Mapping[str, Value], other_names: Iterable[str] = ()) -> None:
        super().__init__()
        named(self, "givenValues", "Parameters")
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(min(len(known) + 1, 4) * (self.fontMetrics().height() + 14))
        self.fields: dict[str, QLineEdit] = {}
        self.others: list[tuple[QLineEdit, QLineEdit]] = []
        self._other_names = sorted(other_names, key=str.casefold)
        sheet = QWidget()
        self._grid = QGridLayout(sheet)
        self._grid.setContentsMargins(0, 0, 4, 0)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setWidget(sheet)
        for row, (key, value) in enumerate(known.items()):
            field = self.fields[key] = self._field(f"value.{key}", key, value.text)
            origin = label(
                self.fontMetrics().elidedText(value.origin, Qt.TextElideMode.ElideRight, _WIDEST_ORIGIN), "muted"
            )
            origin.setToolTip(tooltip(value.origin))
            for column, widget in enumerate([label(key), field, origin]):
                self._grid.addWidget(widget, row, column)
        self.before = {key: field.text() for key, field in self.fields.items()}
        self._add_other()
        self.setFocusProxy(next(iter(self.fields.values()), self.others[0][0]))

    def sizeHint(self) -> QSize:
        return self._grid.sizeHint().boundedTo(QSize(super().sizeHint().width(), _TALLEST))

    def values(self) -> dict[str, str]:
        """Those that were changed or added."""
        given = {key: field.text() for key, field in self.fields.items() if field.text() != self.before[key]}
        for key, text in ((name.text().strip(), value.text()) for name, value in self.others):
            if text and not key:
                raise BatchloomError("bad-parameter", f"The value '{text}' needs a name.")
            if key in Names(given.items()):
                raise BatchloomError("bad-parameter", f"'{key}' is given twice.")
            given |= {key: text} if key else {}
        return given

    def _field(self, name: str, description: str, text: str = "") -> QLineEdit:
        field = named(QLineEdit(maxLength=_LONGEST_VALUE), name, description)
        field.setText(text)
        field.setCursorPosition(0)
        field.textChanged.connect(self._note_change)
        return field

    def _add_other(self) -> None:
        name, value = self._field("otherName", "Another parameter"), self._field("otherValue", "Its value")
        name.setPlaceholderText("Another parameter")
        name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # as wide as the names above
        self._grid.setColumnMinimumWidth(0, self.fontMetrics().horizontalAdvance(name.placeholderText()) + 28)
        value.setPlaceholderText("Value")
        suggest(name, self._other_names)
        row = len(self.fields) + len(self.others)
        self._grid.addWidget(name, row, 0)
        self._grid.addWidget(value, row, 1)
        if self.others:
            QWidget.setTabOrder(self.others[-1][1], name)
            QWidget.setTabOrder(name, value)
        self.others.append((name, value))

    def _note_change(self) -> None:
        if self.others[-1][0].text():
            self._add_other()
        self.changed.emit()

"""Rows of text to read and copy."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QHeaderView, QTableView

from batchloom_studio.widgets.plain import tooltip
from batchloom_studio.widgets.theme import theme

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()

_Role = Qt.ItemDataRole
_WIDEST_COLUMN, _MEASURED_ROWS, _SHOWN_LENGTH, _TIP_LENGTH = 320, 50, 400, 4_000
_FEW_COLUMNS, _WIDEST_OF_MANY = 6, 170  # or one long name would push the figures out of view


class Row(NamedTuple):
    cells: tuple[str, ...]
    quiet: tuple[int, ...] = ()
    """The columns in a muted colour."""
    icon: tuple[str, str] | None = None
    """Its name and colour."""


class _Rows(QAbstractTableModel):
    def __init__(self, titles: Sequence[str], parent: QTableView) -> None:
        super().__init__(parent)
        self.titles = titles
        self.rows: Sequence[Row] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        return self.titles[section] if role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        row, column = self.rows[index.row()], index.column()
        if role == _Role.DisplayRole:
            return _shown(row.cells[column])
        if role == _Role.ForegroundRole and column in row.quiet:
            return theme().color("muted")
        if role == _Role.DecorationRole and row.icon and not column:
            return theme().icon(*row.icon)
        return tooltip(row.cells[column][:_TIP_LENGTH]) if role == _Role.ToolTipRole else None


class CopyingView(QTableView):
    """Keeps Ctrl+C from the window, which would copy the canvas's tasks."""

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.horizontalHeader().setStretchLastSection(True)

    def copy(self) -> None:
        raise NotImplementedError

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy):
            if event.type() == QEvent.Type.KeyPress:
                self.copy()
            event.accept()
            return True
        return super().event(event)


class Table(CopyingView):
    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self._model = _Rows(titles, self)
        self.setModel(self._model)
        self.setStyleSheet("QTableView::item { padding-left: 6px; } QHeaderView::section { padding-left: 9px; }")
        self.row_height = self.fontMetrics().height() + 7
        self.verticalHeader().setDefaultSectionSize(self.row_height)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)

    @property
    def rows(self) -> Sequence[Row]:
        return self._model.rows

    def stretch(self, column: int) -> None:
        """Gives the spare room to this column, and not to the last."""
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)

    def wrap_last_column(self) -> None:
        """For a short table whose last column holds sentences."""
        self.setWordWrap(True)
        self.verticalHeader().setMinimumSectionSize(self.row_height)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    def set_titles(self, titles: Sequence[str]) -> None:
        if titles != self._model.titles:
            self._model.beginResetModel()
            self._model.titles, self._model.rows = titles, []
            self._model.endResetModel()

    def show_rows(self, rows: Sequence[Row]) -> None:
        if rows == self.rows:
            return
        if len(rows) == len(self.rows):  # the reader's place and selection stay
            self._model.rows = rows
            self.viewport().update()
        else:
            self._model.beginResetModel()
            self._model.rows = rows
            self._model.endResetModel()
        width_of, has_icons = self.fontMetrics().horizontalAdvance, any(row.icon for row in rows)
        widest = _WIDEST_COLUMN if len(self._model.titles) <= _FEW_COLUMNS else _WIDEST_OF_MANY
        for column, title in enumerate(
            self._model.titles[: -1 if self.horizontalHeader().stretchLastSection() else None]
        ):
            texts = [title, *(_shown(row.cells[column]) for row in rows[:_MEASURED_ROWS])]
            width = max(map(width_of, texts)) + (48 if has_icons and not column else 24)
            self.setColumnWidth(column, min(width, widest))

    def copy(self) -> None:
        chosen = sorted({index.row() for index in self.selectedIndexes()})
        csv.writer(written := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(
            [_guarded(cell) for cell in self.rows[row].cells] for row in chosen
        )
        QApplication.clipboard().setText(written.getvalue())


def _guarded(cell: str) -> str:
    """Rows are copied into spreadsheets, which would run such a cell."""
    return f"'{cell}" if re.match(r"\s*[=+\-@]", cell) and not re.fullmatch(r"[-+]?[\d.,]+", cell) else cell


def _shown(cell: str) -> str:
    return " ⏎ ".join(cell[:_SHOWN_LENGTH].splitlines())

"""The refresh dates of each table, and resetting them."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QDateTime
from PySide6.QtWidgets import QCheckBox, QDateTimeEdit, QHBoxLayout, QWidget

from batchloom.names import listed
from batchloom.operations import Cycles
from batchloom.operations.refreshing import Refreshing, TableDate
from batchloom.problems import BatchloomError
from batchloom_studio.cycles.question import Question
from batchloom_studio.cycles.table import Row, Table
from batchloom_studio.document import Document
from batchloom_studio.widgets.background import run_in_background
from batchloom_studio.widgets.plain import label, named

T = TypeVar("T")

_NONE = (
    "No task of this hierarchy tells a full load from an incremental one. "
    "Put #FULL_LOAD and #INCREMENTAL_LOAD in a script, or use #RefreshDate."
)
_ADVICE = "Select tables to reset their dates. Times are this machine's."


class RefreshDatesDialog(Question):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, "refreshDatesDialog", "Refresh dates", "Reset")
        self._file, self._project = document.path, document.project
        self._catalog = document.catalog
        self._dates: list[TableDate] = []
        self._previewed: object = None
        """The choice whose effect is shown."""
        if document.modified:
            self.warn("These are for the hierarchy as it is saved.")
        titles = ["Database", "Table", "Task", "Refreshed", "Cycle", "Next load"]
        self.table = named(Table(titles), "refreshDates", "Refresh dates")
        self.table.setFrameShape(Table.Shape.StyledPanel)
        self.table.wrap_last_column()
        self.effect = named(label("Reading the dates…", wrap=True), "effect", "What a reset would do")
        self.to_a_time = named(QCheckBox("Go back to a time, in place of a full load:"), "toTime", "Go back to a time")
        self.time = named(QDateTimeEdit(QDateTime.currentDateTime().addDays(-1)), "time", "The time to go back to")
        self.time.setDisplayFormat("yyyy-MM-dd HH:mm")
        self.time.setCalendarPopup(True)
        going_back = QHBoxLayout()
        going_back.addWidget(self.to_a_time)
        going_back.addWidget(self.time)
        going_back.addStretch()
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.effect)
        self.body.addLayout(going_back)
        self.reason = self.add_reason(self._project)
        self.cancel.setText("Close")
        for signal in (self.table.selectionModel().selectionChanged, self.to_a_time.toggled, self.time.dateTimeChanged):
            signal.connect(self._preview)
        self.reason.textChanged.connect(self._allow)
        self.confirmed.connect(self._reset)
        self._allow()
        self._ask(Refreshing.dates, self._show)
        self.resize(1060, 560)

    def _choice(self) -> tuple[tuple[str, ...], datetime | None]:
        names = tuple(dict.fromkeys(self._dates[row.row()].name for row in self.table.selectionModel().selectedRows()))
        minute = self.time.dateTime().toSecsSinceEpoch() // 60 * 60
        return names, datetime.fromtimestamp(minute).astimezone() if self.to_a_time.isChecked() else None

    def _show(self, dates: list[TableDate]) -> None:
        self.table.clearSelection()
        self._dates = dates
        self.table.show_rows([_row(date) for date in dates])
        self._preview()

    def _preview(self) -> None:
        self._previewed, (names, moment) = None, self._choice()
        self._allow()
        if names:
            self._ask(
                lambda dates: (dates.change(names, moment, "", dry_run=True), dates.passed_over(names, moment)),
                partial(self._tell, (names, moment)),
            )
        else:
            self.effect.setText(_ADVICE if self._dates else _NONE)

    def _tell(self, choice: tuple[tuple[str, ...], datetime | None], found: tuple[list[str], str]) -> None:
        if choice == self._choice():
            tasks, warning = found
            how = f"from {choice[1]:%Y-%m-%d %H:%M}" if choice[1] else "in full"
            effect = f"{listed(tasks, 12)} will load {how}." if tasks else "No task's next load changes."
            self.effect.setText(f"After a reset of {listed(choice[0], 4)}: {effect}\n{warning}".rstrip())
            self._previewed = choice
            self._allow()

    def _allow(self) -> None:
        self.time.setEnabled(self.to_a_time.isChecked())
        has_reason = bool(self.reason.text().strip()) or not self._project.protected
        self.go.setEnabled(self._previewed is not None and has_reason)

    def _reset(self) -> None:
        (names, moment), reason = self._choice(), self.reason.text().strip()
        self._previewed = None
        self._allow()

        def reset(dates: Refreshing) -> list[TableDate]:
            dates.change(names, moment, reason)
            return dates.dates()

        def done(dates: list[TableDate]) -> None:
            self._show(dates)
            self.banner.show_message(f"Reset {listed(names, 4)}.", "info")

        self._ask(reset, done)

    def _ask(self, work: Callable[[Refreshing], T], take: Callable[[T], object]) -> None:
        file, project, catalog = self._file, self._project, self._catalog

        def connected() -> T:
            with Cycles(file, project, catalog) as cycles:
                return work(Refreshing(cycles.traced))

        run_in_background(self, connected, take, self._failed)

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, BatchloomError):
            raise error
        self.effect.clear()
        self.banner.show_message(str(error))


def _row(date: TableDate) -> Row:
    moment = f"{date.refreshed_at.astimezone():%Y-%m-%d %H:%M:%S}" if date.refreshed_at else "none"
    cells = (date.database, date.table, date.task, moment, str(date.cycle or ""), date.outlook)
    return Row(cells, quiet=() if date.refreshed_at else (3,))

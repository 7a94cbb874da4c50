"""The execution properties of the selected task, or of the cycle, and the repairs that apply."""

from collections.abc import Iterator, Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from batchloom.caching import cached_property
from batchloom.names import counted
from batchloom.operations import CycleView, Repair, RevisionView, TaskView
from batchloom.status import SUCCESSFUL
from batchloom_studio.cycles.inspection import Inspection
from batchloom_studio.cycles.plan_text import MEANINGS
from batchloom_studio.cycles.table import Row, Table
from batchloom_studio.cycles.words import STATUS_LIKE, full_time, look_of, status_of, time_taken
from batchloom_studio.widgets.commands import Command
from batchloom_studio.widgets.icon import IconLabel
from batchloom_studio.widgets.line_label import LineLabel
from batchloom_studio.widgets.plain import named, tooltip
from batchloom_studio.widgets.theme import theme

_USUAL_BUTTON_WIDTH = 70
_BUTTONS_IN_A_ROW = 4
_MOST_ROWS, _MOST_LINES, _CELL_MARGINS = 9, 4, 16
_SENTENCES = ("Waiting", "In doubt", "Committed", "Resumes at")
"""A repair depends on the whole of these, so they wrap."""


class Execution(QWidget):
    def __init__(self, inspection: Inspection, repairs: Mapping[Repair, Command]) -> None:
        super().__init__()
        named(self, "execution", "Execution")
        self._inspection, self._document, self._repairs = inspection, inspection.document, repairs
        self._icon = IconLabel("mdi6.circle-outline")
        self.title = named(LineLabel("heading"), "executionTitle", "Execution of")
        self.table = named(Table(["Property", "Value"]), "executionProperties", "Execution properties")
        self.table.horizontalHeader().hide()
        self.table.setWordWrap(True)
        self.table.horizontalHeader().sectionResized.connect(self._fit_rows)
        self.table.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._offered: list[Repair] = []
        self._grid = QGridLayout()
        self._grid.setContentsMargins(8, 4, 8, 8)
        self._grid.setSpacing(4)
        top = QHBoxLayout()
        top.setContentsMargins(10, 8, 8, 4)
        top.setSpacing(6)
        top.addWidget(self._icon)
        top.addWidget(self.title, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(top)
        column.addWidget(self.table)
        column.addLayout(self._grid)
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._refresh)
        inspection.changed.connect(self._refresh)
        self.hide()

    @cached_property
    def buttons(self) -> dict[Repair, QPushButton]:
        return {repair: self._button(repair, command) for repair, command in self._repairs.items()}

    def _button(self, repair: Repair, command: Command) -> QPushButton:
        button = named(QPushButton(repair.value, self), f"{command.id}.button", repair.value)
        button.setStyleSheet("QPushButton { padding-left: 2px; padding-right: 2px; }")
        button.setToolTip(tooltip(f"{MEANINGS[repair]} You see a preview first."))
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        button.clicked.connect(lambda: command.run())
        button.hide()
        return button

    def _refresh(self) -> None:
        view, task, selection = self._document.cycle, self._inspection.task, self._document.selection
        self.setVisible(view is not None and self.parentWidget() is not None)
        self._clock.start() if task and task.is_running else self._clock.stop()
        if view is None:
            return
        if task:
            title, look, facts = task.name, look_of(task), list(_of_task(task, self._inspection.newest))
        elif selection:
            title, look, facts = counted(len(selection), "task"), None, list(_of_several(view, selection))
        else:
            title, look, facts = f"Cycle {view.number}", STATUS_LIKE[view.outcome], list(_of_cycle(view))
        self.title.say(title)
        self._icon.set_icon(theme().status_icon_name(look), theme().status_role(look))
        self.table.show_rows([Row((name, value), quiet=(0,)) for name, value in facts if value])
        self._fit_rows()
        self._offer([repair for repair, command in self._repairs.items() if command.enabled()])
        advised = self._inspection.remedy
        for repair, button in self.buttons.items():
            button.setDefault(advised is not None and advised.repair is repair)

    def _fit_rows(self) -> None:
        table, metrics = self.table, self.table.fontMetrics()
        room, heights = table.columnWidth(1) - _CELL_MARGINS, []
        for at, (name, value) in enumerate(row.cells for row in table.rows):
            wraps = name in _SENTENCES and metrics.horizontalAdvance(value) > room
            lines = min(table.sizeHintForRow(at) // metrics.height(), _MOST_LINES) if wraps else 1
            heights.append(table.row_height + (lines - 1) * metrics.lineSpacing())
            table.setRowHeight(at, heights[-1])
        table.setFixedHeight(sum(heights[:_MOST_ROWS]) + 2)

    def _offer(self, repairs: list[Repair]) -> None:
        if repairs == self._offered:
            return
        for repair in self._offered:
            self._grid.removeWidget(self.buttons[repair])
            self.buttons[repair].hide()
        for at, repair in enumerate(repairs):
            self._grid.addWidget(self.buttons[repair], *divmod(at, _BUTTONS_IN_A_ROW))
            self.buttons[repair].show()
        for column in range(_BUTTONS_IN_A_ROW):
            widths = (self.buttons[repair].sizeHint().width() for repair in repairs[column::_BUTTONS_IN_A_ROW])
            self._grid.setColumnStretch(column, max(widths, default=_USUAL_BUTTON_WIDTH))
        self._offered = repairs


def _of_task(task: TaskView, newest: RevisionView | None) -> Iterator[tuple[str, str]]:
    yield "Status", status_of(task) + (", set by hand" if newest and newest.manual else "")
    yield "Waiting", task.waiting
    yield "Revision", str(task.revision or "")
    yield "Progress", f"{task.progress / 10:.0f}%" if task.is_running else ""
    if newest and (saved := newest.checkpoint):
        yield from (("In doubt", saved.in_doubt), ("Committed", saved.committed))
        yield "Resumes at", "" if task.status in SUCCESSFUL else saved.resume_at
    yield "Started", full_time(task.started_at)
    yield "Finished", "Not known" if newest and newest.interrupted else full_time(task.finished_at)
    yield "Duration", time_taken(task)
    if newest:
        yield from ((name, f"{fact:,}" if isinstance(fact, int) else fact) for name, fact in newest.facts.items())
        yield "Executor", newest.executor or ""
        yield "Task id", str(newest.task_id or "")


def _of_several(view: CycleView, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    statuses = [status_of(view.tasks[name]) for name in names]
    return ((word, f"{statuses.count(word):,}") for word in dict.fromkeys(statuses))


def _of_cycle(view: CycleView) -> Iterator[tuple[str, str]]:
    yield "Outcome", view.outcome
    yield "Tasks", view.counts
    yield "Environment", view.environment or ""
    yield "Started", full_time(view.started_at)
    yield "Last change", full_time(view.changed_at)
    yield from ((f"Given {key}", f"'{text}'") for key, text in view.overrides.items())

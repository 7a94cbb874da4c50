"""The Data panel, which follows the selected load."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QStackedLayout,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QWidget,
)

from batchloom.dataflow.file_script import FIELD_TYPE
from batchloom.dataflow.mapping import PAIR, with_entry, written
from batchloom.dataflow.preview import Preview
from batchloom.db.refusals import Refusals
from batchloom.design import Design
from batchloom.hierarchy.edits import Edit
from batchloom.names import counted
from batchloom.operations import CycleView, RevisionView
from batchloom.parameters import Value
from batchloom.problems import BatchloomError, Problem
from batchloom.tasks.bulk_copy import BulkCopy
from batchloom.tasks.bulk_insert import BulkInsert
from batchloom.tasks.load_folder import LoadFolder
from batchloom_studio.document import Document
from batchloom_studio.document.schemas import Schemas
from batchloom_studio.loading.add_tables import add_tables_command
from batchloom_studio.loading.mapping import MappingView
from batchloom_studio.loading.proposal import ProposalView
from batchloom_studio.loading.rows import RowsView, explanation
from batchloom_studio.loading.study import Study, create_table, study
from batchloom_studio.widgets.background import run_in_background
from batchloom_studio.widgets.banner import Banner
from batchloom_studio.widgets.commands import Command
from batchloom_studio.widgets.empty import EmptyState
from batchloom_studio.widgets.line_label import LineLabel
from batchloom_studio.widgets.plain import named, stacked
from batchloom_studio.widgets.theme import theme

ROWS, MAPPING, PROPOSAL = range(3)
_PAUSE_MS = 250
_NO_TABLE = ("unknown-table", "missing-database", "bad-section", "missing-section", "missing-script")
_IN_A_CYCLE = "Choose a cycle in which this task ran, to see it with that cycle's values."
_NO_LOAD = "Select a Bulk insert, a Bulk copy or a Load folder to see its data and where each column goes."


class LoadingPanel(QWidget):
    """It reads files and databases only while it is in view."""

    wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        named(self, "loading", "Data")
        self._document = document
        self.study: Study | None = None
        self._cycle = document.cycle
        self._values: Mapping[str, Value] = {}
        self._is_stale, self._is_busy, self._may_connect = True, False, False
        self._chosen_view = ROWS
        self._refusals = Refusals()
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._is_built = False
        self._connect()

    @property
    def is_current(self) -> bool:
        return not (self._is_stale or self._is_busy)

    def commands(self) -> list[Command]:
        command = partial(Command, menu="Task", group="data")
        return [
            command("task.preview", "Preview the file", partial(self.open_view, ROWS), enabled=self._reads_file),
            command("task.map", "Map columns", partial(self.open_view, MAPPING), enabled=lambda: bool(self._load())),
            command(
                "task.propose",
                "Propose a script and table",
                partial(self.open_view, PROPOSAL),
                enabled=self._proposes,
            ),
            add_tables_command(self._document, self),
        ]

    def open_view(self, view: int) -> None:
        self._build()
        self.wanted.emit()
        self._chosen_view = view
        self._offer_views()
        self._pages.currentWidget().setFocus()

    def refresh(self) -> None:
        self._is_stale = True
        if not self._is_built:
            return
        if self.study and self.study.task != self._task():
            self.study = None
        if not self.study:
            self.empty.set_text(f"Reading the data of {self._task()}…" if self._load() else _NO_LOAD)
            self._either.setCurrentIndex(0)
        self._pause.start()

    def follow_revision(self, revision: RevisionView | None) -> None:
        """A cycle may have read another file than the design names today."""
        before, self._values = self._values, revision.parameters if revision else {}
        if before != self._values:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._build()
        self.refresh()

    def _build(self) -> None:
        """When it is first needed, so that opening a hierarchy does not wait for it."""
        if self._is_built:
            return
        self._is_built = True
        self.rows, self.mapping, self.proposal = RowsView(), MappingView(), ProposalView()
        self.banner, self.empty = Banner(), EmptyState(_NO_LOAD, "mdi6.table-eye")
        self._pages = QStackedWidget()
        self._tabs = named(QTabBar(), "loadingViews", "Views of the load")
        for title, page in (("Rows", self.rows), ("Mapping", self.mapping), ("Proposal", self.proposal)):
            self._tabs.addTab(title)
            self._pages.addWidget(page)
        self._summary = named(LineLabel("muted"), "loadingSummary", "Summary")
        self._only_faulty = named(QCheckBox("Only rows with problems"), "onlyFaulty", "Only rows with problems")
        self._either = QStackedLayout(self)
        self._either.addWidget(self.empty)
        self._either.addWidget(stacked(self._bar(), self.banner, self._pages))
        self._tabs.currentChanged.connect(self._choose_view)
        self._only_faulty.toggled.connect(self._show_rows)
        self.rows.selectionModel().currentChanged.connect(self._explain)
        self.mapping.mapping.edited.connect(self._edit_entry, Qt.ConnectionType.QueuedConnection)
        self.proposal.script_chosen.connect(partial(self._write_script, "Use the proposed script"))
        self.proposal.table_chosen.connect(self._create_table)

    def _bar(self) -> QWidget:
        again = named(QToolButton(autoRaise=True, toolTip="Read again"), "readAgain", "Read again")
        again.setIcon(theme().icon("mdi6.refresh", "muted"))
        again.clicked.connect(self._read_anew)
        row = QHBoxLayout(bar := QWidget())
        row.setContentsMargins(0, 0, 6, 0)
        row.setSpacing(12)
        for widget in (self._tabs, self._summary, self._only_faulty, again):
            row.addWidget(widget, int(widget is self._summary))
        return bar

    def _connect(self) -> None:
        document = self._document
        for signal in (document.selection_changed, document.reloaded):
            signal.connect(self.refresh)
        document.project_changed.connect(self._read_anew)
        document.changed.connect(self._follow_edit)
        document.script_changed.connect(self._follow_script)
        document.cycle_changed.connect(self._follow_cycle)
        self._pause.timeout.connect(self._start)

    def _read_anew(self) -> None:
        self._refusals = Refusals()
        self.refresh()

    def _follow_edit(self, edit: Edit) -> None:
        if edit.tasks or edit.params is not None:
            self.refresh()

    def _follow_script(self, task: str) -> None:
        if task == self._task():
            self.refresh()

    def _follow_cycle(self) -> None:
        before, self._cycle = self._cycle, self._document.cycle
        if _identity(before) != _identity(self._cycle):
            self.study = None
            self.refresh()

    def _design(self) -> Design:
        document, cycle = self._document, self._cycle
        if cycle is None:
            return document.snapshot()
        return Design(
            document.path,
            cycle.hierarchy,
            document.project,
            catalog=document.catalog,
            scripts=cycle.scripts,
            overrides=cycle.overrides,
        )

    def _task(self) -> str:
        return self._document.selection[0] if len(self._document.selection) == 1 else ""

    def _load(self) -> BulkInsert | BulkCopy | LoadFolder | None:
        task = self._document.shown_hierarchy.tasks.get(self._task())
        with suppress(BatchloomError):
            found = task and self._document.catalog.find(task.type)
            return found if isinstance(found, BulkInsert | BulkCopy | LoadFolder) else None
        return None

    def _reads_file(self) -> bool:
        return isinstance(self._load(), BulkInsert | LoadFolder)

    def _proposes(self) -> bool:
        """A Load folder makes its own table."""
        return isinstance(self._load(), BulkInsert | BulkCopy)

    def _start(self) -> None:
        if self._is_busy or not (self._is_stale and self.isVisible()):
            return
        self._is_stale = False
        if self._load():
            self._is_busy = True
            may_connect = self._may_connect or self._document.trusted
            work = partial(study, self._design(), self._task(), self._values, may_connect=may_connect)
            run_in_background(self, partial(self._refusals.heeding, work), self._finish, self._fail)

    def _finish(self, found: Study) -> None:
        self._is_busy = False
        if self._is_stale:
            self._start()
            return
        self.study, preview = found, found.preview
        self._offer_views()
        self._show_rows()
        self.mapping.show_preview(preview, reads_file=found.reads_file, editable=not self._cycle)
        self.proposal.show_study(found, editable=not self._cycle, protected=self._document.project.protected)
        self._either.setCurrentIndex(1)

    def _fail(self, error: Exception) -> None:
        problem = error.problem if isinstance(error, BatchloomError) else Problem("unexpected", repr(error))
        self._finish(Study(self._task(), self._reads_file(), Preview(problems=[problem])))
        if not isinstance(error, BatchloomError):
            raise error

    def _offer_views(self) -> None:
        """The view that the user chose comes back with the next load that has it."""
        chosen = self._chosen_view
        self._tabs.setTabVisible(ROWS, self._reads_file())
        self._tabs.setTabVisible(PROPOSAL, self._proposes())
        self._tabs.updateGeometry()  # or the room of a hidden tab stays
        self._turn_to(next(view for view in (chosen, ROWS, MAPPING) if self._tabs.isTabVisible(view)))
        self._chosen_view = chosen

    def _choose_view(self, view: int) -> None:
        self._chosen_view = view
        self._turn_to(view)

    def _turn_to(self, view: int) -> None:
        self._tabs.setCurrentIndex(view)
        self._pages.setCurrentIndex(view)
        self._only_faulty.setVisible(view == ROWS)
        if self.study:
            self._show_problem(self.study)

    def _show_rows(self) -> None:
        if self.study:
            self.rows.show_preview(self.study.preview, only_faulty=self._only_faulty.isChecked())
            self._summary.say(_summary(self.study))

    def _explain(self, current: QModelIndex) -> None:
        if self.study and current.isValid():
            row = self.rows.rows.rows[current.row()]
            self._summary.say(f"Line {row.line}: {explanation(row)}" if row.action else _summary(self.study))

    def _show_problem(self, found: Study) -> None:
        problems = sorted(found.preview.problems, key=lambda problem: not problem.is_error)
        if found.awaits_consent and (found.preview.columns or not problems):
            text = "To compare with the table, Batchloom must connect to a server that this folder names."
            self.banner.show_message(text, "info", {"Connect": self._consent}, closable=False)
        elif problems and all(problem.code == "deferred" for problem in problems):
            self.banner.show_message(f"{problems[0].message} {_IN_A_CYCLE}", "info", closable=False)
        elif problems:
            first, more = problems[0], f" (and {len(problems) - 1} more)" * (len(problems) > 1)
            lacks_table = found.proposed_table and not found.preview.targets and first.code in _NO_TABLE
            actions = {"Propose a table": partial(self.open_view, PROPOSAL)} if lacks_table else {}
            if not lacks_table and (first.key or (first.line and not first.file)):
                place = (found.task, first.key, None if first.key else first.line)
                actions[f"Go to {first.key or 'the script'}"] = partial(self._document.reveal_requested.emit, *place)
            text = f"{first if first.file else first.message}{more}"
            self.banner.show_message(text, "info" if lacks_table else first.severity, actions)
            self.banner.setHidden(bool(lacks_table) and self._tabs.currentIndex() == PROPOSAL)
        else:
            self.banner.hide()

    def _consent(self) -> None:
        self._may_connect = True
        self.refresh()

    def _edit_entry(self, section: str, source: str, value: str) -> None:
        if (load := self._load()) and load.script:
            shape, gap = (FIELD_TYPE, " ") if section == "FIELD_TYPES" else (PAIR, ", ")
            with self._document.refusing():
                text = self._document.script_text(self._task())
                line = value and f"{written(source)}{gap}{value}"
                self._write_script(
                    f"Change how {source} is loaded", with_entry(text, load.script, section, shape, source, line)
                )

    def _write_script(self, step: str, text: str) -> None:
        with self._document.attempt(step):
            self._document.set_script_text(self._task(), text)

    def _create_table(self, statement: str) -> None:
        def done(_: None) -> None:
            self._document.told.emit("The table has been created.")
            Schemas.of(self._document).expire()
            self._choose_view(ROWS)
            self.refresh()

        if self.study and self.study.database:
            work = partial(create_table, self.study.database, statement)
            run_in_background(self, work, done, lambda error: self.banner.show_message(str(error)))


def _identity(cycle: CycleView | None) -> object:
    return cycle and (cycle.number, cycle.definition.digest, cycle.overrides)


def _summary(found: Study) -> str:
    preview = found.preview
    route = f"{preview.source} → {preview.table}" if preview.table else preview.source and f"{preview.source} → …"
    if not preview.examined:
        return route
    rows = f"{'' if preview.is_whole else 'the first '}{counted(preview.examined, 'row')}"
    if preview.faulty:
        return f"Problems in {preview.faulty:,} of {rows} · {route}"
    return f"No problems in {rows} · {route}" if preview.targets else f"Not checked against a table: {rows} · {route}"

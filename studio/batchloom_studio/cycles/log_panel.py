"""All that is kept of one revision. Without a task, the cycle's master log."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QComboBox, QSizePolicy, QStackedWidget, QTabBar

from batchloom.operations import RevisionView
from batchloom_studio.cycles.file_page import FilePage
from batchloom_studio.cycles.inspection import Inspection
from batchloom_studio.cycles.panel import Panel, strip, tool_button
from batchloom_studio.cycles.revision_pages import BreakdownPage, ParametersPage, RejectsPage, ScriptPage
from batchloom_studio.widgets.commands import Command
from batchloom_studio.widgets.later import Later
from batchloom_studio.widgets.plain import label, named, stacked
from batchloom_studio.widgets.theme import theme

PAGES = ("Log", "Parameters", "SQL", "Script", "Rejected rows", "Breakdown")


class LogPanel(Panel):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__("logPanel", "Log", "mdi6.text-long")
        self._inspection, self._document = inspection, inspection.document
        self.revisions = named(QComboBox(), "revisions", "Revision")
        self.revisions.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.revisions.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.revisions.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.revisions.activated.connect(lambda: inspection.pick(self.revisions.currentData()))
        self._listed: list[tuple[int, str]] = []
        self.tabs = named(QTabBar(), "revisionPages", "What to show")
        self.tabs.setExpanding(False)
        for page in PAGES:
            self.tabs.addTab(page)
        self.tabs.currentChanged.connect(self.refresh)
        self._master = label("The cycle's master log. Select a task to see its own.", "muted")
        self.file = FilePage()
        self.file.view.told.connect(self._document.refused)
        self.script, self.parameters, self.rejects = ScriptPage(), ParametersPage(), RejectsPage()
        self.breakdown = BreakdownPage()
        self._pages = QStackedWidget()
        for widget in (self.file, self.parameters, self.script, self.rejects, self.breakdown):
            self._pages.addWidget(widget)
        folder = tool_button("logFolder", "Open the folder of logs", "mdi6.folder-outline", self._open, bare=True)
        top = strip(self.revisions, self.tabs, self._master, None, self.file.search, folder)
        for layout, above in ((top.layout(), 3), (self.file.search.layout(), 0)):
            if layout:
                layout.setContentsMargins(8, above, 4, 0)
        self.addWidget(stacked(top, self._pages))
        self.setFocusProxy(self.file)
        inspection.changed.connect(self.refresh)

    def rest(self) -> None:
        self.file.rest()
        self.rejects.rest()

    def show_page(self, page: str) -> None:
        self.tabs.setCurrentIndex(PAGES.index(page))

    def update_content(self) -> None:
        view, task, revision = self._document.cycle, self._inspection.task, self._inspection.revision
        if view is None:
            self.say("Choose a cycle above the canvas to read its logs.")
            return
        if task and revision is None:
            self.say(f"Reading {task.name}…" if task.revision else f"{task.name} has not run. {task.waiting}")
            return
        for widget in (self.revisions, self.tabs):
            widget.setVisible(revision is not None)
        self._master.setVisible(revision is None)
        if revision:
            self._list_revisions(revision)
            self._show_revision(revision, PAGES[self.tabs.currentIndex()])
        else:
            self._show_file(view.logs.master, f"There is no {view.logs.master} on this machine.")
        self.file.search.setVisible(self._pages.currentWidget() is self.file)
        self.show_content()

    def _list_revisions(self, shown: RevisionView) -> None:
        listed = [(revision.revision, revision.status) for revision in reversed(self._inspection.revisions)]
        with QSignalBlocker(self.revisions):
            if listed != self._listed:
                self._listed = listed
                self.revisions.clear()
                for number, status in listed:
                    self.revisions.addItem(theme().status_icon(status), f"Revision {number}", number)
            self.revisions.setCurrentIndex(self.revisions.findData(shown.revision))

    def _show_revision(self, revision: RevisionView, page: str) -> None:
        if page == "Log":
            ran = f"It has written no log, or wrote it on another machine ({revision.executor})."
            self._show_file(revision.log, ran if revision.started_at else "This revision has not run.")
        elif page == "SQL":
            self._show_file(revision.sql, "No SQL is kept here for this revision.")
        else:
            pages = {"Parameters": self.parameters, "Script": self.script, "Breakdown": self.breakdown}
            widget = pages.get(page, self.rejects)
            self.script.error_line = self._inspection.error_line
            widget.show_revision(revision)
            self._pages.setCurrentWidget(widget)

    def _show_file(self, path: Path, missing: str) -> None:
        self.file.show_file(path, missing)
        self._pages.setCurrentWidget(self.file)

    def find_text(self) -> None:
        self.file.field.setFocus()
        self.file.field.selectAll()

    def _open(self) -> None:
        view = self._document.cycle
        if view and not QDesktopServices.openUrl(QUrl.fromLocalFile(view.logs.folder)):
            self._document.refused.emit(f"The folder {view.logs.folder} cannot be opened.")


def log_commands(log: Later[LogPanel]) -> list[Command]:
    def shows_file() -> bool:
        return log.built is not None and log.built.file.isVisible()

    def command(name: str, text: str, run: Callable[[], object], key: str) -> Command:
        return Command(name, text, run, "Edit", key, enabled=shows_file, group="find", scope=log)

    return [
        command("edit.find", "Find…", lambda: log.panel.find_text(), "Ctrl+F"),
        command("edit.find_next", "Find next", lambda: log.panel.file.next(), "F3"),
        command("edit.find_previous", "Find previous", lambda: log.panel.file.previous(), "Shift+F3"),
    ]

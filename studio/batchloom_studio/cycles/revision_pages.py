"""A revision's parameters, breakdown, script and rejected rows."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QTextCursor, QTextFormat
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTextEdit

from batchloom.dataflow.rejects import Reject, read_rejects
from batchloom.operations import RevisionView
from batchloom_studio.cycles.panel import Panel
from batchloom_studio.cycles.table import Row, Table
from batchloom_studio.runs.poller import Poller
from batchloom_studio.widgets.banner import Banner
from batchloom_studio.widgets.code_font import code_font
from batchloom_studio.widgets.plain import named, stacked
from batchloom_studio.widgets.theme import theme

MOST_REJECTS = 10_000
_FAILED = ("mdi6.close-circle", "error")


class RevisionPage(Panel):
    revision: RevisionView

    def show_revision(self, revision: RevisionView) -> None:
        self.revision = revision
        self.refresh()


class ParametersPage(RevisionPage):
    def __init__(self) -> None:
        super().__init__("parametersPage", "Parameters", "mdi6.code-braces")
        self.table = named(Table(["Name", "Value", "From"]), "resolvedParameters", "Resolved parameters")
        self.table.stretch(1)
        self.addWidget(self.table)

    def update_content(self) -> None:
        rows = [Row((key, value.text, value.origin), (2,)) for key, value in self.revision.parameters.items()]
        rows += [Row((key, text, "set by this revision"), (2,)) for key, text in self.revision.outputs.items()]
        self.table.show_rows(rows)
        self.show_content() if rows else self.say("This revision has read no parameter.")


class BreakdownPage(RevisionPage):
    def __init__(self) -> None:
        super().__init__("breakdownPage", "Breakdown", "mdi6.table")
        self.table = named(Table([]), "breakdown", "Breakdown")
        self.addWidget(self.table)

    def update_content(self) -> None:
        header, *rows = self.revision.breakdown or [()]
        self.table.set_titles(header)
        self.table.show_rows([Row(cells, icon=_FAILED if "failed" in cells[1:3] else None) for cells in rows])
        self.show_content() if rows else self.say("This revision has no tables, files or blocks to list.")


class ScriptPage(RevisionPage):
    def __init__(self) -> None:
        super().__init__("scriptPage", "Script", "mdi6.script-text-outline")
        self.text = named(QPlainTextEdit(readOnly=True), "ranScript", "The script as it ran")
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.setFont(code_font())
        self.text.document().setDocumentMargin(8)
        self.addWidget(self.text)
        self.error_line: int | None = None
        self._shown: object = None
        theme().changed.connect(self.refresh)

    def update_content(self) -> None:
        script = self.revision.script
        self.show_content() if script else self.say("This task has no script.")
        if self._shown == (shown := (script, self.error_line, theme().dark)):
            return
        self._shown = shown
        self.text.setPlainText(script or "")
        self.text.setExtraSelections([])
        if self.error_line and (block := self.text.document().findBlockByNumber(self.error_line - 1)).isValid():
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(block)
            mark.format.setBackground(theme().color("error_surface"))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            self.text.setExtraSelections([mark])
            self.text.setTextCursor(mark.cursor)
            self.text.centerCursor()


class RejectsPage(RevisionPage):
    def __init__(self) -> None:
        super().__init__("rejectsPage", "Rejected rows", "mdi6.table-remove")
        titles = ["Line", "Action", "Column", "Value", "Reason", "Record"]
        self.table = named(Table(titles), "rejectedRows", "Rejected rows")
        self.banner = Banner()
        self.addWidget(stacked(self.banner, self.table))
        self._poller: Poller[list[Reject]] = Poller(self, self._take)
        self._poller.failed.connect(self.say)
        self._read: RevisionView | None = None

    def update_content(self) -> None:
        before, self._read = self._read, self.revision
        if before is None or before.rejects != self.revision.rejects:
            self.say("Reading…")
            self._poller.follow(partial(_read, self.revision.rejects))
        elif before != self.revision:
            self._poller.poke()

    def rest(self) -> None:
        self._read = None
        self._poller.follow(None)

    def _take(self, rejects: list[Reject]) -> None:
        rows = [Row((one.line, one.action, one.column, one.value, one.reason, one.text), (5,)) for one in rejects]
        self.table.show_rows(rows[:MOST_REJECTS])
        if len(rows) > MOST_REJECTS:
            text = f"These are the first {MOST_REJECTS:,}. All of them are in {self.revision.rejects}"
            self.banner.show_message(text, "info", closable=False)
        else:
            self.banner.hide()
        self.show_content() if rows else self.say("No rejected rows are kept here for this revision.")


def _read(path: Path) -> list[Reject]:
    return read_rejects(path, MOST_REJECTS + 1) if path.exists() else []

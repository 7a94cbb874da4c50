"""A script and a table proposed from the file, or a table from the query."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QHBoxLayout, QPlainTextEdit, QPushButton, QWidget

from batchloom_studio.loading.study import Study
from batchloom_studio.widgets.code_font import code_font
from batchloom_studio.widgets.plain import caption, label, named, stacked


class ProposalView(QWidget):
    """Both texts can be changed before they are used."""

    script_chosen = Signal(str)
    table_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.script = _text_box("proposedScript", "Proposed script")
        self.table = _text_box("proposedTable", "Proposed table")
        self._proposed = ("", "", "")
        self._use = named(QPushButton("Use this script"), "useScript", "Use this script")
        self._create = named(QPushButton(), "createTable", "Create the table")
        copy = named(QPushButton("Copy"), "copyTable", "Copy the statement")
        self._use.clicked.connect(lambda: self.script_chosen.emit(self.script.toPlainText()))
        self._create.clicked.connect(lambda: self.table_chosen.emit(self.table.toPlainText()))
        copy.clicked.connect(lambda: QApplication.clipboard().setText(self.table.toPlainText()))
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        self._origin = label("", "muted")
        self._script_half = stacked(_heading(label("Script", "muted"), self._use), self.script)
        row.addWidget(self._script_half, 1)
        row.addWidget(stacked(_heading(self._origin, copy, self._create), self.table), 1)

    def show_study(self, study: Study, *, editable: bool, protected: bool) -> None:
        self._script_half.setVisible(study.reads_file)
        self._origin.setText("Table, guessed from the first rows" if study.reads_file else "Table for the query")
        proposed = (study.task, study.proposed_script, study.proposed_table)
        if proposed != self._proposed:  # otherwise what the user has typed here stays
            self._proposed = proposed
            self.script.setPlainText(proposed[1])
            self.table.setPlainText(proposed[2])
        obstacles = {
            "The table is already there.": study.preview.targets,
            "This environment is protected. Create the table in a SQL task.": protected,
            "Connect to the database first.": study.awaits_consent or not study.database,
            "The columns and the table's name must be known first.": not study.proposed_table,
        }
        obstacle = next((text for text, holds in obstacles.items() if holds), "")
        self._use.setEnabled(editable and bool(study.proposed_script))
        self._create.setText(caption(f"Create in {study.database.name}" if study.database else "Create"))
        self._create.setEnabled(not obstacle)
        self._create.setToolTip(obstacle or "Runs the statement now. Undo does not take it back.")


def _text_box(object_name: str, accessible_name: str) -> QPlainTextEdit:
    box = named(QPlainTextEdit(tabChangesFocus=True), object_name, accessible_name)
    box.setFont(code_font())
    box.document().setDocumentMargin(8)
    box.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    return box


def _heading(*parts: QWidget) -> QWidget:
    heading = QWidget()
    row = QHBoxLayout(heading)
    row.setContentsMargins(8, 2, 8, 2)
    for part in parts:
        row.addWidget(part)
    row.addStretch()
    return heading

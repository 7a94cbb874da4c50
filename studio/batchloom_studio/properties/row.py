"""One property: its label, its input, and what there is to say about its value."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSizePolicy, QToolButton, QWidget

from batchloom.assist.facts import written_name
from batchloom.packages.arguments import ArgumentValue
from batchloom.packages.block import Expression, InputName
from batchloom.packages.levels import Ladder
from batchloom.problems import BatchloomError, Problem
from batchloom.tasktype.kinds import FilePath, Flag, FolderPath, Kind, Maybe, Table, Text
from batchloom_studio.document import Document
from batchloom_studio.properties import paths
from batchloom_studio.properties.editors import Offers, TextArea, ValueEdit
from batchloom_studio.properties.entries_dialog import ladder_dialog
from batchloom_studio.properties.fields import Field, ParamField, Targets
from batchloom_studio.properties.layout import LABEL_SHARE, VALUE_SHARE, Note, wrapping_label
from batchloom_studio.properties.resolving import Resolved
from batchloom_studio.properties.table_picker import TablePicker
from batchloom_studio.widgets.plain import named, tooltip
from batchloom_studio.widgets.theme import theme

MIXED = "(different values)"
PROPAGATED = "Propagated to the tasks after this one."


class Row(QWidget):
    """What is typed stays in the input, whatever else changes, until it is committed or the user presses Escape."""

    entered = Signal(str)
    typed = Signal()

    def __init__(self, document: Document, field: Field, parameters: Offers) -> None:
        super().__init__()
        named(self, f"row.{field.id}", field.label)
        self.field = field
        self.targets: Targets = ()
        self.dirty = False
        self.refusal = ""
        """Why the typed text cannot be taken."""
        self._document = document
        self._values: set[str | None] = set()
        self._problem: Problem | None = None
        self._resolved: Resolved | None = None
        self._passing = ""
        self._tick: QAction | None = None
        self.editor = named(self._make_editor(parameters), f"value.{field.id}", field.label)
        self.editor.setAccessibleDescription(field.help)
        self.editor.edited.connect(self._on_edited)
        self.editor.finished.connect(self.commit)
        self.editor.cancelled.connect(self.revert)
        self.label = wrapping_label(field.label)
        self.label.setToolTip(tooltip(field.help))
        self.note = Note()
        self.reset = named(QToolButton(autoRaise=True), "reset", f"Reset {field.label}")
        self.reset.setIcon(theme().icon("mdi6.restore", "muted"))
        self.reset.setIconSize(QSize(14, 14))
        self.reset.setFixedSize(20, 20)
        self.reset.setStyleSheet("padding: 0")
        self.reset.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.reset.setToolTip("Reset to the default" if isinstance(field, ParamField) and field.declared else "Remove")
        self.reset.clicked.connect(self.reset_value)
        self._lay_out()
        self.editor.installEventFilter(self)
        self.label.installEventFilter(self)

    @property
    def resettable(self) -> bool:
        return self.field.resettable and self._values != {None} and not self.editor.isReadOnly()

    def show_values(self, targets: Targets, *, is_unset: bool = False) -> None:
        self.targets = targets
        self._values = {None} if is_unset else self.field.read(self._document.shown_hierarchy, targets)
        self._passing = PROPAGATED if self.field.is_propagated(self._document.shown_hierarchy, targets) else ""
        locked = self._document.cycle is not None or not self.field.editable
        if locked != self.editor.isReadOnly():
            self.editor.setReadOnly(locked)
            for action in self.editor.actions():
                action.setVisible(not locked or action is self._tick)
        self.reset.setVisible(self.resettable)
        font = self.label.font()
        font.setWeight(font.Weight.DemiBold if self.field.resettable and self._values != {None} else font.Weight.Normal)
        self.label.setFont(font)
        self.editor.setPlaceholderText(MIXED if len(self._values) > 1 else self.field.default or "")
        if not self.dirty:
            self.editor.show_value(self._stored() or "")
        self._show_tick()

    def annotate(self, problem: Problem | None, resolved: Resolved | None) -> None:
        self._problem, self._resolved = problem, resolved
        self._show_note()

    def take_draft(self, text: str, refusal: str) -> None:
        self.editor.show_value(text)
        self.dirty, self.refusal = True, refusal

    def commit(self) -> None:
        if not self.dirty or self.editor.isReadOnly():
            return
        if len(self._values) > 1 and not self.editor.value():
            self.revert()  # the field looks as it did before the typing, so it must not empty every task's value
        else:
            self._write(self.editor.value())

    def revert(self) -> None:
        self.drop_draft()
        self.show_values(self.targets)
        self.typed.emit()

    def drop_draft(self) -> None:
        self.dirty, self.refusal = False, ""

    def reset_value(self) -> None:
        self._write(None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self.entered.emit(self.field.id)
        elif event.type() == QEvent.Type.MouseButtonPress and watched is self.label:
            self.editor.setFocus()
        return False

    def _write(self, text: str | None) -> None:
        typed = self.editor.value()
        self.drop_draft()
        try:
            self.field.write(self._document, self.targets, text)
        except BatchloomError as error:
            self.take_draft(typed, error.problem.message)
            self._show_note()
        else:
            self.revert()

    def _stored(self) -> str | None:
        return next(iter(self._values)) if len(self._values) == 1 else None

    def _on_edited(self) -> None:
        self.dirty, self.refusal = True, ""
        self._show_tick()
        self.typed.emit()

    def _show_note(self) -> None:
        resolved = self._resolved
        if self.refusal:
            self.note.set_text(self.refusal, "error")
        elif self._problem and not self.dirty:
            self.note.set_text(self._problem.message, self._problem.severity)
        elif resolved and not (resolved.failed and self.dirty):  # half of a value is rarely a valid one
            self.note.set_text(f"{resolved}\n{self._passing}".rstrip(), "error" if resolved.failed else "muted")
        else:
            self.note.set_text(self._passing)

    def _make_editor(self, parameters: Offers) -> ValueEdit | TextArea:
        if self.field.multiline:
            return TextArea()
        edit, kind = ValueEdit(), self.field.kind
        edit.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        if isinstance(self.field, ParamField):
            edit.parameters = parameters
        if isinstance(kind, FilePath):
            edit.offer_choices(lambda: paths.in_each_directory(self._document.project, edit.text()))
            edit.add_button("browse", "Browse…", "mdi6.folder-open-outline", self._browse)
        elif isinstance(kind, Flag):
            self._tick = edit.add_button("tick", "Switch", "mdi6.checkbox-blank-outline", self._switch, left=True)
            edit.offer_choices(self._choices)
        elif isinstance(kind, Ladder):
            edit.add_button("editLadder", "Edit the steps…", "mdi6.format-list-numbered", self._edit_ladder)
        elif isinstance(kind, InputName):
            edit.offer_choices(self._inputs)
        elif isinstance(kind.kind if isinstance(kind, Maybe) else kind, Table):
            TablePicker(edit, self._document, lambda: self.targets)
        elif isinstance(kind, Expression):
            edit.columns = self._columns
        elif _has_choices(kind):
            edit.offer_choices(self._choices)
        return edit

    def _choices(self) -> tuple[str, ...]:
        return self.field.kind.choices(self._document.project)

    def _inputs(self) -> list[str]:
        tasks = self._document.hierarchy.tasks.values()
        return [task.name for task in tasks if any(arrow.target in self.targets for arrow in task.arrows)]

    def _columns(self) -> list[str]:
        inputs = (columns for name in self.targets for columns in self._document.columns_into(name).values())
        return list(dict.fromkeys(written_name(name) for columns in inputs for name in columns))

    def _edit_ladder(self) -> None:
        with self._document.refusing():
            ladder_dialog(self, self._document.project, self.editor.value(), self._write).open()

    def _browse(self) -> None:
        folder = isinstance(self.field.kind, FolderPath)
        paths.browse(self, self._document.project, self.editor.value(), self._take_path, folder=folder)

    def _take_path(self, path: Path) -> None:
        self._write(paths.path_value(self._document.project, path))

    def _flag(self, text: str | None) -> bool | None:
        try:
            return Flag().parse(text or self.field.default or "false", self._document.project)
        except ValueError:
            return None

    def _ticked(self) -> bool | None:
        """None when the tasks differ, or a parameter decides."""
        states = {self._flag(text) for text in ([self.editor.value()] if self.dirty else self._values)}
        return states.pop() if len(states) == 1 else None

    def _switch(self) -> None:
        wanted = not self._ticked()
        self._write(None if self.field.default and wanted == self._flag(None) else str(wanted).lower())

    def _show_tick(self) -> None:
        if self._tick:
            ticked = self._ticked()
            name = {True: "checkbox-marked", False: "checkbox-blank-outline", None: "minus-box-outline"}[ticked]
            self._tick.setIcon(theme().icon(f"mdi6.{name}", "accent" if ticked else "muted"))

    def _lay_out(self) -> None:
        left = QWidget()
        left.setMinimumHeight(self.fontMetrics().height() + 8)
        beside = QHBoxLayout(left)
        beside.setContentsMargins(0, 0, 0, 0)
        beside.setSpacing(0)
        beside.addWidget(self.label, 1)
        beside.addWidget(self.reset)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(4)
        grid.setVerticalSpacing(1)
        if isinstance(self.field.kind, FilePath | Expression | Ladder) or (
            self.field.multiline and self.field.editable
        ):
            grid.addWidget(left, 0, 0, 1, 2)  # these values need the whole width
            grid.addWidget(self.editor, 1, 0, 1, 2)
        else:
            grid.addWidget(left, 0, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(self.editor, 0, 1)
        grid.addWidget(self.note, 2, 0, 1, 2)
        grid.setColumnStretch(0, LABEL_SHARE)
        grid.setColumnStretch(1, VALUE_SHARE)


def _has_choices(kind: Kind[object]) -> bool:
    """Asking may be slow, and the answer may be empty only for now."""
    if isinstance(kind, ArgumentValue):
        return kind.argument.type.lower() == "boolean"
    return bool(kind.suggestions) if type(kind) is Text else type(kind).choices is not Kind.choices

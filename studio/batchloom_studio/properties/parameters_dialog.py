"""All the parameters of one task, or the global ones."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHBoxLayout, QVBoxLayout, QWidget

from batchloom.hierarchy import Param
from batchloom.hierarchy.model import PLAIN
from batchloom.problems import BatchloomError
from batchloom.typed_parameters import TYPES
from batchloom_studio.document import Document
from batchloom_studio.properties.editors import ValueEdit
from batchloom_studio.properties.fields import Targets, params_of, set_params
from batchloom_studio.properties.resolving import Resolver
from batchloom_studio.properties.sheet import settings_of
from batchloom_studio.properties.table import EntryTable
from batchloom_studio.properties.typing_strip import TypingStrip
from batchloom_studio.widgets.banner import Banner
from batchloom_studio.widgets.plain import label, named, push_button

NAME, VALUE, PROPAGATE, RESOLVED, TYPE = range(5)

_TASK_INTRO = "A value can use {Name}. A propagated parameter is handed to all the tasks after this one."
_GLOBAL_INTRO = "Every task can use these as {Name}. The option --param of a run overrides one."


class ParametersDialog(QDialog):
    """Its changes are one undo step."""

    def __init__(self, document: Document, targets: Targets, parent: QWidget) -> None:
        super().__init__(parent)
        title = f"Parameters of {targets[0]}" if targets else "Global parameters"
        named(self, "parametersDialog", title)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document = document
        self._targets = targets
        self._stored = params_of(document.hierarchy, targets)[0]
        self._written = list(self._stored)
        """One for each row. Each keeps whatever else its element in the file says."""
        self._task = targets[0] if targets else None
        self._settings = list(settings_of(document.catalog, document.hierarchy, self._task).values())
        self._resolver = Resolver(document, self)
        self.banner = Banner()
        titles = ["Name", "Value", "Propagate", "Resolves to", "Type"]
        self.table = named(EntryTable(titles, "No parameters yet. Choose Add.", self._equip), "parameters", title)
        self.table.setColumnHidden(PROPAGATE, not targets or document.is_package)
        self.table.setColumnHidden(TYPE, document.is_package)
        for column, width in {NAME: 180, TYPE: 125, PROPAGATE: 90, RESOLVED: 260}.items():
            self.table.setColumnWidth(column, width)
        self.table.horizontalHeader().moveSection(TYPE, PROPAGATE)
        self.typing = TypingStrip(document.project)
        self.table.setWordWrap(True)
        self.table.verticalHeader().setMinimumSectionSize(self.table.verticalHeader().defaultSectionSize())
        self._remove = push_button("remove", "&Remove", self._remove_row)
        for param in self._written:
            self._append(param)
        self._at_first = self._params()
        self._lay_out()
        self.table.itemChanged.connect(self._resolve)
        self.table.currentCellChanged.connect(self._show_typing)
        self.typing.edited.connect(self._take_typing)
        self._resolver.resolved.connect(self._show_resolved)
        self._resolve()

    def accept(self) -> None:
        self.table.finish_editing()
        params = tuple(param for param in self._params() if param.key or param.value)
        keys = [param.key.casefold() for param in params]
        try:
            if twice := next((param.key for param in params if keys.count(param.key.casefold()) > 1), None):
                raise BatchloomError("duplicate-parameter", f"'{twice}' is there twice. Names ignore letter case.")
            if params != self._at_first:
                self._warn_of_a_change_outside()
                set_params(self._document, self._targets, [params], "Edit parameters")
        except BatchloomError as error:
            self.banner.show_message(str(error))
        else:
            super().accept()

    def reject(self) -> None:
        """Escape is also how one leaves a cell, so one too many must not cost the changes."""
        self.table.finish_editing()
        if tuple(param for param in self._params() if param.key or param.value) == self._at_first:
            super().reject()
        else:
            self.banner.show_message("The changes are not kept yet.", "warning", {"Discard them": super().reject})

    def _warn_of_a_change_outside(self) -> None:
        """The document follows a checkout while the dialog is open."""
        known, self._stored = self._stored, params_of(self._document.hierarchy, self._targets)[0]
        if known != self._stored:
            message = "Another program has changed these parameters meanwhile. Choose OK again to replace its values."
            raise BatchloomError("changed-outside", message)

    def _lay_out(self) -> None:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        named(buttons, "buttons", "Keep or discard the changes")
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(lambda: self.done(self.DialogCode.Rejected))
        bottom = QHBoxLayout()
        for widget in (push_button("add", "&Add", self.add_row), self._remove):
            bottom.addWidget(widget)
        bottom.addWidget(buttons, 1)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addWidget(label(_TASK_INTRO if self._targets else _GLOBAL_INTRO, "muted", wrap=True))
        layout.addWidget(self.banner)
        layout.addWidget(self.table)
        layout.addWidget(self.typing)
        layout.addLayout(bottom)
        self.resize(960, 480)

    def _equip(self, edit: ValueEdit, row: int, column: int) -> None:
        keys = [param.key.casefold() for param in self._params()]
        if column == NAME:
            edit.offer_choices(
                lambda: [setting.key for setting in self._settings if setting.key.casefold() not in keys]
            )
            return
        if column == TYPE:
            edit.offer_choices(lambda: tuple(TYPES))
            return
        edit.parameters = self._resolver.names
        for setting in self._settings:
            if setting.key.casefold() == keys[row] and (choices := setting.kind.choices(self._document.project)):
                edit.offer_choices(partial(tuple, choices))

    def _append(self, param: Param) -> None:
        row = self.table.rowCount()
        with QSignalBlocker(self.table):
            self.table.insertRow(row)
            self.table.fill(row, NAME, param.key)
            self.table.fill(row, VALUE, param.value)
            self.table.fill(row, TYPE, param.typing.type)
            self.table.fill(row, PROPAGATE, "", editable=False)
            self.table.fill(row, RESOLVED, "", editable=False)
            state = Qt.CheckState.Checked if param.propagate else Qt.CheckState.Unchecked
            self.table.cell(row, PROPAGATE).setCheckState(state)

    def add_row(self) -> None:
        self.table.finish_editing()
        self._written.append(Param("", ""))
        self._append(self._written[-1])
        self._resolve()
        self.table.start_editing(len(self._written) - 1, NAME)

    def _remove_row(self) -> None:
        if (row := self.table.currentRow()) >= 0:
            self.table.finish_editing()
            with QSignalBlocker(self.table):
                self.table.removeRow(row)
            del self._written[row]
            self._resolve()

    def _params(self) -> tuple[Param, ...]:
        cell = self.table.cell
        return tuple(
            replace(
                param,
                key=cell(row, NAME).text().strip(),
                value=cell(row, VALUE).text(),
                typing=param.typing._replace(type=cell(row, TYPE).text().strip()),
                propagate=cell(row, PROPAGATE).checkState() == Qt.CheckState.Checked,
            )
            for row, param in enumerate(self._written)
        )

    def _resolve(self) -> None:
        self._remove.setEnabled(bool(self._written))
        self._resolver.ask(self._task, self._params())
        self._show_typing()

    def _show_typing(self) -> None:
        row = self.table.currentRow()
        self.typing.show_typing(self._params()[row].typing if row >= 0 else PLAIN)

    def _take_typing(self) -> None:
        row = self.table.currentRow()
        self._written[row] = replace(self._written[row], typing=self.typing.typing)
        self._resolve()

    def _show_resolved(self) -> None:
        with QSignalBlocker(self.table):
            for row, param in enumerate(self._params()):
                resolved = self._resolver.resolution.values.get(param.key)
                role = "error" if resolved and resolved.failed else "muted"
                text = "\n".join([resolved.text, *resolved.origins]) if resolved else ""
                self.table.fill(row, RESOLVED, text, role, editable=False)
        self.table.resizeRowsToContents()

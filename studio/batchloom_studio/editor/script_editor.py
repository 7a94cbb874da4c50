"""The editor of one task's script. It only assembles its parts."""

import re
from contextlib import suppress
from functools import partial
from itertools import groupby

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QHelpEvent, QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter, QToolTip, QVBoxLayout, QWidget

from batchloom.assist.colouring import colour
from batchloom.assist.commenting import comment_mark, toggle_comments
from batchloom.assist.hover import explain
from batchloom.assist.reading import Reading
from batchloom.packages.block import INPUTS
from batchloom.problems import BatchloomError
from batchloom.scripts.sections import Content
from batchloom_studio.document import Document
from batchloom_studio.editor.assistant import Assistant, first_facts
from batchloom_studio.editor.binding import Binding
from batchloom_studio.editor.code_view import CodeView
from batchloom_studio.editor.completer import Completer
from batchloom_studio.editor.cycle_notice import CycleNotice
from batchloom_studio.editor.editor_commands import IN_CONTEXT_MENU, editor_commands
from batchloom_studio.editor.find_bar import FindBar
from batchloom_studio.editor.footer import Footer
from batchloom_studio.editor.line_field import LineField
from batchloom_studio.editor.result_pane import ResultPane
from batchloom_studio.editor.sql_tools import SqlTools
from batchloom_studio.editor.squiggles import Squiggles
from batchloom_studio.widgets.banner import Banner
from batchloom_studio.widgets.commands import Command
from batchloom_studio.widgets.plain import named, tooltip
from batchloom_studio.widgets.theme import theme


class ScriptEditor(QWidget):
    def __init__(self, document: Document, task: str) -> None:
        super().__init__()
        named(self, "scriptEditor", "Script editor")
        reading = self._reading = Reading(first_facts(document, task))
        view = self.view = CodeView(partial(colour, reading))
        binding = self._binding = Binding(document, task, view, reading)
        self.assistant = Assistant(document, binding, reading)
        self.find_bar = FindBar(view)
        self.results = ResultPane()
        self.sql_tools = SqlTools(document, binding, view, reading, self.results)
        self._squiggles = Squiggles(document, binding, view)
        self._notice = CycleNotice(document, binding, view, self.results)
        self._trouble = named(Banner(), "scriptTrouble", "Why the script cannot be shown")
        self._footer, self._line_field = Footer(), LineField()
        self._lay_out()
        self.completer = Completer(view, self.assistant, self)
        self._connect()
        binding.read()
        view.select(_place_to_begin(document, task, view.text))
        self._squiggles.draw()
        self._notice.refresh()
        self._follow_facts()

    @property
    def task(self) -> str:
        return self._binding.task

    def commands(self) -> list[Command]:
        return editor_commands(self)

    def go_to_line(self, line: int) -> None:
        start, end = self.view.line_range(line)
        self.view.take_focus()
        self.view.select(end - len(self.view.text[start:end].lstrip()))
        self.view.centre_caret()

    def ask_for_line(self) -> None:
        self._line_field.ask(self.view.lineCount())

    def has_sql(self) -> bool:
        script_format = self._reading.facts.script_format
        sections = filter(None, [*script_format.sections, script_format.plain])
        return any(one.content in (Content.SQL, Content.QUERIES) and one.database != INPUTS for one in sections)

    def has_sections(self) -> bool:
        return len(self._reading.regions) > 1

    def has_comments(self) -> bool:
        return bool(comment_mark(self._reading, self.view.selected[0]))

    def toggle_comments(self) -> None:
        view, (start, end) = self.view, self.view.selected
        if toggled := toggle_comments(self._reading, start, end):
            first, last, text = toggled
            view.edit(first, last, text)
            view.select(*((first, first + len(text)) if start < end else [max(first, end + len(text) - last + first)]))

    def explain_caret(self) -> None:
        view = self.view
        point = view.viewport().mapToGlobal(view.rectangle_at(view.caret).center())
        self._show_hint(point, self._hint(view.caret) or self._hint(max(0, view.caret - 1)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            offset = self.view.offset_at(event.pos())
            self._show_hint(event.globalPos(), "" if offset is None else self._hint(offset))
            return True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            super().keyPressEvent(event)
        elif self.find_bar.isVisible():
            self.find_bar.dismiss()
        else:
            self.results.dismiss()

    def showEvent(self, event: QShowEvent) -> None:
        self.assistant.set_awake(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.assistant.set_awake(False)

    def _lay_out(self) -> None:
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._splitter.addWidget(self.view)
        self._splitter.addWidget(self.results)
        self._footer.row.insertWidget(1, self._line_field)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for widget in (self._trouble, self._notice, self.find_bar, self._splitter, self._footer):
            column.addWidget(widget, int(widget is self._splitter))
        self.setFocusProxy(self.view)

    def _connect(self) -> None:
        self.view.viewport().installEventFilter(self)
        self.view.menu_requested.connect(self._show_menu)
        self.view.moved.connect(self._show_place)
        self._squiggles.changed.connect(self._show_place)
        self._binding.text_changed.connect(self._follow_text)
        self._binding.unreadable.connect(self._show_trouble)
        self.assistant.learned.connect(self._follow_facts)
        self._notice.comparing.connect(self.sql_tools.cancel)
        self.results.opened.connect(self._share_height)
        self.results.closed.connect(self.view.take_focus)
        self._line_field.chosen.connect(self.go_to_line)
        self._line_field.finished.connect(self.view.take_focus)
        self._footer.position.clicked.connect(self.ask_for_line)
        self._footer.expand.clicked.connect(self.sql_tools.expand)
        self._footer.preview.clicked.connect(self.sql_tools.preview)
        self._footer.schema.clicked.connect(lambda: self.assistant.read_schemas(again=True))

    def _follow_text(self) -> None:
        self.view.set_headers([region.header for region in self._reading.regions if region.has_header])
        self.find_bar.follow_text()

    def _follow_facts(self) -> None:
        plain = self._reading.facts.script_format.plain
        self.view.use_tabs(real=bool(plain and plain.tabbed))
        self.view.recolour()
        self._follow_text()
        self._show_place()

    def _show_place(self) -> None:
        caret = min(self.view.caret, len(self._reading.text))
        line, section = self.view.line_of(caret), self._reading.region_at(caret).section
        column = caret - self._reading.line_start(caret) + 1
        self._footer.show_place(line, column, section, self._squiggles.on_line(line))
        self._footer.show_tools(self.assistant.knowledge(section), has_sql=self.has_sql())

    def _show_trouble(self, reason: str) -> None:
        if reason:
            self._trouble.show_message(reason, actions={"Try again": self._binding.read}, closable=False)
        else:
            self._trouble.hide()

    def _share_height(self) -> None:
        self._splitter.setSizes([self.height() * 2 // 5, self.height() * 3 // 5])
        self.view.centre_caret()

    def _hint(self, offset: int) -> str:
        said = [problem.message for problem in self._squiggles.at(offset)]
        return "\n\n".join(filter(None, [*said, explain(self._reading, offset, self.assistant.schema_of)]))

    def _show_hint(self, point: QPoint, text: str) -> None:
        QToolTip.showText(point, tooltip(text), self.view)

    def _show_menu(self, point: QPoint) -> None:
        menu = named(QMenu(self), "scriptMenu", "Script")
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        offered = (one for one in self.commands() if one.group in IN_CONTEXT_MENU and one.enabled())
        for _, group in groupby(offered, lambda command: command.group):
            menu.addSeparator()
            for command in group:
                action = menu.addAction(command.menu_text)
                action.triggered.connect(lambda _=False, run=command.run: run())
                action.setShortcuts([QKeySequence(key) for key in command.shortcuts])
                if command.icon:
                    action.setIcon(theme().icon(command.icon))
        menu.popup(point)


def _place_to_begin(document: Document, task: str, text: str) -> int:
    """In an untouched starting script, the first gap under a hint: typing at the top would spoil its first line."""
    with suppress(BatchloomError):
        if text == document.catalog.find(document.hierarchy.task(task).type).starting_script():
            gap = re.search(r"^--.*\n(?=\n)", text, re.MULTILINE)
            return gap.end() if gap else len(text)
    return 0

"""Find and replace in one script."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QLineEdit, QPushButton

from batchloom.names import counted
from batchloom.problems import BatchloomError
from batchloom_studio.editor.code_view import CodeView
from batchloom_studio.editor.search_field import SearchField, tool_button
from batchloom_studio.widgets.line_label import LineLabel
from batchloom_studio.widgets.plain import named
from batchloom_studio.widgets.theme import theme

_MOST_MARKED = 2_000
_PAUSE_MS = 200
_OWN_KEYS = (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class FindBar(QFrame):
    def __init__(self, view: CodeView) -> None:
        super().__init__()
        named(self, "findBar", "Find and replace")
        self._view = view
        self._field = SearchField("Find")
        self._field.changed.connect(lambda: self._go(view.selected[0]))
        self._replacement = named(QLineEdit(placeholderText="Replace with"), "replacement", "Replace with")
        self._status = named(LineLabel("muted"), "findStatus", "Matches")
        self._recount = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._recount.timeout.connect(self._mark)
        self._lay_out()
        self.hide()

    def open(self, *, replacing: bool) -> None:
        for widget in self._for_replacing:
            widget.setVisible(replacing)
        self.show()
        start, end = self._view.selected
        selected = self._view.text[start:end]
        self._field.begin("" if "\n" in selected or self._field.search().is_pattern else selected)
        self._mark()

    def dismiss(self) -> None:
        self._view.take_focus()
        self.hide()
        self._mark()

    def follow_text(self) -> None:
        if self.isVisible():
            self._recount.start()

    def find_next(self) -> None:
        start, end = self._view.selected
        self._go(end, past=(start, end))

    def find_previous(self) -> None:
        with self._reporting():
            if ranges := self._ranges():
                self._view.select(*ranges[bisect_left(ranges, self._view.selected[:1]) - 1])
            self._mark()

    def replace_one(self) -> None:
        (start, end), search = self._view.selected, self._field.search()
        with self._reporting():
            match = next(search.matches(self._view.text, start), None)
            if match and match.span() == (start, end):
                text = search.replacement(match, self._replacement.text())
                self._view.edit(start, end, text)
                self._view.select(start + len(text))
            self.find_next()

    def replace_all(self) -> None:
        search, text, template = self._field.search(), self._view.text, self._replacement.text()
        with self._reporting():
            if matches := list(search.matches(text)):
                first = done = matches[0].start()
                pieces = []
                for match in matches:
                    pieces += [text[done : match.start()], search.replacement(match, template)]
                    done = match.end()
                self._view.edit(first, done, "".join(pieces))
                self._view.select(first)
            self._recount.stop()
            self._mark()
            self._status.say(f"Replaced {counted(len(matches), 'match', 'matches')}")

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.key() in _OWN_KEYS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _OWN_KEYS:
            super().keyPressEvent(event)
        elif event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif self._replacement.hasFocus():
            self.replace_one()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.find_previous()
        else:
            self.find_next()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, self.height() - 1, self.width(), 1, theme().color("border"))

    def _lay_out(self) -> None:
        finding, replacing = QHBoxLayout(), QHBoxLayout()
        previous = tool_button("findPrevious", "Previous match (Shift+F3)", "mdi6.arrow-up")
        following = tool_button("findNext", "Next match (F3)", "mdi6.arrow-down")
        close = tool_button("closeFind", "Close (Esc)", "mdi6.close")
        one = named(QPushButton("Replace"), "replaceOne", "Replace")
        every = named(QPushButton("Replace all"), "replaceAll", "Replace all")
        runs = (self.find_previous, self.find_next, self.dismiss, self.replace_one, self.replace_all)
        for button, run in zip((previous, following, close, one, every), runs, strict=True):
            button.clicked.connect(run)
        for widget, stretch in ((previous, 0), (following, 0), (self._status, 1), (close, 0)):
            finding.addWidget(widget, stretch)
        replacing.addWidget(one)
        replacing.addWidget(every)
        replacing.addStretch()
        self._for_replacing = (self._replacement, one, every)
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 5, 6, 5)
        grid.setSpacing(4)
        grid.addWidget(self._field, 0, 0)
        grid.addLayout(finding, 0, 1)
        below = QHBoxLayout()
        below.setContentsMargins(0, 0, self._field.sizeHint().width() - self._field.input.sizeHint().width(), 0)
        below.addWidget(self._replacement)
        grid.addLayout(below, 1, 0)
        grid.addLayout(replacing, 1, 1)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(1, 1)
        self.setTabOrder(self._field.input, self._replacement)

    def _ranges(self, most: int | None = None) -> list[tuple[int, int]]:
        return [match.span() for match in islice(self._field.search().matches(self._view.text), most)]

    def _go(self, offset: int, past: tuple[int, int] | None = None) -> None:
        search, text = self._field.search(), self._view.text
        with self._reporting():
            onward = (match for match in search.matches(text, offset) if match.span() != past)
            if match := next(onward, None) or next(search.matches(text), None):
                self._view.select(*match.span())
            self._mark()

    def _mark(self) -> None:
        with self._reporting():
            ranges = self._ranges(_MOST_MARKED + 1) if self.isVisible() else []
            self._view.mark("syntax.match", ranges)
            if len(ranges) > _MOST_MARKED:
                self._status.say(f"More than {_MOST_MARKED:,} matches")
            elif self._view.selected in ranges:
                self._status.say(f"{bisect_right(ranges, self._view.selected):,} of {len(ranges):,}")
            elif ranges:
                self._status.say(counted(len(ranges), "match", "matches"))
            else:
                self._status.say("No matches" if self._field.search().text else "")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except BatchloomError as error:
            self._view.mark("syntax.match", ())
            self._status.say(str(error))

"""The inputs of the grid. Every value is text, so that any of them can be a `{Param}`."""

import re
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QAction, QFocusEvent, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QCompleter, QLineEdit, QSizePolicy, QTextEdit, QWidget

from batchloom.project.passwords import mask
from batchloom_studio.widgets.choices import styled
from batchloom_studio.widgets.plain import tooltip
from batchloom_studio.widgets.theme import theme

_OPEN_REFERENCE = re.compile(r"(?<!\{)\{([\w .#-]*)$")
_REST_OF_REFERENCE = re.compile(r"[\w .#-]*\}")
_LAST_WORD = re.compile(r"\w*$")
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_FITS, _LONGEST_TIP = 18, 1000
_LONGEST = 2**31 - 1  # QLineEdit cuts text at its maxLength without a word

Offers = Callable[[], Sequence[str]]


class ValueEdit(QLineEdit):
    """One line, with a list of choices and completion of parameter names."""

    edited = Signal()
    finished = Signal()
    cancelled = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, maxLength=_LONGEST)
        self.parameters: Offers | None = None
        self.columns: Offers | None = None
        """Offered by Ctrl+Space, in place of the parameters."""
        self._choices: Offers | None = None
        self._completer: QCompleter | None = None
        self._offered = QStringListModel(self)
        self._take: Callable[[str], None] = self.choose
        self.textEdited.connect(self._drop_pasted_line_end)
        self.textEdited.connect(self.edited)
        self.textEdited.connect(self._complete)

    def value(self) -> str:
        return self.text()

    def show_value(self, text: str) -> None:
        if text != self.text():
            self.setText(text)
            self.setCursorPosition(len(text) if self.hasFocus() else 0)
        self.setModified(False)
        self.setToolTip(tooltip(mask(text)[:_LONGEST_TIP]) if len(text) > _FITS else "")

    def choose(self, text: str) -> None:
        self.setText(text)
        self.edited.emit()
        self.finished.emit()

    def add_button(self, name: str, text: str, icon: str, run: Callable[[], object], *, left: bool = False) -> QAction:
        action = QAction(theme().icon(icon, "muted"), text, self)
        action.setObjectName(name)
        action.triggered.connect(lambda: None if self.isReadOnly() else run())
        self.addAction(action, self.ActionPosition.LeadingPosition if left else self.ActionPosition.TrailingPosition)
        return action

    def offer_choices(self, choices: Offers) -> None:
        self._choices = choices
        self.add_button("choices", "Choose (Alt+Down)", "mdi6.chevron-down", self.show_choices)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            if _is_undo(event) and not self.isModified():
                return False
            if _is_completion(event) or event.key() in _ENTER:
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if self._is_offering() and key in (*_ENTER, Qt.Key.Key_Escape, Qt.Key.Key_Tab):
            event.ignore()  # the list acts on it
        elif self.isReadOnly():
            super().keyPressEvent(event)
        elif key in _ENTER:
            self.finished.emit()
        elif key == Qt.Key.Key_Escape:
            self.cancelled.emit()
        elif key == Qt.Key.Key_F4 or (key == Qt.Key.Key_Down and event.modifiers() & Qt.KeyboardModifier.AltModifier):
            self.show_choices()
        elif _is_completion(event):
            self._start_reference()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.finished.emit()

    def _drop_pasted_line_end(self) -> None:
        """A spreadsheet's cell is copied with one, which would be an invisible part of the value."""
        before = self.text()[: self._caret()]
        copied = QGuiApplication.clipboard().text() if before.endswith("\n") else ""
        if copied and before.endswith(copied) and not self.isRedoAvailable():
            with QSignalBlocker(self):
                self.undo()
                self.insert(copied.rstrip("\r\n"))

    def _start_reference(self) -> None:
        if self.columns and self.columns() and not _OPEN_REFERENCE.search(self.text()[: self._caret()]):
            self._complete_column()
        elif self.parameters and _OPEN_REFERENCE.search(self.text()[: self._caret()]):
            self._complete()
        elif self._choices or self.parameters is None:
            self.show_choices()
        else:
            self.insert("{")

    def show_choices(self) -> None:
        if self._choices:
            self.setFocus()
            self._offer(self._choices(), self.choose, self.text())

    def _complete_column(self) -> None:
        typed = _LAST_WORD.findall(self.text()[: self._caret()])[0]

        def insert(name: str) -> None:
            self.cursorBackward(True, len(typed))
            self.insert(name)

        self._offer([name for name in (self.columns or tuple)() if typed.casefold() in name.casefold()], insert)

    def _complete(self) -> None:
        if self.columns and self._is_offering() and not _OPEN_REFERENCE.search(self.text()[: self._caret()]):
            self._complete_column()
            return
        begun = _OPEN_REFERENCE.search(self.text()[: self._caret()]) if self.parameters else None
        typed = begun[1].casefold() if begun else ""
        names = [name for name in self.parameters() if typed in name.casefold()] if begun and self.parameters else []
        self._offer(sorted(names, key=lambda name: not name.casefold().startswith(typed)), self._insert_reference)

    def _insert_reference(self, name: str) -> None:
        before, after = self.text()[: self._caret()], self.text()[self._caret() :]
        rest = _REST_OF_REFERENCE.match(after)
        head = f"{before.rpartition('{')[0]}{{{name}}}"
        self.selectAll()
        self.insert(head + after[rest.end() if rest else 0 :])
        self.setCursorPosition(len(head.encode("utf-16-le")) // 2)

    def _caret(self) -> int:
        """Qt counts UTF-16 units, and Python characters."""
        return len(self.text().encode("utf-16-le")[: 2 * self.cursorPosition()].decode("utf-16-le", "ignore"))

    def _offer(self, texts: Sequence[str], take: Callable[[str], None], current: str = "") -> None:
        if self._completer is None:
            if not texts:
                return
            self._completer = styled(QCompleter(self._offered, self))
            self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
            self._completer.setMaxVisibleItems(12)
            self._completer.setWidget(self)
            self._completer.activated.connect(self._taken)
        popup = self._completer.popup()
        assert popup is not None
        self._take = take
        self._offered.setStringList(list(texts))
        if texts:
            self._completer.complete()
            popup.setCurrentIndex(popup.model().index(texts.index(current) if current in texts else 0, 0))
        else:
            popup.hide()

    def _taken(self, text: str) -> None:
        self._take(text)

    def _is_offering(self) -> bool:
        popup = self._completer.popup() if self._completer else None
        return popup is not None and popup.isVisible()


class TextArea(QTextEdit):
    """Plain text that is as tall as its lines, up to a few."""

    edited = Signal()
    finished = Signal()
    cancelled = Signal()

    MOST_LINES = 7

    def __init__(self) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(2)
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)
        self._showing = False
        self.textChanged.connect(self._on_text_changed)

    def value(self) -> str:
        """Not toPlainText, which turns a no-break space into a space, in a SQL string too."""
        return re.sub("[\N{PARAGRAPH SEPARATOR}\N{LINE SEPARATOR}]", "\n", self.document().toRawText())

    def show_value(self, text: str) -> None:
        if text != self.value():
            self._showing = True
            self.setPlainText(text)
            self._showing = False
        self.document().setModified(False)

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().lineSpacing()
        height = min(max(int(self.document().size().height()), line + 4), self.MOST_LINES * line + 4)
        return QSize(100, height + self.contentsMargins().top() + self.contentsMargins().bottom())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def event(self, event: QEvent) -> bool:
        overriding = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)
        if overriding and isinstance(event, QKeyEvent) and _is_undo(event) and not self.document().isModified():
            return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.finished.emit()

    def _on_text_changed(self) -> None:
        if not self._showing:
            self.edited.emit()


def _is_undo(event: QKeyEvent) -> bool:
    """An input that holds no typing of its own leaves these keys to the hierarchy's undo stack."""
    return event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)


def _is_completion(event: QKeyEvent) -> bool:
    return event.key() == Qt.Key.Key_Space and bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)

"""The text widget. Only this module knows Scintilla, whose positions count bytes; all others count characters."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QPaintEvent
from PySide6.QtWidgets import QApplication, QFrame, QWidget
from pyside6_scintilla import Scintilla, ScintillaEdit

from batchloom.assist.colouring import Span, Style
from batchloom.names import counted
from batchloom_studio.editor.keys import types_or_moves
from batchloom_studio.widgets.code_font import code_font
from batchloom_studio.widgets.plain import named
from batchloom_studio.widgets.theme import theme

_STYLES = {style: number for number, style in enumerate(Style, 1)}
_ROLES = {Style.ADDED: "status.ok", Style.REMOVED: "error"}
_DEFAULT_STYLE, _NUMBER_STYLE = 32, 33
_NUMBER_MARGIN, _FOLD_MARGIN = 0, 1
_OPEN_MARKER, _FOLDED_MARKER = 0, 1
_INDICATORS = {"info": 8, "warning": 9, "error": 10, "syntax.match": 11}
_PAIR_INDICATOR = 12
_CHARACTERS = Scintilla.LineCharacterIndexType.Utf32
_MOST_COLOURED = 50_000  # characters at a time, so that one enormous line does not slow typing
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_RECOLOUR_MS = 120
_NARROWEST_TAB = 20  # pixels; a narrower one has no room for its arrow


class CodeView(ScintillaEdit):
    edited = Signal(int, int)
    """Once for each thing that the user does to the text, with the lengths of the untouched head and tail."""
    typed = Signal(str)
    """After `edited`, when a key did it: the character, or empty for a deletion."""
    menu_requested = Signal(QPoint)
    moved = Signal()
    """The caret or the scroll position."""

    def __init__(self, colour: Callable[[int, int], Iterable[Span]], *, numbered: bool = True) -> None:
        super().__init__()
        named(self, "scriptText", "Script")
        self.text = ""
        self._colour, self._numbered = colour, numbered
        self._coloured: list[tuple[int, int]] = []
        self._headers: list[int] = []
        self._touched: list[tuple[int, int]] = []
        self._length = 0
        self._centring = self._lines_moved = False
        self._recolour_soon = QTimer(self, singleShot=True, interval=_RECOLOUR_MS)
        self._recolour_soon.timeout.connect(self.recolour)
        self._typed_in: set[int] = set()
        self._configure()
        self._apply_theme()
        theme().changed.connect(self._apply_theme)
        self.modified.connect(self._note_change)
        self.updateUi.connect(self._follow_caret)
        self.marginClicked.connect(self._click_margin)

    def use_tabs(self, *, real: bool) -> None:
        """Where tabs part fields, they are typed as such, and drawn so that spaces cannot pass for them."""
        self.setUseTabs(real)
        self.setTabWidth(12 if real else 4)
        self.setTabMinimumWidth(_NARROWEST_TAB if real else 2)
        self.setViewWS(Scintilla.WhiteSpace.VisibleAlways if real else Scintilla.WhiteSpace.Invisible)

    def take_focus(self) -> None:
        QWidget.setFocus(self)

    @property
    def caret(self) -> int:
        return self._offset(self.currentPos())

    @property
    def selected(self) -> tuple[int, int]:
        return self._offset(self.selectionStart()), self._offset(self.selectionEnd())

    def select(self, anchor: int, caret: int | None = None) -> None:
        end = self._position(anchor if caret is None else caret)
        self._unfold_at(self.lineFromPosition(end))
        self.setSel(self._position(anchor), end)
        self.chooseCaretX()

    def centre_caret(self) -> None:
        """At the next painting, as an editor that has just been opened has no height yet."""
        self._centring = True
        self.viewport().update()

    def line_of(self, offset: int) -> int:
        """Lines count from 1."""
        return self.lineFromIndexPosition(offset, _CHARACTERS) + 1

    def line_range(self, line: int) -> tuple[int, int]:
        index = max(0, min(line, self.lineCount()) - 1)
        return self._offset(self.positionFromLine(index)), self._offset(self.lineEndPosition(index))

    def offset_at(self, point: QPoint) -> int | None:
        position = self.charPositionFromPointClose(point.x(), point.y())
        return self._offset(position) if position >= 0 else None

    def rectangle_at(self, offset: int) -> QRect:
        position = self._position(offset)
        return QRect(self.pointXFromPosition(position), self.pointYFromPosition(position), 1, self.textHeight(0))

    def style_of(self, offset: int) -> Style | None:
        shown = self.styleAt(self._position(offset))
        return next((style for style, number in _STYLES.items() if number == shown), None)

    def put(self, start: int, end: int, text: str) -> None:
        """Follows a change that was made elsewhere, so `edited` stays silent."""
        locked = self.readOnly()
        self.setReadOnly(False)
        self._replace(start, end, text)
        self.setReadOnly(locked)
        self._take_changes()

    def edit(self, start: int, end: int, text: str) -> None:
        self._replace(start, end, text)
        self.finish_change()

    def paste(self) -> None:
        """Scintilla's own crashes on a clipboard that has never held anything."""
        if (text := QApplication.clipboard().text()) and not self.readOnly():
            self._replace(*self.selected, text.replace("\r\n", "\n").replace("\r", "\n"))
            self.gotoPos(self.targetEnd())
            self.chooseCaretX()

    def finish_change(self) -> None:
        if untouched := self._take_changes():
            self.edited.emit(*untouched)

    def recolour(self) -> None:
        self._coloured = []
        self.viewport().update()

    def mark(self, role: str, ranges: Iterable[tuple[int, int]]) -> None:
        """Replaces the squiggles of a severity, or the highlights of `syntax.match`."""
        self.setIndicatorCurrent(_INDICATORS[role])
        self.indicatorClearRange(0, self.length())
        for start, end in ranges:
            first = self._position(start)
            self.indicatorFillRange(first, self._position(end) - first)

    def is_marked(self, role: str, offset: int) -> bool:
        return bool(self.indicatorValueAt(_INDICATORS[role], self._position(offset)))

    def set_headers(self, offsets: Sequence[int]) -> None:
        """Each header folds the lines up to the next one."""
        headers = [self.line_of(offset) - 1 for offset in offsets]
        if headers == self._headers and not self._lines_moved:
            return
        self._headers, self._lines_moved = headers, False
        self._show_folds(self._folded() - {self._header_above(self.lineFromPosition(self.currentPos()) - 1)})

    def toggle_fold(self, line: int) -> None:
        self._fold(self._folded() ^ {self._header_above(line - 1)})

    def toggle_all_folds(self) -> None:
        self._fold(set() if self._folded() else set(self._headers))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(types_or_moves(event))
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape or not types_or_moves(event):
            event.ignore()
            return
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            start = self.selected[0]
            line = self.text[self.text.rfind("\n", 0, start) + 1 : start]
            self.replaceSel("\n" + line[: len(line) - len(line.lstrip(" \t"))])
            self.chooseCaretX()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste()
        else:
            super().keyPressEvent(event)
        if self._touched:
            self.finish_change()
            self.typed.emit("" if event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete) else event.text())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        at_caret = self.viewport().mapToGlobal(self.rectangle_at(self.caret).bottomLeft())
        self.menu_requested.emit(event.globalPos() if event.reason() == event.Reason.Mouse else at_caret)

    def paintEvent(self, event: QPaintEvent) -> None:
        self._fit_margins()  # also after a zoom, whose signal the binding hides behind a method
        if self._centring:
            self._centring = False
            self.verticalCentreCaret()
        # Scintilla would have everything above the view coloured too, which takes a second in a long script.
        if not self._touched:
            visible = list(self._visible_lines())
            stale = visible if visible != self._coloured else [(line, line) for line in self._typed_in]
            self._coloured, self._typed_in = visible, set()
            for first, last in stale:
                start = self.line_range(first)[0]
                self._paint_styles(start, min(self.line_range(last)[1], start + _MOST_COLOURED))
        super().paintEvent(event)

    def _configure(self) -> None:
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setUndoCollection(False)  # the document has the one undo stack
        self.setEOLMode(Scintilla.EndOfLine.Lf)
        self.setModEventMask(Scintilla.ModificationFlags.InsertText | Scintilla.ModificationFlags.DeleteText)
        self.allocateLineCharacterIndex(_CHARACTERS)
        self.usePopUp(Scintilla.PopUp.Never)
        self.setLayoutCache(Scintilla.LineCache.Page)
        self.setUseTabs(False)
        self.setTabWidth(4)
        self.setBackSpaceUnIndents(True)
        self.setScrollWidth(1)
        self.setScrollWidthTracking(True)
        self.setYCaretPolicy(Scintilla.CaretPolicy.Slop | Scintilla.CaretPolicy.Even, 3)
        self.setExtraAscent(2)
        self.setExtraDescent(1)
        self.setCaretWidth(2)
        self.setCaretLineVisibleAlways(True)
        self.setMarginLeft(4)
        self.setMarginSensitiveN(_FOLD_MARGIN, True)
        self.setMarginTypeN(_FOLD_MARGIN, Scintilla.MarginType.Back)
        self.setMarginCursorN(_FOLD_MARGIN, Scintilla.CursorShape.Arrow)
        for marker, sign in ((_OPEN_MARKER, "▾"), (_FOLDED_MARKER, "▸")):
            self.send(Scintilla.Message.MarkerDefine, marker, Scintilla.MarkerSymbol.Character + ord(sign))
        self.eOLAnnotationSetVisible(Scintilla.EOLAnnotationVisible.Stadium)
        self.braceHighlightIndicator(True, _PAIR_INDICATOR)
        self.indicSetStyle(_PAIR_INDICATOR, Scintilla.IndicatorStyle.StraightBox)
        for indicator in _INDICATORS.values():
            self.indicSetStyle(indicator, Scintilla.IndicatorStyle.SquigglePixmap)
        match = _INDICATORS["syntax.match"]
        self.indicSetStyle(match, Scintilla.IndicatorStyle.FullBox)
        self.indicSetUnder(match, True)
        self.indicSetAlpha(match, 255)
        self.indicSetOutlineAlpha(match, 255)

    def _apply_theme(self) -> None:
        self.setWhitespaceFore(True, _ink("border"))
        self.styleSetFont(_DEFAULT_STYLE, code_font().family())
        self.styleSetSize(_DEFAULT_STYLE, max(10, code_font().pointSize()))
        self.styleSetFore(_DEFAULT_STYLE, _ink("text"))
        self.styleSetBack(_DEFAULT_STYLE, _ink("syntax.background"))
        self.styleClearAll()
        for style, number in _STYLES.items():
            self.styleSetFore(number, _ink(_ROLES.get(style, f"syntax.{style}")))
        self.styleSetBold(_STYLES[Style.SECTION], True)
        self.styleSetFore(_NUMBER_STYLE, _ink("syntax.margin"))
        self.styleSetBack(_NUMBER_STYLE, _ink("syntax.background"))
        for marker in (_OPEN_MARKER, _FOLDED_MARKER):
            self.markerSetFore(marker, _ink("syntax.margin"))
            self.markerSetBack(marker, _ink("syntax.background"))
        for role, indicator in [*_INDICATORS.items(), ("accent", _PAIR_INDICATOR)]:
            self.indicSetFore(indicator, _ink(role))
        self.setElementColour(Scintilla.Element.Caret, _ink("text", 255))
        self.setElementColour(Scintilla.Element.CaretLineBack, _ink("syntax.current_line", 255))
        self.setSelectionLayer(Scintilla.Layer.OverText)
        for element in (Scintilla.Element.SelectionBack, Scintilla.Element.SelectionInactiveBack):
            self.setElementColour(element, _ink("accent", 70))
        self._fit_margins()

    def _fit_margins(self) -> None:
        digits = max(3, len(str(self.lineCount()))) + 1 if self._numbered else 0
        for margin, sample in ((_NUMBER_MARGIN, "9" * digits), (_FOLD_MARGIN, "99")):
            if (width := self.textWidth(_NUMBER_STYLE, sample)) != self.marginWidthN(margin):
                self.setMarginWidthN(margin, width)

    def _offset(self, position: int) -> int:
        line = self.lineFromPosition(position)
        before = self.countCharacters(self.positionFromLine(line), position)
        return self.indexPositionFromLine(line, _CHARACTERS) + before

    def _position(self, offset: int) -> int:
        line = self.line_of(offset) - 1
        return self.positionFromLine(line) + _size(self.text[self.indexPositionFromLine(line, _CHARACTERS) : offset])

    def _replace(self, start: int, end: int, text: str) -> None:
        self.setTargetRange(self._position(start), self._position(end))
        self.replaceTarget(_size(text), text)

    def _note_change(self, _flags: int, position: int, _length: int, lines_added: int, *_: object) -> None:
        self._lines_moved |= bool(lines_added)
        if not self._touched:  # a drop or an input method changes the text outside any key press
            QTimer.singleShot(0, self, self.finish_change)
        inserted, self._length = max(0, self.length() - self._length), self.length()
        self._touched.append((position, self._length - position - inserted))

    def _take_changes(self) -> tuple[int, int] | None:
        """Fetches only what lies between the untouched head and tail, and gives their lengths."""
        if not self._touched:
            return None
        first, tail = (min(bytes_kept) for bytes_kept in zip(*self._touched, strict=True))
        self._touched, last = [], self._length - tail
        head, tail = self._offset(first), self._offset(self._length) - self._offset(last)
        middle = str(self.get_text_range(first, last).data(), "utf-8", "replace") if first < last else ""
        self.text = "".join([self.text[:head], middle, self.text[len(self.text) - tail :]])
        line = self.line_of(head)
        if self._lines_moved or "\n" in middle or not any(low <= line <= high for low, high in self._coloured):
            self.recolour()
        else:  # a keystroke seldom changes the colours of other lines, so those wait for a pause
            self._typed_in.add(line)
            self._recolour_soon.start()
        return head, tail

    def _visible_lines(self) -> Iterator[tuple[int, int]]:
        rows = range(self.firstVisibleLine(), self.firstVisibleLine() + self.linesOnScreen() + 2)
        lines = sorted({min(self.docLineFromVisible(row), self.lineCount() - 1) for row in rows})
        for _, run in groupby(enumerate(lines), lambda numbered: numbered[1] - numbered[0]):
            adjacent = [line + 1 for _, line in run]
            yield adjacent[0], adjacent[-1]

    def _paint_styles(self, start: int, end: int) -> None:
        styles = ["\0"] * (end - start)
        for span in self._colour(start, end):
            first, last = max(span.start, start) - start, min(span.end, end) - start
            styles[first : max(first, last)] = chr(_STYLES[span.style]) * (last - first)
        for wide in _NOT_ASCII.finditer(text := self.text[start:end]):
            styles[wide.start()] *= _size(wide[0])
        self.startStyling(self._position(start), 0)
        self.setStylingEx(_size(text), "".join(styles))

    def _follow_caret(self) -> None:
        caret = self.currentPos()
        self._unfold_at(self.lineFromPosition(caret))
        brackets = (position for position in (caret - 1, caret) if self.charAt(position) in (ord("("), ord(")")))
        pairs = ((position, self.braceMatch(position, 0)) for position in brackets)
        self.braceHighlight(*next((pair for pair in pairs if pair[1] >= 0), (-1, -1)))
        self.moved.emit()

    def _click_margin(self, position: int) -> None:
        if (line := self.lineFromPosition(position)) in self._headers:
            self.toggle_fold(line + 1)

    def _header_above(self, line: int) -> int:
        return max((header for header in self._headers if header <= line), default=-1)

    def _folded(self) -> set[int]:
        return {header for header in self._headers if not self.lineVisible(header + 1)}

    def _unfold_at(self, line: int) -> None:
        if not self.lineVisible(line):
            self._show_folds(self._folded() - {self._header_above(line)})

    def _fold(self, folded: set[int]) -> None:
        self._show_folds(folded)
        if not self.lineVisible(line := self.lineFromPosition(self.currentPos())):
            self.gotoPos(self.lineEndPosition(self._header_above(line)))

    def _show_folds(self, folded: set[int]) -> None:
        """Hides lines directly: Scintilla's own folding wants a level kept up for every line."""
        if not self.allLinesVisible():
            self.showLines(0, self.lineCount() - 1)
        self.markerDeleteAll(-1)
        self.eOLAnnotationClearAll()
        for header, end in zip(self._headers, [*self._headers[1:], self.lineCount()], strict=False):
            if hidden := end - header - 1:
                self.markerAdd(header, _FOLDED_MARKER if header in folded else _OPEN_MARKER)
            if hidden and header in folded:
                self.hideLines(header + 1, end - 1)
                self.eOLAnnotationSetText(header, counted(hidden, "line"))
                self.eOLAnnotationSetStyle(header, _NUMBER_STYLE)


def _size(text: str) -> int:
    return len(text.encode())


def _ink(role: str, alpha: int = 0) -> int:
    """As a signed 32-bit number, which is all that the binding takes on Windows."""
    colour = theme().color(role)
    return int.from_bytes([colour.red(), colour.green(), colour.blue(), alpha], "little", signed=True)

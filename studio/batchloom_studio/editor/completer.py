"""Opens, narrows and closes the list of suggestions as the user types."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from batchloom.assist.completion import complete, opens_a_choice, replaced_end, selected_after, why_nothing
from batchloom_studio.editor.assistant import Assistant
from batchloom_studio.editor.code_view import CodeView
from batchloom_studio.editor.suggestion_list import SuggestionList

_Key = Qt.Key
_STEPS: dict[int, int] = {_Key.Key_Up: -1, _Key.Key_Down: 1, _Key.Key_PageUp: -8, _Key.Key_PageDown: 8}
_ENTER = (_Key.Key_Return, _Key.Key_Enter)


class Completer(QObject):
    def __init__(self, view: CodeView, assistant: Assistant, parent: QWidget) -> None:
        super().__init__(parent)
        self.list = SuggestionList(parent)
        self._view, self._assistant, self._parent = view, assistant, parent
        self._asked = self._awaited = False
        self._place = (0, 0, 0)
        view.installEventFilter(self)
        view.typed.connect(self._follow_typing)
        view.moved.connect(self._close_if_moved)
        assistant.learned.connect(self._refresh)
        self.list.chosen.connect(self._accept)

    def open(self) -> None:
        self._view.take_focus()
        self._view.scrollCaret()
        self._assistant.read_schemas()
        self._asked = True
        self._show(explain_nothing=True)

    def close(self) -> None:
        self._asked = self._awaited = False
        self.list.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide, QEvent.Type.Resize):
            self.close()
        elif event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and self.list.isVisible():
            return self._press(event)
        return False

    def _press(self, event: QKeyEvent) -> bool:
        key, chosen = event.key(), self.list.current
        if key == _Key.Key_Escape:
            self.close()
            return True
        if chosen is None or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        if key in _STEPS:
            self.list.move_choice(_STEPS[key])
            return True
        # Who has typed a word in full, or a brace that may open a block of CSS or JSON, means Enter as a new line.
        typed = self._view.text[chosen.start : self._view.caret]
        opens_block = typed == "{" and not self._asked and chosen is self.list.offered[0]
        if key == _Key.Key_Tab or (key in _ENTER and not opens_block and typed.casefold() != chosen.text.casefold()):
            self._accept()
            return True
        return False

    def _accept(self) -> None:
        chosen, view = self.list.current, self._view
        self.close()
        if chosen:
            view.edit(chosen.start, replaced_end(view.text, view.caret, chosen), chosen.text)
            view.select(*selected_after(chosen))

    def _follow_typing(self, character: str) -> None:
        """`character` is empty for a deletion."""
        if character and opens_a_choice(self._assistant.reading, self._view.caret):
            if character == ".":
                self._assistant.read_schemas()
            self._show()
        elif (self.list.isVisible() or self._awaited) and self._continues_name(character):
            self._show()
        else:
            self.close()

    def _continues_name(self, character: str) -> bool:
        if character:
            return character.isalnum() or character in "_$#."
        return self._view.caret > min((one.start for one in self.list.offered), default=self._view.caret) - self._asked

    def _refresh(self) -> None:
        if self.list.isVisible() or (self._awaited and self._place == self._current_place()):
            self._show(explain_nothing=self._asked and not self.list.offered, keep_choice=True)

    def _close_if_moved(self) -> None:
        if self.list.isVisible() and self._place != self._current_place():
            self.close()

    def _current_place(self) -> tuple[int, int, int]:
        return self._view.caret, self._view.firstVisibleLine(), len(self._view.text)

    def _show(self, *, explain_nothing: bool = False, keep_choice: bool = False) -> None:
        view, assistant = self._view, self._assistant
        offered = complete(assistant.reading, view.caret, assistant.schema_of, strict=not self._asked)
        self._place = self._current_place()
        if not offered and not explain_nothing:
            self.close()
            knowledge = assistant.knowledge(assistant.reading.region_at(view.caret).section)
            self._awaited = bool(knowledge and knowledge.reading)
            return
        anchor = view.rectangle_at(offered[0].start if offered else view.caret)
        anchor.moveTopLeft(view.viewport().mapTo(self._parent, anchor.topLeft()))
        self.list.offer(offered, anchor, "" if offered else self._reason(), keep_choice=keep_choice)

    def _reason(self) -> str:
        reading, caret = self._assistant.reading, self._view.caret
        knowledge = self._assistant.knowledge(reading.region_at(caret).section)
        if knowledge and knowledge.reading:
            return f"Reading the tables of {knowledge.name}…"
        failure = knowledge.failure if knowledge and not knowledge.schema.tables else ""
        return f"No suggestions. {why_nothing(reading, caret) or failure}".strip()

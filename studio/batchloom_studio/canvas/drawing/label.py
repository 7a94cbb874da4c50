"""A few words and glyphs on a card's top left edge."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from batchloom_studio.canvas.drawing import ink

LABEL_BOUNDS = QRectF(6, -17, 174, 26)

_ROLE = "canvas.gate"


class Label(NamedTuple):
    text: str
    brief: str
    """In its place where the view is zoomed out, and the letters are larger."""
    glyphs: tuple[str, ...] = ()
    beside_a_tag: bool = False

    def draw(self, painter: QPainter, *, compact: bool) -> None:
        text, size, top = (self.brief, 16, -16) if compact else (self.text, 10, -8)
        widest = 124 if self.beside_a_tag and not compact else 170
        padding, step = size / 2, size + 3
        width_of, frame = ink.metrics(size, True).horizontalAdvance, 2 * padding + len(self.glyphs) * step
        if frame + width_of(text) + 3 > widest:  # the phase gives way, as the cards around it tell it too
            text = text.removeprefix(f"{self.brief} · ")
        pill = QRectF(8, top, min(frame + (width_of(text) + 3 if text else 0), widest), size + 5)
        painter.setPen(ink.pen(_ROLE, share=0.45))
        painter.setBrush(ink.blend(_ROLE, 0.1))
        painter.drawRoundedRect(pill, 4, 4)
        room = pill.adjusted(padding, 0, -padding, 0)
        for glyph in self.glyphs:
            ink.draw_glyph(painter, QPointF(room.x() + step / 2 - 1, room.center().y()), glyph, _ROLE, size + 2)
            room.adjust(step, 0, 0, 0)
        ink.draw_line(painter, room.adjusted(1, 0, 1, 0), text, _ROLE, size, bold=True)

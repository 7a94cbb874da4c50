"""The items for notes and groups. Each is known by its place in the list that it came from."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsRectItem

from batchloom.hierarchy import Position
from batchloom_studio.canvas.drawing import ink
from batchloom_studio.canvas.drawing.card import BADGE, BODY, Badge, draw_blank, draw_tile, heading, large_name
from batchloom_studio.canvas.drawing.geometry import GROUP_HEADER, GROUP_MARGINS, RADIUS, card_box, corner, grown

MIN_NOTE_WIDTH = 80

_PADDING = 10
_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextExpandTabs
_TEXT_SIZE = 12


class NoteItem(QGraphicsRectItem):
    def __init__(self, index: int) -> None:
        super().__init__()
        self.setZValue(-1)
        self.index = index
        self.text = ""
        self.box = QRectF()

    def show_text(self, text: str, position: Position, width: float) -> None:
        width = max(width, MIN_NOTE_WIDTH)
        needed = ink.metrics(_TEXT_SIZE).boundingRect(QRectF(0, 0, width - 2 * _PADDING, 1e6), _WRAPPED, text or " ")
        self.text = text
        # A word that cannot be broken widens the note, where it would otherwise be cut off.
        self.box = QRectF(*position, max(width, needed.width() + 2 * _PADDING), needed.height() + 2 * _PADDING)
        self.setRect(self.box)

    def draw(self, painter: QPainter, *, compact: bool) -> None:
        painter.setPen(ink.pen("warning", share=0.3, base="canvas.note"))
        painter.setBrush(ink.color("canvas.note"))
        painter.drawRoundedRect(grown(self.box, -0.5), 4, 4)
        painter.setFont(ink.font(_TEXT_SIZE))
        painter.setPen(ink.color("text"))
        painter.drawText(self.box.adjusted(_PADDING, _PADDING, -_PADDING, 0), _WRAPPED, self.text)


class GroupItem(QGraphicsRectItem):
    """A frame around its members or, collapsed, one card in their place."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self.index = index
        self.title = ""
        self.detail = ""
        self.members: Sequence[str] = ()
        self.collapsed = False
        self.badge: Badge | None = None
        self.box = QRectF()

    @property
    def handle(self) -> QRectF:
        return self.box if self.collapsed else QRectF(self.box.x(), self.box.y(), self.box.width(), GROUP_HEADER)

    @property
    def toggle(self) -> QRectF:
        """Where a click collapses or expands it."""
        return QRectF(self.box.x(), self.box.y(), 44 if self.collapsed else GROUP_HEADER, self.handle.height())

    def redraw_corner(self, painter: QPainter, zoom: float) -> None:
        if self.badge and self.collapsed:
            ink.draw_badge(painter, self.box.topLeft() + BADGE, self.badge.glyph, self.badge.role)

    def enclose(self, members: QRectF) -> None:
        self.box = card_box(corner(members)) if self.collapsed else members.marginsAdded(GROUP_MARGINS)
        self.setVisible(not members.isNull())
        self.setZValue(1 if self.collapsed else -2)
        self.setRect(grown(self.box, 12))

    def draw(self, painter: QPainter, *, compact: bool) -> None:
        painter.save()
        painter.translate(self.box.topLeft())
        (self._draw_card if self.collapsed else self._draw_frame)(painter, compact)
        painter.restore()

    def _draw_card(self, painter: QPainter, compact: bool) -> None:
        for depth in (2, 1, 0):
            draw_blank(painter, BODY.adjusted(6 * depth, 4 * depth, -6 * depth, 4 * depth))
        draw_tile(painter, "mdi6.chevron-right", "muted")
        room = BODY.adjusted(6, 0, 0, 0)
        lines = large_name(room, self.title, "text") if compact else heading(BODY, self.title, self.detail)
        ink.draw_lines(painter, lines)
        if self.badge:
            ink.draw_badge(painter, BADGE, self.badge.glyph, self.badge.role)

    def _draw_frame(self, painter: QPainter, compact: bool) -> None:
        painter.setPen(ink.pen("canvas.card_border", share=0.6, base="canvas.group"))
        painter.setBrush(ink.color("canvas.group", 0.75))
        painter.drawRoundedRect(grown(QRectF(QPointF(), self.box.size()), -0.5), RADIUS + 4, RADIUS + 4)
        ink.draw_glyph(painter, QPointF(20, 18), "mdi6.chevron-down", "muted", 20)
        header = QRectF(34, 2, self.box.width() - 44, GROUP_HEADER)
        ink.draw_line(painter, header, self.title, "muted", 20 if compact else 13, bold=True)

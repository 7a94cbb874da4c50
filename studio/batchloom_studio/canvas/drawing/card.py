"""The item for one node."""

import re
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from batchloom.hierarchy import Position
from batchloom.hierarchy.layout import CARD_HEIGHT, CARD_WIDTH
from batchloom_studio.canvas.drawing import ink
from batchloom_studio.canvas.drawing.geometry import RADIUS, card_box, grown
from batchloom_studio.canvas.drawing.label import Label

COMPACT_ZOOM = 0.62
"""Below this the second line is too small to read, so the name takes its room."""

BODY = QRectF(0, 0, CARD_WIDTH, CARD_HEIGHT)
BADGE = QPointF(CARD_WIDTH - 5, 3)
BOUNDS = BODY.adjusted(-2, -17, 12, 4)
_BARE_BOUNDS = BODY.adjusted(0, 0, 0, 2)
_LARGE = 22
_BETWEEN_WORDS = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[\s_.-])(?=\w)")
_SHADOW = QColor(0, 0, 0, 22)


class Face(NamedTuple):
    icon: str
    tint: str
    """A role of the palette, like every colour here."""
    tag: str = ""


class Badge(NamedTuple):
    glyph: str
    role: str
    urgent: bool = False
    """Shown however far the view is zoomed out."""


class Mark(NamedTuple):
    """A state drawn over the card: its frame, and words in place of the second line."""

    role: str
    text: str
    tag: str = ""
    progress: float | None = None
    dashed: bool = False
    faded: bool = False

    @property
    def far_role(self) -> str:
        return "canvas.grid" if self.faded else self.role


class Plate(NamedTuple):
    """All of a card but its words and its progress. Many cards share one, so it is painted once and then copied."""

    icon: str
    tint: str
    frame: str | None
    dashed: bool
    faded: bool
    badge: Badge | None
    tag: str

    @property
    def bounds(self) -> QRectF:
        return BOUNDS if self.badge or self.tag else _BARE_BOUNDS

    def draw(self, painter: QPainter, *, compact: bool) -> None:
        if self.frame is None:
            draw_blank(painter, BODY, 2 if compact else 1)
        else:
            width = 1 if self.faded else 4 if compact else 2
            painter.setPen(ink.pen(self.frame, width, (6, 4) if self.dashed else ()))
            tinted = ink.blend(self.frame, 0.2 if compact else 0.09)
            painter.setBrush(ink.color("canvas.background") if self.faded else tinted)
            painter.drawRoundedRect(grown(BODY, -width / 2), RADIUS, RADIUS)
        if compact:
            ink.draw_glyph(painter, QPointF(21, 28), self.icon, self.tint, 26)
        else:
            draw_tile(painter, self.icon, self.tint)
        self.draw_corner(painter, compact=compact)

    def draw_corner(self, painter: QPainter, *, compact: bool) -> None:
        if self.tag and not compact:
            width = ink.metrics(10, True).horizontalAdvance(self.tag) + 13
            pill = QRectF(CARD_WIDTH - 20 - width, -7, width, 15)
            ink.fill(painter, pill, ink.color(self.frame or "status.held"), 7.5)
            ink.draw_line(painter, pill.adjusted(6.5, 0, 0, 0), self.tag, "canvas.card", 10, bold=True)
        if self.badge:
            ink.draw_badge(painter, BADGE, self.badge.glyph, self.badge.role, 30 if compact else 20)
        elif self.tag and compact and self.frame is None:
            ink.draw_badge(painter, BADGE, "mdi6.pause-circle", "status.held", 30)


class Card:
    """Painted by `painting`, together with the others in view."""

    label: Label | None = None
    is_shown = True
    place = Position(0, 0)
    box = BODY

    def __init__(self, key: str, face: Face) -> None:
        self.key = key
        self.face = face
        self.badge: Badge | None = None
        self.mark: Mark | None = None
        self._lines: tuple[object, list[ink.Line]] = (None, [])

    @property
    def urgent(self) -> bool:
        return self.badge is not None and self.badge.urgent

    @property
    def plate(self) -> Plate:
        face, mark = self.face, self.mark
        if mark is None:
            return Plate(face.icon, face.tint, None, False, False, self.badge, face.tag)
        tint = "disabled" if mark.faded else face.tint
        return Plate(face.icon, tint, mark.role, mark.dashed, mark.faded, self.badge, mark.tag)

    @property
    def fitted_label(self) -> Label | None:
        return self.label._replace(beside_a_tag=True) if self.label and self.plate.tag else self.label

    def put_at(self, position: Position) -> None:
        self.place, self.box = position, card_box(position)

    @property
    def bounds(self) -> QRectF:
        return BOUNDS.translated(*self.place)

    def lines(self, detail: str | None) -> list[ink.Line]:
        """In the scene. Without a detail, the name takes all the room."""
        role = "muted" if self.mark and self.mark.faded else "text"
        if self._lines[0] != (state := (self.place, role, detail)):
            lines = (
                large_name(self.box, self.key, role) if detail is None else heading(self.box, self.key, detail, role)
            )
            self._lines = state, lines
        return self._lines[1]

    def draw_progress(self, painter: QPainter) -> None:
        if self.mark and self.mark.progress is not None:
            track = self.box.adjusted(12, CARD_HEIGHT - 8, -12, -4)
            ink.fill(painter, track, ink.blend(self.mark.role, 0.25), 2)
            track.setWidth(track.width() * self.mark.progress)
            ink.fill(painter, track, ink.color(self.mark.role), 2)

    def redraw_corner(self, painter: QPainter, zoom: float) -> None:
        """Puts the badge, the tag and the label back on top of what was painted over the card."""
        if (plate := self.plate).badge or plate.tag or self.label:
            painter.save()
            painter.translate(self.box.topLeft())
            plate.draw_corner(painter, compact=zoom < COMPACT_ZOOM)
            if label := self.fitted_label:
                label.draw(painter, compact=zoom < COMPACT_ZOOM)
            painter.restore()


def draw_blank(painter: QPainter, box: QRectF, border: int = 1) -> None:
    ink.fill(painter, box.adjusted(0, box.height() - 2 * RADIUS - 2, 0, 1.5), _SHADOW, RADIUS + 1)
    ink.fill(painter, box, ink.color("canvas.card_border"), RADIUS + border / 2)
    ink.fill(painter, grown(box, -border), ink.color("canvas.card"), RADIUS - border / 2)


def draw_tile(painter: QPainter, icon: str, tint: str) -> None:
    tile = QRectF(10, 13, 30, 30)
    ink.fill(painter, tile, ink.blend(tint, 0.15), 6)
    ink.draw_glyph(painter, tile.center(), icon, tint, 19)


def heading(box: QRectF, title: str, detail: str, role: str = "text") -> list[ink.Line]:
    below = box.adjusted(48, 29, -8, -11)
    return [
        ink.line(box.adjusted(48, 10, -8, -27), title, role, 12, bold=True),
        ink.line(below, _around_arrow(detail, below.width()), "muted", 11, name=False),
    ]


def _around_arrow(detail: str, width: float) -> str:
    """Shortens the two sides of `source → target`, the longer first, so that the arrow stays."""
    source, arrow, target = detail.partition(" → ")
    if not arrow:
        return detail
    measure, middle = ink.metrics(11), Qt.TextElideMode.ElideMiddle
    room = width - measure.horizontalAdvance(arrow) - 1
    target = measure.elidedText(target, middle, max(room / 2, room - measure.horizontalAdvance(source)))
    return measure.elidedText(source, middle, room - measure.horizontalAdvance(target)) + arrow + target


def large_name(box: QRectF, name: str, role: str) -> list[ink.Line]:
    """On two lines where one is too short, broken between the words that stand nearest to the middle."""
    room = box.adjusted(40, 2, -5, -2)
    fits = ink.metrics(_LARGE).horizontalAdvance(name) <= room.width()
    breaks = [found.start() for found in _BETWEEN_WORDS.finditer(name)]
    if fits or not breaks:
        return [ink.line(room, name, role, _LARGE if fits else _LARGE - 4)]
    at = min(breaks, key=lambda at: abs(2 * at - len(name)))
    halves = (room.adjusted(0, 2, 0, -26), name[:at].strip()), (room.adjusted(0, 25, 0, -3), name[at:])
    return [ink.line(half, text, role, _LARGE) for half, text in halves]

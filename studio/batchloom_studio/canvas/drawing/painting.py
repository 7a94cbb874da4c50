"""Paints the items kind by kind. Left to Qt, each would cost several calls into Python and a change of pen."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from batchloom.caching import cached_property
from batchloom.hierarchy.layout import CARD_HEIGHT, CARD_WIDTH, COLUMN, ROW
from batchloom_studio.canvas.drawing import ink
from batchloom_studio.canvas.drawing.annotations import GroupItem, NoteItem
from batchloom_studio.canvas.drawing.arrow import ArrowItem, Stroke, draw_caption, draw_heads
from batchloom_studio.canvas.drawing.card import Card, Plate
from batchloom_studio.canvas.drawing.diagram import Diagram
from batchloom_studio.canvas.drawing.geometry import HEAD_LENGTH, grown
from batchloom_studio.canvas.drawing.label import LABEL_BOUNDS, Label
from batchloom_studio.canvas.drawing.routing import course
from batchloom_studio.canvas.drawing.stamps import Stamps
from batchloom_studio.canvas.drawing.ties import draw_ties

_DIMMED = 0.22
_HEAD_BOUNDS = QRectF(-HEAD_LENGTH, -5, HEAD_LENGTH, 10)
_WORTH_A_STAMP = 3
_TALLEST_STAMP = 4 * ROW


class Sheet:
    """The items of an area, sorted for painting. It serves any pan and zoom within it, until the diagram changes."""

    def __init__(
        self, diagram: Diagram, area: QRectF, detail_of: Callable[[str], str], *, compact: bool = False
    ) -> None:
        self.area = area
        self.compact = compact
        self._diagram = diagram
        items, lit = diagram.within(area)[::-1], diagram.lit
        cards = [item for item in items if isinstance(item, Card)]
        arrows = [item for item in items if isinstance(item, ArrowItem)]
        annotations = [item for item in items if isinstance(item, NoteItem | GroupItem)]
        self._behind = [item for item in annotations if item.zValue() < 0]
        self._in_front = [item for item in annotations if item.zValue() >= 0]
        self._dimmed: list[_Arrows | _Cards] = []
        if lit is not None:
            self._dimmed += _by_stroke([one for one in arrows if not _is_lit(one, lit)])
            self._dimmed.append(_Cards([card for card in cards if card.key not in lit], detail_of, compact))
            arrows, cards = [one for one in arrows if _is_lit(one, lit)], [card for card in cards if card.key in lit]
        self._arrows = _by_stroke(arrows)
        self._layers = [_Cards(layer, detail_of, compact) for layer in _layers(cards, diagram.lifted)]
        self._captioned = arrows if diagram.captions else []

    def paint(self, painter: QPainter, stamps: Stamps | None = None) -> None:
        """Without `stamps` it makes a picture that scales: all in outlines, and with no ties of the selection."""
        for item in self._behind:
            item.draw(painter, compact=self.compact)
        if self._dimmed:
            painter.setOpacity(_DIMMED)
            for part in self._dimmed:
                part.paint(painter, stamps)
            painter.setOpacity(1)
        if stamps:
            draw_ties(painter, self._diagram, self.area)
        for arrows in self._arrows:
            arrows.paint(painter, stamps)
        for item in self._in_front:
            item.draw(painter, compact=self.compact)
        for layer in self._layers:
            layer.paint(painter, stamps)
        for arrow in self._captioned:
            text = self._diagram.captions.get((arrow.source, arrow.target), "")
            draw_caption(painter, arrow, text, stamps.scale if stamps else 1)


class _Arrows:
    """Of one stroke. On a grid, most short arrows have one of a few shapes."""

    def __init__(self, stroke: Stroke, arrows: Sequence[ArrowItem]) -> None:
        self._stroke = stroke
        self._tips = list({arrow.target: arrow.end for arrow in arrows}.values())
        self._single: list[ArrowItem] = []
        self._alike: list[tuple[object, QPainterPath, list[QPointF]]] = []
        by_shape: dict[tuple[float, float], list[ArrowItem]] = defaultdict(list)
        for arrow in arrows:
            by_shape[arrow.span].append(arrow)
        for (ahead, down), alike in by_shape.items():
            if len(alike) >= _WORTH_A_STAMP and 0 <= ahead <= CARD_WIDTH and abs(down) <= _TALLEST_STAMP:
                shape = course(QPointF(-ahead, -down), QPointF())
                self._alike.append(((stroke, ahead, down), shape, [arrow.end for arrow in alike]))
            else:
                self._single += alike

    def paint(self, painter: QPainter, stamps: Stamps | None) -> None:
        stroke = self._stroke
        pen = ink.pen(stroke.role, stroke.width, stroke.dashes)
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for arrow in self._single:
            painter.drawPath(arrow.course)
        for key, shape, ends in self._alike:
            if stamps:
                bounds = grown(shape.controlPointRect(), stroke.width)
                stamps.put(painter, key, bounds, partial(self._draw_shape, shape), ends)
            else:
                for end in ends:
                    painter.drawPath(shape.translated(end))
        if stamps:
            draw = partial(draw_heads, tips=[QPointF()], role=stroke.role)
            stamps.put(painter, stroke.role, _HEAD_BOUNDS, draw, self._tips)
        else:
            draw_heads(painter, self._tips, stroke.role)

    def _draw_shape(self, shape: QPainterPath, painter: QPainter) -> None:
        painter.strokePath(shape, ink.pen(self._stroke.role, self._stroke.width, self._stroke.dashes))


class _Cards:
    """None of which covers another."""

    def __init__(self, cards: Sequence[Card], detail_of: Callable[[str], str], compact: bool) -> None:
        self._compact = compact
        self._corners: dict[Plate, list[QPointF]] = defaultdict(list)
        self._labelled: dict[Label, list[QPointF]] = defaultdict(list)
        self._lines: list[ink.Line] = []
        for card in cards:
            self._corners[card.plate].append(card.box.topLeft())
            if label := card.fitted_label:
                self._labelled[label].append(card.box.topLeft())
            self._lines += card.lines(None if compact else card.mark.text if card.mark else detail_of(card.key))
        self._under_way = [card for card in cards if card.mark and card.mark.progress is not None]

    @cached_property
    def _lettering(self) -> ink.Lettering:
        return ink.Lettering(self._lines)

    def paint(self, painter: QPainter, stamps: Stamps | None) -> None:
        for plate, points in self._corners.items():
            self._repeat(painter, stamps, plate, plate.bounds, points)
        for label, points in self._labelled.items():
            self._repeat(painter, stamps, label, LABEL_BOUNDS, points)
        if stamps:
            self._lettering.draw(painter)
        else:
            ink.draw_lines(painter, sorted(self._lines, key=lambda line: line.look))
        for card in self._under_way:
            card.draw_progress(painter)

    def _repeat(
        self, painter: QPainter, stamps: Stamps | None, shape: Plate | Label, bounds: QRectF, corners: list[QPointF]
    ) -> None:
        if stamps:
            stamps.put(painter, shape, bounds, partial(shape.draw, compact=self._compact), corners)
            return
        for corner in corners:
            painter.translate(corner)
            shape.draw(painter, compact=False)
            painter.translate(-corner)


def _by_stroke(arrows: Sequence[ArrowItem]) -> list[_Arrows]:
    alike: dict[Stroke, list[ArrowItem]] = defaultdict(list)
    for arrow in arrows:
        alike[arrow.stroke].append(arrow)
    lightest_first = sorted(alike, key=lambda stroke: (stroke.width, bool(stroke.dashes), stroke.role))
    return [_Arrows(stroke, alike[stroke]) for stroke in lightest_first]


def _is_lit(arrow: ArrowItem, lit: Collection[str]) -> bool:
    return arrow.source in lit and arrow.target in lit


def _layers(cards: Sequence[Card], lifted: Collection[str]) -> list[list[Card]]:
    """Cards that cover each other come in different layers, or the words of one would show through the other."""
    layers: list[list[Card]] = []
    near: dict[tuple[float, float], list[tuple[Card, int]]] = defaultdict(list)
    for card in sorted(cards, key=lambda card: card.key in lifted) if lifted else cards:
        x, y = card.place
        cells = {(across // COLUMN, down // ROW) for across in (x, x + CARD_WIDTH) for down in (y, y + CARD_HEIGHT)}
        depth = 0
        for cell in cells:
            for other, its_depth in near[cell]:
                if its_depth >= depth and other.box.intersects(card.box):
                    depth = its_depth + 1
        for cell in cells:
            near[cell].append((card, depth))
        if depth == len(layers):
            layers.append([])
        layers[depth].append(card)
    return layers

"""The whole diagram as plain boxes and lines, kept by colour so that painting takes a few calls at any size."""

from collections import defaultdict
from collections.abc import Hashable, ItemsView
from typing import Generic, TypeVar

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from batchloom_studio.canvas.drawing import ink

T = TypeVar("T")


class ByRole(Generic[T]):
    def __init__(self) -> None:
        self.shapes: dict[Hashable, T] = {}
        self._roles: dict[Hashable, str] = {}
        self._sorted: dict[str, list[T]] | None = None

    def put(self, key: Hashable, role: str, shape: T) -> None:
        self.shapes[key], self._roles[key], self._sorted = shape, role, None

    def recolour(self, key: Hashable, role: str) -> None:
        if key in self._roles:
            self._roles[key], self._sorted = role, None

    def drop(self, key: Hashable) -> None:
        if key in self._roles:
            del self.shapes[key], self._roles[key]
            self._sorted = None

    def sorted(self) -> ItemsView[str, list[T]]:
        if self._sorted is None:
            self._sorted = defaultdict(list)
            for role, shape in zip(self._roles.values(), self.shapes.values(), strict=True):
                self._sorted[role].append(shape)
        return self._sorted.items()


class Overview:
    def __init__(self) -> None:
        self.areas = ByRole[QRectF]()
        self.lines = ByRole[QLineF]()
        self.boxes = ByRole[QRectF]()

    def paint(self, painter: QPainter, *, with_lines: bool = True) -> None:
        for role, areas in self.areas.sorted():
            draw_boxes(painter, areas, role)
        share = min(1, 0.55 * painter.device().devicePixelRatioF())  # a hairline is thinner on a dense screen
        for role, lines in self.lines.sorted() if with_lines else ():
            painter.setPen(ink.pen(role, 0, share=share, base="canvas.background"))
            painter.drawLines(lines)
        for role, boxes in self.boxes.sorted():
            draw_boxes(painter, boxes, role)


def draw_boxes(painter: QPainter, boxes: list[QRectF], role: str) -> None:
    painter.setPen(ink.pen(role, 0))  # a hairline, so that no box is smaller than a pixel
    painter.setBrush(ink.color(role))
    painter.drawRects(boxes)

"""Turns what the user does to tasks and arrows into edits: one undo step for each gesture."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

from batchloom.hierarchy import ArrowKind, Position, edits
from batchloom.hierarchy.edits import Edit
from batchloom.hierarchy.layout import CARD_WIDTH, COLUMN, GRID, ROW, laid_out
from batchloom.names import counted
from batchloom.problems import BatchloomError
from batchloom_studio.canvas.aligning import Axis, aligned, spread
from batchloom_studio.canvas.drawing.annotations import GroupItem, NoteItem
from batchloom_studio.canvas.drawing.arrow import ArrowItem
from batchloom_studio.canvas.drawing.geometry import corner, snapped, united
from batchloom_studio.canvas.drawing.gestures import Moved, Wired
from batchloom_studio.canvas.drawing.view import DiagramView
from batchloom_studio.canvas.mirror import Mirror, arrow_kinds
from batchloom_studio.document import Document

IN_CYCLE = "A cycle is shown as it ran, and cannot be edited. Choose Design in the cycle selector to edit."

Landing = ArrowItem | GroupItem | None


class Editing:
    def __init__(self, document: Document, view: DiagramView, mirror: Mirror) -> None:
        self.document = document
        self.view = view
        self._mirror = mirror

    @contextmanager
    def step(self, label: str, subject: Hashable = None, *, merge: bool = False) -> Iterator[Callable[[Edit], None]]:
        """Gives what applies an edit. A refusal undoes the whole step, and is shown."""

        def apply(edit: Edit) -> None:
            if self.document.cycle:
                raise BatchloomError("in-cycle", IN_CYCLE)
            self.document.apply(label, edit)

        with self.document.refusing(), self.document.gesture(label, subject, merge=merge):
            yield apply

    def pinned(self, places: Mapping[str, Position] | None = None) -> Edit:
        """Once the user places anything, all stays where it is: else the next opening would lay the rest out anew."""
        return Edit(positions={**self._mirror.unwritten(), **(places or {})})

    def add(self, label: str, make: Callable[[], str], onto: Landing = None, after: Wired | None = None) -> None:
        """`make` adds a task to the document, and gives its name."""
        with self.step(label) as apply:
            apply(self.pinned())
            name = make()
            if after:
                apply(edits.connect(self.document.hierarchy, after.source, name, self._kind_of(after)))
            self._land(apply, [name], onto)
            self.view.choose([name])
            self.view.bring_into_view(self.view.diagram.shown_as(name).box)

    def add_task(self, type_name: str, place: Position, onto: Landing = None, after: Wired | None = None) -> None:
        self.add(f"Add {type_name}", lambda: self.document.add_task(type_name, place), onto, after)

    def move(self, moved: Moved) -> None:
        hierarchy = self.document.hierarchy
        with self.step(f"Move {self._subject(moved.cards) if moved.cards else 'a note'}") as apply:
            notes = [replace(old, position=moved.notes.get(at, old.position)) for at, old in enumerate(hierarchy.notes)]
            apply(replace(self.pinned(moved.cards), notes=tuple(notes) if moved.notes else None))
            self._land(apply, list(moved.cards), moved.onto)

    def connect(self, wired: Wired) -> None:
        assert wired.target
        hierarchy, kind = self.document.hierarchy, self._kind_of(wired)
        present = arrow_kinds(hierarchy.task(wired.source))
        if wired.target in present and not wired.alternative:
            return
        with self.step(f"Connect {wired.source} to {wired.target}") as apply:
            if wired.replaced and wired.replaced.target != wired.target:
                kind = kind if wired.alternative else present[wired.replaced.target]
                apply(edits.disconnect(hierarchy, wired.source, wired.replaced.target))
            apply(edits.connect(hierarchy, wired.source, wired.target, kind))

    def chain(self) -> None:
        """Connects the selected tasks in the order in which they were selected."""
        names, hierarchy = self.document.selection, self.document.hierarchy
        with self.step(f"Connect {self._subject(names)}") as apply:
            for source, target in pairwise(names):
                if target not in arrow_kinds(hierarchy.task(source)):
                    apply(edits.connect(hierarchy, source, target))

    def arrows(self) -> list[ArrowItem]:
        """The selected ones, or the one between two selected tasks, which a keyboard can reach too."""
        if len(names := self.view.selected) == 2 and not self.view.picked:
            outgoing = self.view.diagram.outgoing
            return [outgoing[source][target] for source, target in (names, names[::-1]) if target in outgoing[source]]
        return [item for item in self.view.picked if isinstance(item, ArrowItem)]

    def disconnect(self) -> None:
        with self.step("Disconnect") as apply:
            for arrow in self.arrows():
                apply(edits.disconnect(self.document.hierarchy, arrow.source, arrow.target))

    def arrows_are(self, kind: ArrowKind) -> bool:
        tasks = self.document.shown_hierarchy.tasks
        return {arrow_kinds(tasks[arrow.source]).get(arrow.target) for arrow in self.arrows()} == {kind}

    def set_arrow_kind(self, kind: ArrowKind) -> None:
        with self.step("Change the kind of arrow") as apply:
            for arrow in self.arrows():
                apply(edits.connect(self.document.hierarchy, arrow.source, arrow.target, kind))

    def delete(self, verb: str = "Delete") -> None:
        hierarchy, names, arrows = self.document.hierarchy, self.document.selection, self.arrows()
        notes = {item.index for item in self.view.picked if isinstance(item, NoteItem)}
        subject = (
            self._subject(names) if names else counted(len(arrows), "arrow") if arrows else counted(len(notes), "note")
        )
        with self.step(f"{verb} {subject}") as apply:
            for arrow in arrows:
                apply(edits.disconnect(hierarchy, arrow.source, arrow.target))
            if notes:
                apply(Edit(notes=tuple(note for at, note in enumerate(hierarchy.notes) if at not in notes)))
            if names:
                self.document.remove_tasks(names)
        self.view.choose([])

    def rename(self, old: str, new: str) -> None:
        with self.document.attempt(f"Rename {old}"):
            self.document.rename_task(old, new.strip())

    def scripts(self, *, embedded: bool) -> list[str]:
        """Those of the selected tasks whose script is embedded, or those whose script is a file."""
        tasks = self.document.hierarchy.tasks
        names = (name for name in self.document.selection if (tasks[name].script is not None) is embedded)
        return list(filter(self.document.has_script, names))

    def embed(self) -> None:
        """Not a missing script, as an empty one in its place would let the task run and do nothing."""
        names = list(filter(self.document.script_file_exists, self.scripts(embedded=False)))
        with self.document.attempt(f"Embed the script of {self._subject(names)}"):
            if not names:
                raise BatchloomError("missing-script", "There is no script file to embed.")
            for name in names:
                self.document.embed_script(name)

    def extract(self) -> None:
        with self.document.attempt(f"Extract the script of {self._subject(names := self.scripts(embedded=True))}"):
            for name in names:
                self.document.extract_script(name)

    def nudge(self, across: int, down: int) -> None:
        step = GRID if self.view.snapping else 1
        cards = {name: Position(x + across * step, y + down * step) for name, (x, y) in self._places().items()}
        notes = {item.index: corner(item.box.translated(across * step, down * step)) for item in self._notes()}
        if cards or notes:
            self.move(Moved(cards, notes, None))

    def align(self, axis: Axis, *, to_end: bool) -> None:
        self._arrange("Align", aligned(self._places(), axis, to_end=to_end))

    def spread(self, axis: Axis) -> None:
        self._arrange("Space evenly", spread(self._places(), axis))

    def is_off_grid(self) -> bool:
        return any(x % GRID or y % GRID for x, y in self._places().values())

    def snap(self) -> None:
        self._arrange("Snap to the grid", {name: snapped(*place) for name, place in self._places().items()})

    def lay_out(self) -> None:
        """The selection, if it holds several tasks, or else everything; below any note that would be covered."""
        diagram, hierarchy = self.view.diagram, self.document.hierarchy
        chosen = set(self.document.selection) if len(self.document.selection) > 1 else hierarchy.tasks.keys()
        places = laid_out(hierarchy, [name for name in hierarchy.tasks if name in chosen])
        left, top = snapped(*corner(united(diagram.cards[name].box for name in places)))
        left, top = left - min(x for x, _ in places.values()), top - min(y for _, y in places.values())
        for note in sorted((item.box for item in diagram.notes), key=lambda box: box.top()):
            near = note.adjusted(-CARD_WIDTH - GRID, -ROW, GRID, 2 * GRID)
            if any(near.contains(x + left, y + top) for x, y in places.values()):
                top = snapped(0, near.bottom() + GRID).y
        self._arrange("Lay out", {name: Position(x + left, y + top) for name, (x, y) in places.items()})
        if len(places) == len(hierarchy.tasks):
            self.view.fit()

    def _kind_of(self, wired: Wired) -> ArrowKind:
        return self.document.second_arrow(wired.source) if wired.alternative else ArrowKind.SUCCESS

    def _subject(self, names: Iterable[str]) -> str:
        listed = list(names)
        return listed[0] if len(listed) == 1 else counted(len(listed), self.document.noun)

    def _arrange(self, label: str, places: Mapping[str, Position]) -> None:
        with self.step(label) as apply:
            apply(self.pinned(places))

    def _places(self) -> dict[str, Position]:
        return {name: self.view.diagram.place(name) for name in self.document.selection}

    def _notes(self) -> Iterable[NoteItem]:
        return (item for item in self.view.picked if isinstance(item, NoteItem))

    def _land(self, apply: Callable[[Edit], None], names: list[str], onto: Landing) -> None:
        hierarchy = self.document.hierarchy
        if isinstance(onto, GroupItem):
            apply(edits.join_group(hierarchy, onto.index, names))
        elif onto:
            source, target, [name] = onto.source, onto.target, names
            kind = arrow_kinds(hierarchy.task(source))[target]
            apply(edits.disconnect(hierarchy, source, target))
            apply(edits.connect(hierarchy, source, name, kind))
            apply(edits.connect(hierarchy, name, target))
            apply(self.pinned(self._room_for(name, source, target)))
            shared = self.view.diagram.group_of.get(source)
            if shared and shared is self.view.diagram.group_of.get(target):
                apply(edits.join_group(hierarchy, shared.index, names))

    def _room_for(self, name: str, source: str, target: str) -> dict[str, Position]:
        """Where the two stand close, all from the target's column on moves right to open a column between them."""
        diagram = self.view.diagram
        start, end = diagram.place(source), diagram.place(target)
        if not 0 < end.x - start.x < 2 * COLUMN:
            return {}
        shift = start.x + 2 * COLUMN - end.x
        places = {key: card.place for key, card in diagram.cards.items() if card.place.x >= end.x}
        moved = {key: Position(x + shift, y) for key, (x, y) in places.items()}
        return moved | {name: Position(start.x + COLUMN, end.y)}

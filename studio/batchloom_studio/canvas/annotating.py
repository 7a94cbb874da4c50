"""Edits of notes and groups."""

from dataclasses import replace

from batchloom.hierarchy import Note, Position, edits
from batchloom.hierarchy.edits import unused_name
from batchloom_studio.canvas.drawing.annotations import GroupItem
from batchloom_studio.canvas.editing import Editing

_GROUPING = object()


class Annotating:
    def __init__(self, editing: Editing) -> None:
        self._editing = editing
        self._document = editing.document
        self._view = editing.view

    def add_note(self, place: Position, text: str) -> None:
        if text.strip():
            with self._editing.step("Add a note") as apply:
                apply(self._editing.pinned())
                apply(edits.set_notes([*self._document.hierarchy.notes, Note(text, place)]))

    def write_note(self, index: int, text: str) -> None:
        """An emptied note goes."""
        notes = list(self._document.hierarchy.notes)
        notes[index : index + 1] = [replace(notes[index], text=text)] if text.strip() else []
        with self._editing.step("Edit a note") as apply:
            apply(edits.set_notes(notes))

    def widen_note(self, index: int, width: float) -> None:
        notes = list(self._document.hierarchy.notes)
        notes[index] = replace(notes[index], width=width)
        with self._editing.step("Resize a note") as apply:
            apply(edits.set_notes(notes))

    def selected_groups(self) -> list[GroupItem]:
        """Those that hold a selected task."""
        group_of = self._view.diagram.group_of
        return list(dict.fromkeys(group_of[name] for name in self._document.selection if name in group_of))

    def group(self) -> GroupItem | None:
        hierarchy, names = self._document.hierarchy, self._document.selection
        title = unused_name("Group", {group.name.casefold() for group in hierarchy.groups})
        with self._editing.step("Group", _GROUPING) as apply:
            apply(self._editing.pinned())
            apply(edits.add_group(hierarchy, title, names))
        return self._view.diagram.group_of.get(names[0])

    def ungroup(self) -> None:
        with self._editing.step("Ungroup") as apply:
            apply(edits.leave_groups(self._document.hierarchy, self._document.selection))
        self._view.choose(self._document.selection)

    def rename_group(self, index: int, name: str, *, is_new: bool = False) -> None:
        """Naming a new group is part of making it, and is undone with that."""
        groups = list(self._document.hierarchy.groups)
        groups[index] = replace(groups[index], name=name)
        with self._editing.step("Rename a group", _GROUPING if is_new else None, merge=is_new) as apply:
            apply(edits.set_groups(groups))

    def toggle(self, *indexes: int) -> None:
        groups = list(self._document.hierarchy.groups)
        collapse = not all(groups[index].collapsed for index in indexes)
        for index in indexes:
            groups[index] = replace(groups[index], collapsed=collapse)
        with self._editing.step(f"{'Collapse' if collapse else 'Expand'} {groups[indexes[0]].name}") as apply:
            apply(edits.set_groups(groups))
        if collapse:
            self._view.bring_into_view(self._view.diagram.groups[indexes[0]].box)

"""The canvas's commands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from batchloom.hierarchy import ArrowKind
from batchloom_studio.canvas.aligning import Axis
from batchloom_studio.canvas.chrome import ZOOM_STEP
from batchloom_studio.canvas.drawing.annotations import NoteItem
from batchloom_studio.widgets.commands import Command

if TYPE_CHECKING:
    from batchloom_studio.canvas.canvas import Canvas

_ARROW_COMMANDS = {
    "success": "Follow the arrow on success",
    "error": "Follow the arrow on error",
    "always": "Always follow the arrow",
    "rows": "Send the rows along the arrow",
    "rejected": "Send the rejected rows along the arrow",
    "otherwise": "Send the other rows along the arrow",
}


def canvas_commands(canvas: Canvas) -> list[Command]:
    return [command for part in (_tasks, _annotations, _clipboard, _arranging, _viewing) for command in part(canvas)]


def _when(canvas: Canvas, condition: Callable[[], object] = lambda: True, selected: int = 0) -> Callable[[], bool]:
    """In the design, with at least so many tasks selected."""
    document = canvas.document
    return lambda: document.cycle is None and len(document.selection) >= selected and bool(condition())


def _tasks(canvas: Canvas) -> list[Command]:
    editing, view, when = canvas.editing, canvas.view, partial(_when, canvas)
    task = partial(Command, menu="Task", group="task", scope=view)
    script = partial(task, group="script")
    commands = [
        task("task.open_script", "Open script", canvas.open_scripts, shortcut=("Return", "Enter"),
             icon="mdi6.file-code-outline", enabled=lambda: bool(canvas.scripted())),
        task("task.rename", "Rename", lambda: canvas.rename(canvas.renamable()), shortcut="F2",
             icon="mdi6.form-textbox", enabled=when(canvas.renamable)),
        task("task.add", f"Add a {canvas.document.noun}…", lambda: canvas.offer_types(), shortcut="Ins",
             icon="mdi6.plus", enabled=when(lambda: not view.picked)),
        task("task.add_successor", "Add a successor…", canvas.offer_successors, shortcut="Shift+Return",
             icon="mdi6.ray-start-arrow", enabled=when(lambda: len(view.selected) == 1)),
        task("task.connect", "Connect in the order selected", editing.chain, shortcut="Ctrl+J",
             icon="mdi6.ray-start-end", enabled=when(selected=2)),
        task("task.disconnect", "Disconnect", editing.disconnect, shortcut="Ctrl+Shift+J",
             enabled=when(editing.arrows, selected=2)),
    ]  # fmt: skip
    if not canvas.document.is_package:
        commands += [
            script("task.embed_script", "Embed the script", editing.embed,
                   enabled=when(partial(editing.scripts, embedded=False))),
            script("task.extract_script", "Extract the script to a file", editing.extract,
                   enabled=when(partial(editing.scripts, embedded=True))),
        ]  # fmt: skip
    for kind in ArrowKind:
        commands.append(
            task(
                f"task.arrow_{kind}",
                _ARROW_COMMANDS[canvas.document.hierarchy.vocabulary.word_for(kind)],
                partial(editing.set_arrow_kind, kind),
                group="arrow",
                enabled=when(editing.arrows),
                checked=partial(editing.arrows_are, kind),
            )
        )
    return commands


def _annotations(canvas: Canvas) -> list[Command]:
    annotating, when = canvas.annotating, partial(_when, canvas)
    command = partial(Command, menu="Task", group="annotate", scope=canvas.view)

    def group() -> None:
        canvas.rename(annotating.group(), is_new=True)

    def toggle() -> None:
        annotating.toggle(*(one.index for one in annotating.selected_groups()))

    return [
        command("task.add_note", "Add a note", canvas.add_note, shortcut="Ctrl+Shift+A", icon="mdi6.note-text-outline",
                enabled=when(lambda: not canvas.view.picked)),
        command("task.group", "Group", group, shortcut="Ctrl+G", icon="mdi6.group", enabled=when(selected=1)),
        command("task.ungroup", "Ungroup", annotating.ungroup, shortcut="Ctrl+Shift+G", icon="mdi6.ungroup",
                enabled=when(annotating.selected_groups)),
        command("task.toggle_group", "Collapse or expand the group", toggle, shortcut="Ctrl+E",
                enabled=when(annotating.selected_groups)),
    ]  # fmt: skip


def _clipboard(canvas: Canvas) -> list[Command]:
    clipboard, view, when = canvas.clipboard, canvas.view, partial(_when, canvas)
    edit = partial(Command, menu="Edit", group="clipboard", scope=view)
    select = partial(edit, group="select")
    copyable = when(lambda: view.selected or any(isinstance(item, NoteItem) for item in view.picked))
    return [
        edit("edit.cut", "Cut", clipboard.cut, shortcut="Ctrl+X", icon="mdi6.content-cut", enabled=copyable),
        edit("edit.copy", "Copy", clipboard.copy, shortcut="Ctrl+C", icon="mdi6.content-copy", enabled=copyable),
        edit("edit.paste", "Paste", clipboard.paste, shortcut="Ctrl+V", icon="mdi6.content-paste",
             enabled=when(clipboard.holds_tasks)),
        edit("edit.paste_shared", "Paste, sharing the script", partial(clipboard.paste, sharing=True),
             shortcut="Ctrl+Shift+V", enabled=when(clipboard.holds_tasks)),
        edit("edit.duplicate", "Duplicate", clipboard.duplicate, shortcut="Ctrl+D", enabled=copyable),
        edit("edit.delete", "Delete", lambda: canvas.editing.delete(), shortcut=("Del", "Backspace"),
             icon="mdi6.trash-can-outline", enabled=when(lambda: view.selected or view.picked)),
        select("edit.select_all", "Select all", lambda: view.choose(view.diagram.cards, view.diagram.notes),
               shortcut="Ctrl+A"),
        select("edit.select_ancestors", "Select ancestors", partial(canvas.select_lineage, ancestors=True),
               shortcut="Ctrl+Left", enabled=lambda: bool(view.selected)),
        select("edit.select_descendants", "Select descendants", partial(canvas.select_lineage, ancestors=False),
               shortcut="Ctrl+Right", enabled=lambda: bool(view.selected)),
        Command("edit.find_task", f"Find a {canvas.document.noun}…", canvas.find_task, "Edit", "Ctrl+F", "mdi6.magnify",
                group="find"),
    ]  # fmt: skip


def _arranging(canvas: Canvas) -> list[Command]:
    editing, when = canvas.editing, partial(_when, canvas)
    arrange = partial(Command, menu="Task/Arrange", group="annotate", scope=canvas.view)
    edges = {"left": (Axis.X, False), "right": (Axis.X, True), "top": (Axis.Y, False), "bottom": (Axis.Y, True)}
    return [
        *(
            arrange(f"task.align_{edge}", f"Align {edge}", partial(editing.align, axis, to_end=to_end),
                    icon=f"mdi6.align-{'horizontal' if axis is Axis.X else 'vertical'}-{edge}",
                    enabled=when(selected=2))
            for edge, (axis, to_end) in edges.items()
        ),
        arrange("task.spread_across", "Space evenly across", partial(editing.spread, Axis.X),
                icon="mdi6.distribute-horizontal-center", enabled=when(selected=3)),
        arrange("task.spread_down", "Space evenly down", partial(editing.spread, Axis.Y),
                icon="mdi6.distribute-vertical-center", enabled=when(selected=3)),
        arrange("task.snap", "Move onto the grid", editing.snap, icon="mdi6.grid", enabled=when(editing.is_off_grid)),
    ]  # fmt: skip


def _viewing(canvas: Canvas) -> list[Command]:
    view, minimap = canvas.view, canvas.minimap
    zoom = partial(Command, menu="View", group="zoom")
    option = partial(Command, menu="View", group="canvas")

    def has_tasks() -> bool:
        return bool(view.diagram.cards)

    return [
        zoom("view.lay_out", "Lay out", canvas.editing.lay_out, shortcut="Ctrl+L", icon="mdi6.sitemap-outline",
             enabled=_when(canvas, lambda: has_tasks() and view.isVisible())),
        zoom("view.fit", "Fit", lambda: view.fit(), shortcut="Ctrl+0", icon="mdi6.fit-to-screen-outline",
             enabled=view.isVisible),
        zoom("view.zoom_in", "Zoom in", partial(view.zoom_by, ZOOM_STEP), shortcut=("Ctrl++", "Ctrl+="),
             icon="mdi6.magnify-plus-outline", scope=view),
        zoom("view.zoom_out", "Zoom out", partial(view.zoom_by, 1 / ZOOM_STEP), shortcut="Ctrl+-",
             icon="mdi6.magnify-minus-outline", scope=view),
        option("view.lineage", "Highlight ancestors and descendants", canvas.toggle_lineage, shortcut="Ctrl+Shift+H",
               checked=lambda: canvas.lighting_lineage),
        option("view.minimap", "Minimap", minimap.toggle, checked=lambda: minimap.wanted),
        option("view.snap", "Snap to the grid", lambda: setattr(view, "snapping", not view.snapping),
               checked=lambda: view.snapping),
        Command("file.export_picture", "Export the diagram…", canvas.export_picture, "File",
                icon="mdi6.image-outline", enabled=has_tasks, group="export"),
    ]  # fmt: skip

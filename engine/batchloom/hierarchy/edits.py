"""Changes to a hierarchy. A function here validates and returns an Edit; applying that gives its inverse."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any, TypeVar

from batchloom.hierarchy.graph import reach
from batchloom.hierarchy.markup import check_storable
from batchloom.hierarchy.model import (
    MAX_NAME_LENGTH,
    TRIGGER_TEXTS,
    Argument,
    Arrow,
    ArrowKind,
    Group,
    Hierarchy,
    Note,
    Param,
    Position,
    Task,
    Trigger,
    check_name,
)
from batchloom.problems import BatchloomError

T = TypeVar("T")


@dataclass(frozen=True)
class Edit:
    """New values by name, where None removes. Its keys are all that a view needs to redraw."""

    tasks: Mapping[str, Task | None] = field(default_factory=dict)
    positions: Mapping[str, Position | None] = field(default_factory=dict)
    params: tuple[Param, ...] | None = None
    notes: tuple[Note, ...] | None = None
    groups: tuple[Group, ...] | None = None
    arguments: tuple[Argument, ...] | None = None
    triggers: tuple[Trigger, ...] | None = None

    def apply(self, hierarchy: Hierarchy) -> "Edit":
        free_rank = next_rank(hierarchy)
        inverse = Edit(
            _exchange(hierarchy.tasks, self.tasks),
            _exchange(hierarchy.positions, self.positions),
            None if self.params is None else hierarchy.params,
            None if self.notes is None else hierarchy.notes,
            None if self.groups is None else hierarchy.groups,
            None if self.arguments is None else hierarchy.arguments,
            None if self.triggers is None else hierarchy.triggers,
        )
        if self.triggers is not None:
            hierarchy.triggers = self.triggers
        if self.arguments is not None:
            hierarchy.arguments = self.arguments
        if self.params is not None:
            hierarchy.params = self.params
        if self.notes is not None:
            hierarchy.notes = self.notes
        if self.groups is not None:
            hierarchy.groups = self.groups
        added = [task.rank for name, task in self.tasks.items() if task and inverse.tasks[name] is None]
        if added != sorted(added) or (added and added[0] < free_rank):
            hierarchy.tasks = dict(sorted(hierarchy.tasks.items(), key=lambda item: item[1].rank))
        return inverse


def add_task(hierarchy: Hierarchy, task: Task, position: Position | None = None) -> Edit:
    _check_free(hierarchy, task.name)
    return Edit({task.name: replace(_as_stored(task), rank=next_rank(hierarchy))}, {task.name: position})


def update_task(hierarchy: Hierarchy, task: Task) -> Edit:
    """For all but the name and the arrows, which have edits of their own."""
    current = hierarchy.task(task.name)
    return Edit({task.name: replace(_as_stored(task), arrows=current.arrows, rank=current.rank)})


def remove_tasks(hierarchy: Hierarchy, names: Collection[str]) -> Edit:
    removed = dict.fromkeys(names)
    predecessors = {
        task.name: replace(task, arrows=tuple(arrow for arrow in task.arrows if arrow.target not in removed))
        for task in _leading_to(hierarchy, removed)
    }
    groups, triggers = _regrouped(hierarchy, removed), _redirected(hierarchy, removed)
    return Edit(predecessors | removed, removed, groups=groups, triggers=triggers)


def rename_task(hierarchy: Hierarchy, old: str, new: str) -> Edit:
    if new == old:
        return Edit()
    _check_free(hierarchy, new, own=old)
    check_storable(new)
    tasks: dict[str, Task | None] = {}
    for task in _leading_to(hierarchy, {old}):
        arrows = tuple(replace(arrow, target=new) if arrow.target == old else arrow for arrow in task.arrows)
        tasks[task.name] = replace(task, arrows=arrows)
    tasks |= {old: None, new: replace(tasks.get(old) or hierarchy.task(old), name=new)}
    groups, triggers = _regrouped(hierarchy, {old: new}), _redirected(hierarchy, {old: new})
    return Edit(tasks, {old: None, new: hierarchy.positions.get(old)}, groups=groups, triggers=triggers)


def connect(hierarchy: Hierarchy, source: str, target: str, kind: ArrowKind = ArrowKind.SUCCESS) -> Edit:
    """Adds an arrow, or changes the kind of the one that is there."""
    task = hierarchy.task(source)
    hierarchy.task(target)
    if any(arrow.target == target for arrow in task.arrows):
        arrows = tuple(replace(arrow, kind=kind) if arrow.target == target else arrow for arrow in task.arrows)
    else:
        _check_no_loop(hierarchy, source, target)
        arrows = (*task.arrows, Arrow(target, kind))
    return Edit({source: replace(task, arrows=arrows)})


def disconnect(hierarchy: Hierarchy, source: str, target: str) -> Edit:
    task = hierarchy.task(source)
    return Edit({source: replace(task, arrows=tuple(arrow for arrow in task.arrows if arrow.target != target))})


def set_global_params(params: tuple[Param, ...]) -> Edit:
    return Edit(params=_params_as_stored(params))


def set_arguments(arguments: Iterable[Argument]) -> Edit:
    stored = tuple(replace(one, name=one.name.strip(), type=one.type.strip() or "text") for one in arguments)
    for one in stored:
        if not one.name:
            raise BatchloomError("bad-name", "An argument needs a name.")
        check_storable(one.name + one.type + (one.default or "") + one.parser + one.description)
    return Edit(arguments=stored)


def set_triggers(triggers: Iterable[Trigger]) -> Edit:
    stored: dict[str, Trigger] = {}
    for trigger in triggers:
        texts: dict[str, Any] = {name: getattr(trigger, name).strip() for name in TRIGGER_TEXTS.values()}
        check_storable("".join([*texts.values(), *trigger.tasks]))
        if not (name := texts["name"]):
            raise BatchloomError("bad-name", "A trigger needs a name.")
        if name.casefold() in stored:
            raise BatchloomError("bad-name", f"There is already a trigger called '{name}'.")
        stored[name.casefold()] = replace(trigger, **texts, params=_params_as_stored(trigger.params))
    return Edit(triggers=tuple(stored.values()))


def set_notes(notes: Iterable[Note]) -> Edit:
    stored = tuple(replace(note, text=note.text.strip()) for note in notes)
    check_storable("".join(note.text for note in stored))
    return Edit(notes=stored)


def add_group(hierarchy: Hierarchy, name: str, tasks: Collection[str]) -> Edit:
    """A task is in one group at most, so these leave the ones they were in."""
    others = _regrouped(hierarchy, dict.fromkeys(tasks))
    group = Group(name, tuple(hierarchy.task(task).name for task in tasks))
    return set_groups([*(hierarchy.groups if others is None else others), group])


def join_group(hierarchy: Hierarchy, index: int, tasks: Collection[str]) -> Edit:
    groups = []
    for at, group in enumerate(hierarchy.groups):
        members = tuple(name for name in group.tasks if name not in tasks)
        if at == index:
            groups.append(replace(group, tasks=(*members, *tasks)))
        elif members or not group.tasks:
            groups.append(replace(group, tasks=members))
    return Edit(groups=tuple(groups))


def leave_groups(hierarchy: Hierarchy, tasks: Collection[str]) -> Edit:
    return Edit(groups=_regrouped(hierarchy, dict.fromkeys(tasks)))


def set_groups(groups: Iterable[Group]) -> Edit:
    stored = tuple(replace(group, name=group.name.strip()) for group in groups)
    for group in stored:
        if not group.name:
            raise BatchloomError("bad-name", "A group needs a name.")
        check_storable(group.name)
    return Edit(groups=stored)


def free_name(hierarchy: Hierarchy, stem: str) -> str:
    return unused_name(stem, set(map(str.casefold, hierarchy.tasks)))


def unused_name(stem: str, taken: Collection[str]) -> str:
    """`taken` is in folded case. A number is added where needed, and cuts a name that is already at the limit."""
    numbered = (f"{stem}{number}" for number in count(2))
    if len(stem.encode("utf-16-le", "replace")) > 2 * (MAX_NAME_LENGTH - 6):
        numbered = (f"{stem[:-6]}{number}" for number in count(2))
    candidates = chain([stem], numbered)
    return next(name for name in candidates if name.casefold() not in taken)


def next_rank(hierarchy: Hierarchy) -> int:
    return next((task.rank + 1 for task in reversed(hierarchy.tasks.values())), 0)


def _exchange(values: dict[str, T], changes: Mapping[str, T | None]) -> dict[str, T | None]:
    before = {name: values.get(name) for name in changes}
    for name, value in changes.items():
        if value is None:
            values.pop(name, None)
        else:
            values[name] = value
    return before


def _regrouped(hierarchy: Hierarchy, now_called: Mapping[str, str | None]) -> tuple[Group, ...] | None:
    """The groups once these members are renamed or gone, or None if that changes nothing. An emptied group goes."""
    groups = []
    for group in hierarchy.groups:
        members = tuple(filter(None, (now_called.get(name, name) for name in group.tasks)))
        if members or not group.tasks:
            groups.append(replace(group, tasks=members))
    return None if tuple(groups) == hierarchy.groups else tuple(groups)


def _redirected(hierarchy: Hierarchy, now_called: Mapping[str, str | None]) -> tuple[Trigger, ...] | None:
    """Likewise for triggers. One with no task would start them all, so its last name stays for Check to report."""
    triggers = []
    for trigger in hierarchy.triggers:
        tasks = tuple(filter(None, (now_called.get(name, name) for name in trigger.tasks)))
        triggers.append(replace(trigger, tasks=tasks or trigger.tasks))
    return None if tuple(triggers) == hierarchy.triggers else tuple(triggers)


def _leading_to(hierarchy: Hierarchy, names: Collection[str]) -> list[Task]:
    return [task for task in hierarchy.tasks.values() for arrow in task.arrows if arrow.target in names]


def _check_free(hierarchy: Hierarchy, name: str, own: str | None = None) -> None:
    check_name(name)
    if name.casefold() in map(str.casefold, hierarchy.tasks.keys() - {own}):
        raise BatchloomError("bad-name", f"There is already a {hierarchy.vocabulary.task} called '{name}'.")


def _as_stored(task: Task) -> Task:
    """As the file would give it back."""
    if not task.type.strip():
        raise BatchloomError("unknown-type", "A task needs a type.")
    check_storable(task.name + task.type + task.description + (task.script or ""))
    params = _params_as_stored(task.params)
    return replace(task, type=task.type.strip(), description=task.description.strip(), params=params)


def _params_as_stored(params: tuple[Param, ...]) -> tuple[Param, ...]:
    for param in params:
        if not param.key.strip():
            raise BatchloomError("bad-name", "A parameter needs a name.")
        check_storable(param.key + param.value)
    return tuple(replace(param, key=param.key.strip()) for param in params)


def _check_no_loop(hierarchy: Hierarchy, source: str, target: str) -> None:
    tasks = hierarchy.tasks
    came_from = reach([target], lambda name: (arrow.target for arrow in tasks[name].arrows if arrow.target in tasks))
    if source == target or source in came_from:
        path = [source]
        while path[-1] != target:
            path.append(came_from[path[-1]])
        raise BatchloomError("loop", f"That arrow would close a loop: {' → '.join([source, *reversed(path)])}.")

"""Which cycle of which hierarchy a task runs.

The link is an entry of the child's audit trail. It is written in the transaction that makes or restarts the child's
cycle, so no crash can part the two, and it outlasts pruning.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, select

from batchloom.checkpoint import Checkpoint
from batchloom.operations.traced import TracedHierarchy
from batchloom.problems import BatchloomError
from batchloom.trace import cycles
from batchloom.trace.schema import audit
from batchloom.trace.stored_cycle import Change

SINCE, CHILD = "child_since", "child"
"""Keys of the parent task's checkpoint: the revision that last began the work anew, and the child's cycle in words."""

_ACTION = "run for"


@dataclass(frozen=True)
class Link:
    parent: int
    task: str
    since: int
    """The task's revision that started or restarted the child."""
    child: int

    def is_resumed_by(self, saved: Checkpoint | None) -> bool:
        return saved is not None and saved.state.get(SINCE) == str(self.since)


@dataclass(frozen=True)
class Child:
    file: Path
    cycle: int

    def __str__(self) -> str:
        return f"cycle {self.cycle} of {self.file.name}"

    @contextmanager
    def named_in_refusals(self) -> Iterator[None]:
        """They name tasks that the parent does not have."""
        try:
            yield
        except BatchloomError as error:
            if error.problem.code == "refused":
                error.problem = replace(error.problem, message=f"In {self}: {error.problem.message}")
            raise


def record_link(change: Change, link: Link, parent_hierarchy: str) -> None:
    actor = f"cycle {link.parent}, revision {link.since}"
    change.audit(actor, _ACTION, link.task, f"That is a task of {parent_hierarchy}.")


def links_from(connection: Connection, parent: int) -> dict[str, Link]:
    """By task, the newest. A child's number is above its parent's, which spares a look at the whole trail."""
    found = _read(connection, audit.c.batch_id > parent, audit.c.actor.like(f"cycle {parent}, %"))
    return {link.task: link for link in found}


def hierarchies_above(connection: Connection, number: int) -> list[str]:
    """Those of the cycles that run this one, outermost first."""
    names: list[str] = []
    while links := _read(connection, audit.c.batch_id == number):
        number = links[0].parent
        if record := cycles.read_cycle(connection, number):
            names.insert(0, record.hierarchy)
    return names


def child_of(traced: TracedHierarchy, connection: Connection, link: Link) -> Child | None:
    """None once its cycle has been pruned."""
    record, project = cycles.read_cycle(connection, link.child), traced.project
    if record is None:
        return None
    return Child((project.root / record.hierarchy.removeprefix(project.trace_prefix)).resolve(), link.child)


def _read(connection: Connection, *conditions: ColumnElement[bool]) -> list[Link]:
    query = select(audit.c.actor, audit.c.task_name, audit.c.batch_id).where(audit.c.action == _ACTION, *conditions)
    links = []
    for actor, task, child in connection.execute(query.order_by(audit.c.audit_id)):
        parent, since = map(int, re.findall(r"\d+", actor))
        links.append(Link(parent, task, since, child))
    return links

"""Readies the cycle that a task runs: a new one, or its own again, restarted or resumed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from batchloom import status
from batchloom.checkpoint import Checkpoint
from batchloom.cycle.requests import Request, grant
from batchloom.names import Names
from batchloom.operations import resetting
from batchloom.operations.child_links import SINCE, Link, child_of, links_from, record_link
from batchloom.operations.child_resets import failed_rows, obstacle_to_retry, restart_of, resumes_of
from batchloom.operations.cycles import Cycles
from batchloom.operations.given_values import check_given_values
from batchloom.operations.launching import Order
from batchloom.operations.traced import TracedHierarchy
from batchloom.problems import BatchloomError
from batchloom.trace import audit
from batchloom.trace.database import despite_conflicts
from batchloom.trace.stored_cycle import Change


@dataclass(frozen=True)
class Caller:
    """The revision of the parent's task that is running."""

    file: Path
    cycle: int
    task: str
    revision: int
    saved: Checkpoint
    verdict: str | None
    """An operator's word on work in doubt."""
    has_stopped_child: bool
    """The revision that it resumes had, as at its time limit."""


@dataclass(frozen=True)
class _Wish:
    """Why that revision runs."""

    is_automatic: bool
    keep_definition: bool
    reason: str


def begin_child(child: Cycles, caller: Caller, arguments: Mapping[str, str]) -> tuple[int, list[str]]:
    """Returns the cycle's number, and remarks on what was left alone. It takes a manager to run the tasks."""
    traced, remarks = child.traced, list[str]()
    with traced.trace.reading() as connection:
        link = links_from(connection, caller.cycle).get(caller.task)
        earlier = link and child_of(traced, connection, link)
    resumes = link is not None and link.is_resumed_by(caller.saved)
    if earlier and earlier.file == traced.file:
        number = earlier.cycle
        act = partial(_pass_on, traced, caller, _wish_behind(traced, caller), arguments, resumes)
        with earlier.named_in_refusals():
            remarks = child.change(number, act)
    elif link and resumes:
        fate = f"is of {earlier.file.name}" if earlier else "has been pruned"
        message = f"Its cycle {link.child} {fate}, so it cannot be resumed. A restart runs all of {traced.file.name}."
        raise BatchloomError("refused", message)
    else:
        number = _create(traced, caller, arguments)
    return number, remarks


def _create(traced: TracedHierarchy, caller: Caller, arguments: Mapping[str, str]) -> int:
    order = Order.checked(traced, (), arguments, {})

    def attempt() -> int:
        with traced.trace.writing() as connection:
            _link(traced, change := order.start(traced, connection, audit.current_user()), caller)
        change.write_master_log()
        return change.cycle.number

    return despite_conflicts(attempt)


def _link(traced: TracedHierarchy, change: Change, caller: Caller) -> None:
    link = Link(caller.cycle, caller.task, int(caller.saved.state[SINCE]), change.cycle.number)
    record_link(change, link, traced.project.hierarchy_name(caller.file))


def _wish_behind(traced: TracedHierarchy, caller: Caller) -> _Wish:
    """A task also runs again because an ancestor was reset, and then that reset speaks for it."""
    parent = TracedHierarchy(caller.file, traced.project, traced.catalog)
    cycle = parent.cycle(caller.cycle)
    with traced.trace.reading() as connection:
        cycle.refresh(connection)
        entries = audit.read_entries(connection, caller.cycle)
    row, concerned = cycle.board.revisions[caller.task, caller.revision], cycle.board.graph.ancestors(caller.task)
    resets = [entry for entry in entries if entry.action == "reset" and entry.task_name in {caller.task, *concerned}]
    reason = f"For {caller.task} in cycle {caller.cycle}. {resets[-1].reason if resets else ''}".strip()
    return _Wish(bool(row.retries or row.interruptions), bool(resets) and resetting.kept_definition(resets[-1]), reason)


def _pass_on(
    traced: TracedHierarchy, caller: Caller, wish: _Wish, arguments: Mapping[str, str], resumes: bool, change: Change
) -> list[str]:
    resetting.catch_up(traced, change)
    _take_arguments(traced, change, arguments, wish.reason)
    board, keep = change.board, wish.keep_definition
    if not resumes:
        _link(traced, change, caller)
        resets = [restart_of(board, keep_definition=keep, reason=wish.reason)]
    elif wish.is_automatic:
        return _retry(change, caller, wish.reason)
    else:
        resets = resumes_of(board, caller.verdict, keep_definition=keep, reason=wish.reason)
    for reset in resets:
        resetting.make(traced, change, reset)
    return []


def _take_arguments(traced: TracedHierarchy, change: Change, arguments: Mapping[str, str], reason: str) -> None:
    launches = change.board.launches
    old, new = Names(launches.overrides.items()), Names(arguments.items())
    if changed := [key for key in Names([*old.items(), *new.items()]) if old.get(key) != new.get(key)]:
        check_given_values(arguments, change.cycle.definition, traced)
        launches.overrides = dict(arguments)
        detail = ", ".join(f"{key}={new[key]}" if key in new else f"{key} is no longer given" for key in changed)
        change.audit(audit.current_user(), "new arguments", detail=f"{detail}.", reason=reason)


def _retry(change: Change, caller: Caller, reason: str) -> list[str]:
    """No one has seen a preview, so it takes up no edit and repeats nothing."""
    board, remarks = change.board, list[str]()
    for row in reversed(failed_rows(board)):
        if obstacle := obstacle_to_retry(board, row, stopped_by_parent=caller.has_stopped_child):
            remarks.insert(0, f"{row.task} is not run again by itself, because {obstacle}.")
            continue
        grant(board, Request(row.task, status.RESUME_PENDING), change.now)
        # Counted as automatic, so that a task which runs a hierarchy of its own is as careful there.
        board.put(replace(board.rows[row.task], interruptions=row.interruptions + 1))
        change.audit(audit.current_user(), "retry", row.task, reason=reason)
    return remarks

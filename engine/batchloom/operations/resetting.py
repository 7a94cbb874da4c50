"""A reset, and what it would do."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection

from batchloom import status
from batchloom.cycle.board import Board, Readiness
from batchloom.cycle.moves import advance, enter_roots
from batchloom.cycle.requests import Request, grant
from batchloom.cycle.row import Row
from batchloom.design import Design
from batchloom.lineage import Lineage
from batchloom.names import Names, listed
from batchloom.operations import taking_up
from batchloom.operations.cycle_design import CycleDesign
from batchloom.operations.differences import Difference
from batchloom.operations.given_values import check_given_values
from batchloom.operations.recovery import recover
from batchloom.operations.step_preview import INTERRUPTED, StepPreview, at_stake, given_place, resumes
from batchloom.operations.taking_up import TakenUp, take_up
from batchloom.operations.traced import TracedHierarchy
from batchloom.operations.typed_sql import obey
from batchloom.parameters.resume_switch import place_if_on, resume_place, switch_of
from batchloom.problems import BatchloomError
from batchloom.tasktype.touches import Touch
from batchloom.trace.audit import AuditEntry, current_user
from batchloom.trace.definitions import Definition
from batchloom.trace.leases import read_leases
from batchloom.trace.stored_cycle import Change

_KEEP_DEFINITION = "--keep-definition"


@dataclass(frozen=True)
class Reset:
    tasks: tuple[str, ...]
    to: str
    only: bool = False
    """Descendants that have finished stay as they are."""
    corrections: Mapping[str, str] = field(default_factory=dict)
    reason: str = ""
    keep_definition: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "to", self.to.strip().upper())


@dataclass(frozen=True)
class ResetPlan:
    cycle: int
    runs_again: tuple[str, ...]
    """Tasks that have run in this cycle and will run once more, predecessors first."""
    warnings: tuple[str, ...]
    """What would be done twice, or is in doubt."""
    differences: tuple[Difference, ...]
    """The saved edits that the cycle takes up."""
    notes: tuple[str, ...] = field(compare=False)
    runs_first_time: tuple[str, ...] = field(compare=False)
    is_managed: bool = field(default=False, compare=False)
    """A manager is at work, and will act on the reset by itself."""
    is_served: bool = field(default=False, compare=False)
    """A server will."""


@dataclass(frozen=True)
class InChild:
    """What a reset means in the cycle that one of its tasks runs."""

    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)


def plan(
    traced: TracedHierarchy,
    number: int,
    board: Board,
    definition: Definition,
    reset: Reset,
    now: datetime,
    children: Mapping[str, InChild],
    within: Connection | None = None,
) -> tuple[ResetPlan, TakenUp]:
    """Makes the reset on `board`. A caller that has a transaction open gives it as `within`."""
    for name in reset.tasks:
        board.hierarchy.task(name)
    names = sorted(set(reset.tasks), key=board.graph.order.__getitem__)
    attempts = {name: attempt for name in board.rows if (attempt := board.last_attempt(name))}
    for name in reversed(names):  # descendants first, or resetting one task would change what the next may be asked
        grant(board, Request(name, reset.to, reset.only, reset.corrections), now)
    taken = TakenUp(definition)
    if not reset.keep_definition and reset.to != status.STOP_PENDING:
        saved = traced.saved_definition(board.launches.overrides)
        taken = take_up(board, definition, saved, names if reset.corrections else ())
    unused = check_given_values(reset.corrections, taken.definition, traced, names)
    touched = sorted({*names, *board.graph.descendants(*names)}, key=board.graph.order.__getitem__)
    to_run = [name for name in touched if will_run(board, name)]
    again = [name for name in to_run if name in attempts]
    edited = {difference.task for difference in taken.differences}
    # What a child's cycle holds now is truer than what its parent task last saved of it.
    attempts |= {
        name: replace(attempts[name], checkpoint=None, interrupted=False) for name in children.keys() & attempts
    }
    attempts |= {name: at_stake(board, attempts[name]) for name in again}
    hierarchy, scripts, given = taken.definition.hierarchy, taken.definition.scripts, board.launches.overrides
    design = Design(traced.file, hierarchy, traced.project, catalog=traced.catalog, scripts=scripts, overrides=given)
    told = {name: place for name in again if (place := given_place(board, design, name))}
    places = {name: _place(board, attempts[name], taken.definition) for name in touched if name in attempts} | told
    risks = [
        (name, risk)
        for name in again
        for risk in _risks(board, attempts[name], places[name], edited=name in edited, is_told=name in told)
    ]
    for name in (name for name in again if name not in children):
        risks += [(name, risk) for risk in _committed_before(board, attempts[name], places[name])]
    risks += [(name, risk) for name, child in children.items() for risk in child.warnings]
    own = [name for name in names if name in attempts and name not in children]
    notes = [note for name in own for note in _remarks(board, attempts[name], places[name], is_told=name in told)]
    notes += [note for child in children.values() for note in child.notes]
    if reset.only and (kept := [name for name in touched if board.standing(name).readiness is Readiness.DONE]):
        notes += [f"Left as they are: {listed(kept)}."] if set(kept) - set(names) else []
    with nullcontext(within) if within else traced.trace.reading() as connection:
        steps = StepPreview(connection, number, board, design, set(to_run), now)
        risks += [(name, risk) for name in again for risk in steps.risks(name, places[name])]
        notes += [note for name in names for note in steps.remarks(name, places.get(name, ""))]
    notes += _outdated_readers(design, board, again, to_run)
    made = ResetPlan(
        number,
        tuple(again),
        tuple(f"{name}: {risk}" for name, risk in risks),
        (*taken.differences, *(edit for child in children.values() for edit in child.differences)),
        (*notes, *taken.notes, *unused),
        tuple(name for name in to_run if name not in attempts),
    )
    return made, taken


def catch_up(traced: TracedHierarchy, change: Change) -> None:
    """Does first what a manager would: obeys what was typed in SQL, and ends the tasks of dead managers."""
    obey(traced, change)
    recover(change, read_leases(change.connection, change.cycle.number), CycleDesign(traced, change.cycle).policy)


def make(
    traced: TracedHierarchy,
    change: Change,
    reset: Reset,
    confirmed: ResetPlan | None = None,
    children: Mapping[str, InChild] | None = None,
) -> ResetPlan:
    cycle, actor = change.cycle, current_user()
    made, taken = plan(
        traced, cycle.number, change.board, cycle.definition, reset, change.now, children or {}, change.connection
    )
    if confirmed and made != confirmed:
        raise BatchloomError("outdated-preview", "The cycle or the file has changed since the preview. Look again.")
    values = [f"{key}={text}" for key, text in reset.corrections.items()]
    options = ["--only"] * reset.only + [_KEEP_DEFINITION] * reset.keep_definition
    action = "stop" if reset.to == status.STOP_PENDING else "reset"
    for name in dict.fromkeys(reset.tasks):
        warnings = [warning for warning in made.warnings if warning.startswith(f"{name}: ")]
        detail = " ".join([", ".join([f"To {reset.to}", *values, *options]) + ".", *warnings])
        enter_roots(change.board, [name], change.audit(actor, action, name, detail, reset.reason))
    taking_up.apply(change, taken, actor, reset.reason)
    advance(change.board, change.now, acting=False)
    return made


def kept_definition(entry: AuditEntry) -> bool:
    """Whether the reset of this entry declined the saved edits."""
    return f", {_KEEP_DEFINITION}." in entry.detail


def _outdated_readers(design: Design, board: Board, again: list[str], to_run: list[str]) -> Iterator[str]:
    """The tasks that have read what is about to be written again, and that no arrow makes run again."""
    touched = (touch for name in again for touch in design.touches(design.hierarchy.tasks[name]))
    if not any(isinstance(touch, Touch) and touch.writes for touch in touched):
        return
    rerun, earlier = set(again), board.graph.ancestors(*again)
    kept = {name for name in board.rows.keys() - to_run - earlier if board.standing(name).readiness is Readiness.DONE}
    for place, usage in Lineage(design).written_by(rerun).items():
        if readers := [name for name in usage.readers if name in kept]:
            yield f"{place.shown} is written again, and what read it does not run again: {listed(readers)}."


def will_run(board: Board, name: str) -> bool:
    row, standing = board.rows.get(name), board.standing(name)
    if standing.readiness is Readiness.NOT_TAKEN or (row and row.status == status.SKIP):
        return False
    if row is None and name in (handling := board.graph.only_after_errors):  # unless a failure has called for it
        return bool(board.failures(name) or handling & board.graph.ancestors(name) & board.rows.keys())
    return row is None or standing.stale or (not row.is_final and not row.is_live)


def _place(board: Board, attempt: Row, definition: Definition) -> str:
    """Where a resume of this attempt would go on, with the parameters that the task has now."""
    if attempt.checkpoint is None:
        return ""
    given, task = Names(board.rows[attempt.task].corrections.items()), definition.hierarchy.tasks[attempt.task]
    return resume_place(attempt.checkpoint, lambda key: given[key] if key in given else task.value_of(key))


def _risks(board: Board, attempt: Row, place: str, *, edited: bool, is_told: bool) -> Iterator[str]:
    saved, is_resumed = attempt.checkpoint, resumes(board, attempt.task)
    if attempt.is_live:
        yield "it is running now, and will run again afterwards."
    if attempt.may_be_at_work:
        yield "it was interrupted, and its process may still be at work."
    if saved is None:
        if attempt.status not in status.SUCCESSFUL and attempt.interrupted:
            yield INTERRUPTED
        return
    if saved.in_doubt:
        yield f"the commit of {saved.in_doubt} is in doubt. Find out whether it was made before you go on."
    if saved.committed and is_told and not is_resumed:
        yield f"a restart does not compare the key with what is committed ({saved.committed}), as a resume would."
    elif saved.committed and not (is_resumed and place):
        way_out = ""
        if attempt.status not in status.SUCCESSFUL and not board.is_outdated(attempt):
            if place:
                way_out = f"; resuming continues at {place}"
            elif switch := switch_of(saved):
                way_out = f"; resuming with {switch}=true continues at {place_if_on(saved)}"
        starting = "it starts over, so resuming" if is_resumed else "restarting"
        yield f"{starting} repeats work that is committed ({saved.committed}){way_out}."
    elif saved.committed and edited:
        yield f"what is committed ({saved.committed}) was done before the edits, and stays so."


def _committed_before(board: Board, attempt: Row, place: str) -> Iterator[str]:
    """An attempt that has committed nothing leaves the work of the one before it where it was."""
    if (attempt.checkpoint and attempt.checkpoint.committed) or (place and resumes(board, attempt.task)):
        return
    for number in range(attempt.revision - 1, 0, -1):
        if (row := board.revisions.get((attempt.task, number))) and row.checkpoint and row.checkpoint.committed:
            yield f"it repeats work that revision {number} has committed ({row.checkpoint.committed})."
            return


def _remarks(board: Board, attempt: Row, place: str, *, is_told: bool) -> Iterator[str]:
    row, saved = board.rows[attempt.task], attempt.checkpoint
    if row.status == status.RESUME_PENDING or is_told:
        if place:
            yield f"{row.task} continues at {place}."
        elif not (saved and switch_of(saved)):
            yield f"{row.task} has saved no place to continue at, so it starts from the beginning."
    elif saved and (saved.committed or saved.in_doubt) and not will_run(board, row.task):
        doubt = f" The commit of {saved.in_doubt} is in doubt." if saved.in_doubt else ""
        yield f"{row.task} leaves its work unfinished. Committed: {saved.committed or 'nothing for sure'}.{doubt}"

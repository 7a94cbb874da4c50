"""Runs another hierarchy for a task: a manager of the child's cycle, inside the task's worker."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from batchloom import status
from batchloom.checkpoint import Checkpoint
from batchloom.cycle.board import Board
from batchloom.cycle.row import sentences
from batchloom.lineage.children import refuse_endless
from batchloom.names import counted, listed
from batchloom.operations import CycleOutcome, Cycles, CycleView
from batchloom.operations.child_links import CHILD, SINCE, Child, hierarchies_above
from batchloom.operations.child_resets import failed_rows
from batchloom.operations.child_starting import Caller, begin_child
from batchloom.operations.views import duration_in_words
from batchloom.runtime.child_progress import ChildProgress
from batchloom.runtime.job import Job
from batchloom.runtime.manager import Manager
from batchloom.stopping import StopSignal
from batchloom.tasks.run_hierarchy import ChildSettings
from batchloom.tasktype import Outcome, RunContext

_SHARE_OF_GRACE = 0.8
"""Each level has less time to stop than the one above, so that it records its tasks' ends before it is killed."""
_STOPPED_BY_PARENT = "child_stopped"
_POLL_SECONDS = 0.25


def run_child(job: Job, context: RunContext, file: Path, parameters: Mapping[str, str]) -> Outcome:
    project, settings = job.finder.project, ChildSettings(job.scope, job.finder.project)
    saved = context.resumed
    if saved is None or SINCE not in saved.state:
        # Before the child is touched: a resume after a crash then knows which start it completes.
        context.save(saved := Checkpoint({SINCE: str(job.revision)}))
    with Cycles(job.finder.hierarchy_file, project) as parent, parent.traced.trace.reading() as connection:
        above = [*hierarchies_above(connection, job.cycle), job.hierarchy]
    refuse_endless([*above, project.hierarchy_name(file)])
    grace = project.stop_grace_seconds * _SHARE_OF_GRACE ** len(above)
    with Cycles(file, replace(project, stop_grace_seconds=grace)) as cycles:
        caller = Caller(
            job.finder.hierarchy_file,
            job.cycle,
            job.task.name,
            job.revision,
            saved,
            verdict=settings.doubt.value if settings.doubt else None,
            has_stopped_child=_STOPPED_BY_PARENT in saved.state,
        )
        number, remarks = begin_child(cycles, caller, parameters)
        where = str(Child(file, number))
        state = {SINCE: saved.state[SINCE], CHILD: where}
        context.save(Checkpoint(state, resume_at=where))
        context.log(sentences(f"Running {where}.", *remarks))
        with ChildProgress(context, where) as progress:
            _manage(cycles, number, Manager(cycles.traced, number, settings.workers, progress), context.stop)
        watch = cycles.watch(number)
        view, board = watch.look(), watch.present().board
    state |= {_STOPPED_BY_PARENT: "true"} if context.stop.requested else {}
    context.tabulate(("Task", "Status", "Time", "Message"), _breakdown(view))
    context.save(_checkpoint(board, state))
    return _outcome(view, where, remarks, is_stopped=context.stop.requested)


def _manage(cycles: Cycles, number: int, manager: Manager, stop: StopSignal) -> None:
    with stop.interrupting(manager.interrupt):
        manager.run()
    if stop.requested and cycles.stop(number, "Its parent task was stopped."):  # another manager works on it too
        watch = cycles.watch(number)
        while watch.present().is_managed:
            time.sleep(_POLL_SECONDS)


def _checkpoint(board: Board, state: dict[str, str]) -> Checkpoint:
    """It has a place to resume at only if a retry could do something there."""
    where, failed = state[CHILD], failed_rows(board)
    doubts = [
        f"{row.checkpoint.in_doubt} of {row.task}" for row in failed if row.checkpoint and row.checkpoint.in_doubt
    ]
    parts = [
        f"part of {row.task} ({row.checkpoint.committed})"
        for row in failed
        if row.checkpoint and row.checkpoint.committed
    ]
    finished = sum(board.tally().get(word, 0) for word in status.SUCCESSFUL)
    committed = listed([*[counted(finished, "task")] * bool(finished), *parts])
    is_stuck = any(row.checkpoint and not row.checkpoint.resumes_safely for row in failed)
    return Checkpoint(
        state,
        committed=committed and f"{committed} in {where}",
        in_doubt=listed(doubts),
        resume_at="" if is_stuck else f"{listed(row.task for row in failed)} in {where}" if failed else where,
    )


def _outcome(view: CycleView, where: str, remarks: list[str], *, is_stopped: bool) -> Outcome:
    subject = where[0].upper() + where[1:]
    if view.tally and view.tally.keys() <= status.SUCCESSFUL:
        warned = [task for task in view.tasks.values() if task.status == status.WARNING]
        first = f"{warned[0].name}: {warned[0].message}" if warned else ""
        message = sentences(f"{subject} succeeded: {view.counts}.", first)
        return Outcome(message, status.WARNING if warned else status.OK)
    cause = next((view.tasks[name] for name in view.first_causes), None)
    told = ""
    if cause:
        told = (
            f"{cause.name} is held."
            if cause.status == status.NEW
            else f"{cause.name} ended in {cause.status}: {cause.message}"
        )
    # Whoever stops the child means its parent too, and a retry must not undo that.
    was_stopped = status.STOPPED in view.tally or any(task.is_ready for task in view.tasks.values())
    if is_stopped or was_stopped:
        verb, ending = "was stopped", status.STOPPED
    elif CycleOutcome.of(view.tally, is_managed=False) is CycleOutcome.FAILED:
        verb, ending = "failed", status.ERROR
    else:
        verb, ending = (
            "waits for an operator",
            cause.status if cause and cause.status and status.is_final(cause.status) else "DECISION",
        )
    return Outcome(sentences(f"{subject} {verb} ({view.counts}).", told.removesuffix(": "), *remarks), ending)


def _breakdown(view: CycleView) -> list[tuple[str, str, str, str]]:
    return [
        (task.name, task.status or "", "" if task.duration is None else duration_in_words(task.duration), task.message)
        for task in view.tasks.values()
    ]

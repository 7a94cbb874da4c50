"""What a reset means for the steps around a task's own work: truncation, actions, indexes and refresh dates."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import Any

from sqlalchemy import Connection

from batchloom import status
from batchloom.checkpoint import Checkpoint
from batchloom.cycle.board import Board, Readiness
from batchloom.cycle.row import Row
from batchloom.design import Design
from batchloom.names import Names, counted, listed
from batchloom.planning.flows import Flows
from batchloom.planning.overlap import Overlap
from batchloom.planning.plan import Plan
from batchloom.planning.step_ledger import StepLedger, has_failed
from batchloom.problems import BatchloomError
from batchloom.scripts.load_parts import LoadMode
from batchloom.tasktype import Draft, Settings
from batchloom.tasktype.actions import action_queries
from batchloom.tasktype.declared_touches import Named, to_truncate
from batchloom.tasktype.settings import has_steps
from batchloom.trace.dropped_indexes import DroppedIndexes

INTERRUPTED = "it was interrupted, so how much of its work was done is not known."


def resumes(board: Board, name: str) -> bool:
    return board.rows[name].status == status.RESUME_PENDING and not board.standing(name).stale


def given_place(board: Board, design: Design, name: str) -> str:
    """Where the operator has told the task to go on, which it does after a restart too."""
    row = board.rows[name]
    if row.is_final or row.is_live:
        return ""
    with suppress(BatchloomError):
        declared = design.type_of(design.hierarchy.tasks[name]).settings.declared()
        for setting in filter(None, map(declared.get, row.corrected)):  # such a value holds for one revision
            if setting.continues_at and (given := Names(row.corrections.items())[setting.key].strip()):
                return f"{setting.continues_at.format(given)}, as {setting.key} says"
    return ""


def at_stake(board: Board, attempt: Row) -> Row:
    """A resume repeats no action that is committed, so there only the checkpoint of the task's own work counts."""
    ledger = _ledger(attempt)
    if ledger.ending or not resumes(board, attempt.task):
        return attempt
    own = replace(ledger.own or Checkpoint(), in_doubt=f"its {ledger.in_doubt}") if ledger.in_doubt else ledger.own
    return replace(attempt, checkpoint=own)


class StepPreview:
    """`board` is as the reset leaves it, and `to_run` is what will run then."""

    def __init__(
        self, connection: Connection, cycle: int, board: Board, design: Design, to_run: Collection[str], now: datetime
    ) -> None:
        self._connection, self._cycle, self._now = connection, cycle, now
        self._board, self._design, self._to_run = board, design, to_run
        self._plan = Plan.read(connection, cycle) or Plan()
        self._flows = Flows(design)

    def risks(self, name: str, place: str) -> Iterator[str]:
        """Of a task that runs again. `place` is where a resume of it would go on."""
        if name in self._plan.off or (attempt := self._board.last_attempt(name)) is None:
            return
        ledger, goes_on = _ledger(attempt), self._goes_on(attempt, place)
        if refusal := self._refusal(name, ledger.began if goes_on else None):
            yield f"it will refuse to run. {refusal}"
            return
        is_unknown = attempt.interrupted and attempt.checkpoint and not (ledger.own or ledger.ending or ledger.in_doubt)
        if is_unknown and not resumes(self._board, name):
            yield INTERRUPTED
        if not goes_on and (emptied := self._emptied(name)):
            writers = dict.fromkeys(other for one in emptied for other in self._flows.writers.get(one.touch.place, ()))
            lost = [other for other in writers if self._is_kept(other) and not self._board.gated.precedes(other, name)]
            also = f" What else has written there does not run again: {listed(lost)}." * bool(lost)
            yield f"it starts over, and first empties {_shown(emptied)}.{also}"
        elif not goes_on and (written := self._unresolved(name)):
            yield f"it starts over, and first empties {listed(written)}."

    def remarks(self, name: str, place: str) -> Iterator[str]:
        """Of a task that the reset names."""
        if name in self._plan.off:
            yield from [f"{name} stays switched off, because {self._plan.off[name]}."] * (name in self._to_run)
        elif not self._has_steps(name):
            return
        elif name in self._to_run:
            yield from self._of_running(name, place)
        elif (row := self._board.rows[name]).status in (status.SKIP, *status.SUCCESSFUL):
            yield from self._of_passing_over(row)

    def _of_running(self, name: str, place: str) -> Iterator[str]:
        attempt, load = self._board.last_attempt(name), self._plan.loads.get(name)
        if load:
            yield f"{name} keeps the load that this cycle began with. {load.sentence}"
            if left := [reader for reader in load.fed if self._is_kept(reader)]:
                yield f"{listed(left)} will not have read what {name} stages now, so the next cycle stages it again."
        done = _ledger(attempt).done if attempt and resumes(self._board, name) else []
        actions = [Settings.preceding_action, Settings.success_action]
        if attempt and has_failed(attempt) and not self._goes_on(attempt, place):
            actions.insert(0, Settings.restart_action)
        with suppress(BatchloomError):
            if due := [one.key for one in actions if one.key not in done and action_queries(self._draft(name), one)]:
                yield f"{name} runs its {listed(due)}."
        if done:
            yield f"{name} does not repeat its {listed(done)}."

    def _of_passing_over(self, row: Row) -> Iterator[str]:
        name, attempt = row.task, self._board.last_attempt(row.task)
        if name in self._plan.loads and not (attempt and attempt.values and attempt.values.loaded):
            yield f"{name} sets no refresh date, so its next load takes this cycle's rows again."
        if attempt and has_failed(attempt) and not _ledger(attempt).ending and (emptied := self._emptied(name)):
            yield f"{name} may have left {_shown(emptied)} empty, or loaded in part."
        project = self._design.project
        dropped = DroppedIndexes(self._connection, project.hierarchy_name(self._design.file), project.environment)
        if count := sum(index.task_name == name for index in dropped.read()):
            yield f"{name} has left {counted(count, 'index', 'indexes')} dropped. See batchloom indexes."

    def _goes_on(self, attempt: Row, place: str) -> bool:
        if given_place(self._board, self._design, attempt.task):
            return True
        own = _ledger(attempt).own
        return resumes(self._board, attempt.task) and bool(place or (own and own.in_doubt))

    def _refusal(self, name: str, began: datetime | None) -> str:
        load = self._plan.loads.get(name)
        if not (load or began):
            return ""
        overlap = Overlap(self._connection, self._cycle, name, self._now)
        with suppress(BatchloomError):
            if began and (why := overlap.against_going_on(began, self._draft(name), load)):
                return why
        if load is None:
            return ""
        # A feeder that runs again first makes the stage this cycle's.
        kept = {feeder: emptiers for feeder, emptiers in load.feeders.items() if feeder not in self._to_run}
        return overlap.against_load(replace(load, feeders=kept))

    def _emptied(self, name: str) -> list[Named]:
        try:
            return to_truncate(self._draft(name)) if self._has_steps(name) else []
        except BatchloomError:  # the task's own Check reports it, or only a run knows the name
            return []

    def _unresolved(self, name: str) -> list[str]:
        """As they are written, for tables that `_emptied` cannot tell."""
        task, load = self._design.hierarchy.tasks[name], self._plan.loads.get(name)
        settings = [Settings.truncate_always, *[Settings.truncate_for_full_load] * bool(load and not load.since)]
        return [text for setting in settings if "{" in (text := task.value_of(setting.key) or "")]

    def _has_steps(self, name: str) -> bool:
        keys = (param.key for param in self._design.hierarchy.tasks[name].params)
        return name in self._plan.loads or has_steps(chain(keys, self._corrections(name)))

    def _corrections(self, name: str) -> Mapping[str, str]:
        return self._board.rows[name].corrections if name in self._board.rows else {}

    def _is_kept(self, name: str) -> bool:
        return name not in self._to_run and self._board.standing(name).readiness is Readiness.DONE

    def _draft(self, name: str) -> Draft[Any]:
        task, load = self._design.hierarchy.tasks[name], self._plan.loads.get(name)
        built_ins = {"LoadMode": load.mode if load else LoadMode.INCREMENTAL, "BatchId": str(self._cycle)}
        return self._design.draft(task, self._design.scopes.of(task, built_ins, self._corrections(name)))


def _ledger(attempt: Row) -> StepLedger:
    return StepLedger(attempt.checkpoint, lambda _: None)


def _shown(tables: list[Named]) -> str:
    return listed(entry.touch.place.shown for entry in tables)

"""What a reset will do in the cycles of the hierarchies that its tasks run."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from batchloom import status
from batchloom.cycle.board import Board, Readiness
from batchloom.names import Names, listed
from batchloom.operations import resetting
from batchloom.operations.child_links import Child, Link, child_of, links_from
from batchloom.operations.child_resets import IN_DOUBT, restart_of, resumes_of
from batchloom.operations.resetting import InChild, Reset, will_run
from batchloom.operations.traced import TracedHierarchy
from batchloom.operations.watching import CycleWatch

_MOST_NAMES = 40


def in_children(traced: TracedHierarchy, number: int, reset: Reset) -> dict[str, InChild]:
    """By task. It only reads, and must not be called inside a transaction."""
    if reset.to == status.STOP_PENDING or traced.known_record(number) is None:
        return {}
    with traced.trace.reading() as connection:
        children = {link: child_of(traced, connection, link) for link in links_from(connection, number).values()}
    if not children:
        return {}
    watch = CycleWatch(traced, number)
    present = watch.present()
    board = present.board
    made, _ = resetting.plan(traced, number, board, watch.cycle.definition, reset, present.now, {})
    touched = {*reset.tasks, *made.runs_again}
    return {
        link.task: _in_child(traced, board, link, child, reset) if child else _in_pruned(board, link)
        for link, child in children.items()
        if link.task in touched
    }


def _resumes(board: Board, link: Link) -> bool:
    row = board.rows[link.task]
    is_resume = row.status == status.RESUME_PENDING and not board.standing(link.task).stale
    return is_resume and link.is_resumed_by(row.checkpoint)


def _in_pruned(board: Board, link: Link) -> InChild:
    if not will_run(board, link.task):
        return InChild()
    outcome = "it cannot be resumed" if _resumes(board, link) else "all its tasks run again, in a new cycle"
    return InChild([f"its child's cycle {link.child} has been pruned, so {outcome}."])


def _in_child(parent: TracedHierarchy, parent_board: Board, link: Link, child: Child, asked: Reset) -> InChild:
    traced = TracedHierarchy(child.file, parent.project, parent.catalog)
    where, found = str(child), InChild()
    with closing(traced.trace), child.named_in_refusals():
        watch = CycleWatch(traced, child.cycle)
        present = watch.present()
        board, row = present.board, parent_board.rows[link.task]
        if present.is_managed and not row.is_live:
            found.warnings.append(f"{where} is running without it, and this does not stop that.")
        done = [name for name in board.graph.order if _has_succeeded(board, name)]
        if not will_run(parent_board, link.task):
            if left := [name for name in board.graph.order if name not in done and _is_needed(board, name)]:
                finished = listed([*done, *_partly_done(board, left)], _MOST_NAMES) or "nothing"
                found.notes.append(
                    f"{link.task} leaves {where} unfinished. Done: {finished}. Not done: {listed(left)}."
                )
            return found
        if resumes := _resumes(parent_board, link):
            verdict = Names((key, row.corrections[key]) for key in row.corrected if key in row.corrections).get(
                IN_DOUBT
            )
            resets = resumes_of(board, verdict, keep_definition=asked.keep_definition)
        else:
            resets = [restart_of(board, keep_definition=asked.keep_definition)]
        definition = watch.cycle.definition
        for reset in resets:
            deeper = in_children(traced, child.cycle, reset)
            made, taken = resetting.plan(traced, child.cycle, board, definition, reset, present.now, deeper)
            definition = taken.definition
            found.warnings.extend(f"in {child.file.name}, {warning}" for warning in made.warnings)
            found.notes.extend(f"In {child.file.name}: {note}" for note in made.notes)
            found.differences.extend(
                replace(edit, task=" / ".join(filter(None, [link.task, edit.task]))) for edit in made.differences
            )
    to_run = [name for name in board.graph.order if will_run(board, name)]
    if again := [name for name in done if name in to_run]:
        doing = "resuming" if resumes else "restarting"
        found.warnings.insert(0, f"{doing} runs finished tasks of {where} again: {listed(again, _MOST_NAMES)}.")
    kept = [name for name in done if name not in to_run]
    outlook = f"Will run there: {listed(to_run, _MOST_NAMES) or 'nothing'}."
    outlook += f" Done, and not run again: {listed(kept, _MOST_NAMES)}." if kept else ""
    found.notes.insert(0, f"{link.task} {'goes on with' if resumes else 'restarts'} {where}. {outlook}")
    return found


def _has_succeeded(board: Board, name: str) -> bool:
    return board.standing(name).readiness is Readiness.DONE and board.rows[name].status in status.SUCCESSFUL


def _is_needed(board: Board, name: str) -> bool:
    return board.standing(name).readiness is not Readiness.NOT_TAKEN and name not in board.graph.only_after_errors


def _partly_done(board: Board, names: list[str]) -> Iterator[str]:
    for name in names:
        if (attempt := board.last_attempt(name)) and (saved := attempt.checkpoint):
            yield from [f"part of {name} ({saved.committed})"] * bool(saved.committed)
            yield from [f"perhaps {saved.in_doubt} of {name}"] * bool(saved.in_doubt)

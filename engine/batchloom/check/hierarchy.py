"""Checks a whole hierarchy, or one part of it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from batchloom.check.planning import check_plan, shared_images, truncated_unread
from batchloom.check.slips import slips_in_params
from batchloom.check.task import check_draft
from batchloom.db.refusals import Refusals
from batchloom.design import Design
from batchloom.hierarchy import Task
from batchloom.hierarchy.model import OF_TASKS
from batchloom.lineage import missing_dependencies
from batchloom.lineage.unguarded import unguarded_stages
from batchloom.planning.switching import has_tag_that_is_off
from batchloom.problems import BatchloomError, Deferred, Problem, Severity
from batchloom.project.passwords import mask
from batchloom.scripts.load_parts import LoadMode
from batchloom.triggers import trigger_problems


def check_hierarchy(design: Design, *, connect: bool = False) -> list[Problem]:
    """A problem with a task and a line, but no file, is in that task's embedded script."""
    found, refusals = check_general(design), Refusals()
    for task in design.hierarchy.tasks.values():
        found += refusals.heeding(partial(check_task, design, task, connect=connect))
    return found + check_together(design)


def check_together(design: Design) -> list[Problem]:
    """What takes the tables of every task to tell."""
    if design.hierarchy.vocabulary is not OF_TASKS:
        return list(missing_dependencies(design))
    checks = (check_plan, missing_dependencies, truncated_unread, unguarded_stages, shared_images)
    return [problem for check in checks for problem in check(design)]


def check_general(design: Design) -> list[Problem]:
    """The file, the arrows and the global parameters."""
    file = design.finder.shown(design.file.resolve())
    found = [*design.hierarchy.remarks, *design.graph.problems(), *_check_globals(design), *design.general_problems()]
    found += trigger_problems(design.hierarchy, design.project) if design.hierarchy.triggers else ()
    return [replace(problem, file=file, message=mask(problem.message)) for problem in found]


def check_task(design: Design, task: Task, *, connect: bool = False) -> list[Problem]:
    try:
        task_type = design.type_of(task)
    except BatchloomError as error:
        severity = Severity.INFO if isinstance(error, Deferred) else Severity.ERROR
        return [replace(error.problem, task=task.name, severity=severity)]
    connect = connect and not has_tag_that_is_off(design, task)  # its system is often the very thing that is absent
    found = check_draft(task, task_type, design.draft(task), connect=connect)
    if design.hierarchy.vocabulary is OF_TASKS and design.differs_by_load(task):
        full = design.draft(task, design.scopes.of(task, {"LoadMode": LoadMode.FULL}))
        found = list(dict.fromkeys([*found, *check_draft(task, task_type, full, connect=connect)]))
    return [_allowing_for_ancestors(design, task, problem) for problem in found]


def _allowing_for_ancestors(design: Design, task: Task, problem: Problem) -> Problem:
    """A name is not surely unknown behind a task that does not say which parameters it sets."""
    if problem.code != "unknown-parameter":
        return problem
    ancestors = (design.hierarchy.tasks[name] for name in sorted(design.graph.ancestors(task.name)))
    if silent := next((ancestor for ancestor in ancestors if not design.declares_outputs(ancestor)), None):
        message = f"{problem.message} The task fails unless {silent.name} sets it."
        return replace(problem, message=message, severity=Severity.WARNING)
    return problem


def _check_globals(design: Design) -> Iterator[Problem]:
    """A global may refer to what only a task supplies, so an unknown name is reported where it is used."""
    scope = design.scopes.of_globals()
    yield from slips_in_params(design.hierarchy.params, scope)
    for key in scope.own_names():
        try:
            scope.value(key)
        except BatchloomError as error:
            if error.problem.code in ("circular-parameter", "duplicate-parameter", "bad-typed-parameter"):
                yield replace(error.problem, key=key)

"""What is valid as it is written, and almost surely not what was meant."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from batchloom import status
from batchloom.hierarchy import Param, Task
from batchloom.names import did_you_mean
from batchloom.parameters import BUILT_INS, Scope
from batchloom.parameters.scope import NAME
from batchloom.problems import BatchloomError, Problem, Severity
from batchloom.project.passwords import known_passwords
from batchloom.scripts.load_parts import misspelt_marks
from batchloom.tasktype import Draft
from batchloom.tasktype.kinds import FinalStatus, Maybe

_IN_BRACES = re.compile(r"(?<!\{)\{([^{}]{1,200})\}")
_BUILT_IN = {name.casefold() for name in BUILT_INS}
_LIKE_A_SETTING = 0.76
_LIKE_A_STATUS = 0.8
_UNLIKE_A_NAME = 9
"""A shorter password, such as a test server's `postgres`, may well be a name in the script."""


def likely_slips(task: Task, draft: Draft[Any]) -> Iterator[Problem]:
    yield from slips_in_params(task.params, draft.parameters)
    yield from _misspelt_settings(task, draft)
    yield from _misspelt_statuses(draft)
    yield from _saved_repairs(draft)
    yield from _written_passwords(task, draft)
    with suppress(BatchloomError):
        yield from misspelt_marks(draft.whole_script.text)
    if task.script is not None and (task.value_of("FileName") or "").strip():
        yield _warning("hidden-script", "The task has an embedded script, so this file is not used.", "FileName")


def slips_in_params(params: Iterable[Param], scope: Scope) -> Iterator[Problem]:
    for param in params:
        if param.key.casefold() in _BUILT_IN:
            message = f"'{param.key}' is a built-in parameter, so {{{param.key}}} never gives this value."
            yield _warning("hidden-parameter", message, param.key)
        for inside in _IN_BRACES.findall(param.value):
            if not re.fullmatch(NAME, inside) and inside.strip() in scope:
                message = f"{{{inside}}} stays as it is. A name in braces has only letters, digits and underscores."
                yield _warning("not-a-reference", message, param.key)


def _misspelt_settings(task: Task, draft: Draft[Any]) -> Iterator[Problem]:
    """Any key is allowed, but one that nothing uses and that is nearly a setting's was meant as that setting."""
    declared = draft.settings.declared()
    others = [param.key for param in task.params if param.key not in declared and not param.propagate]
    if not others or not draft.settings.has_common:  # a block refuses any key that it does not know
        return
    wording = "\n".join(param.value for param in task.params)
    with suppress(BatchloomError):
        wording += f"\n{draft.whole_script.text}"
    unset = [key for key in declared if task.value_of(key) is None and (key != "FileName" or draft.script_format)]
    for key in others:
        named = re.search(rf"(?<![^\W_]){re.escape(key)}(?!\w)", wording, re.IGNORECASE)
        hint = "" if named else did_you_mean(key, unset, _LIKE_A_SETTING) or _as_shortened(key, unset)
        if hint and not draft.parameters.is_named_outside(key):
            yield _warning("misspelt-setting", f"'{key}' is not a setting of this task type.{hint}", key)


def _misspelt_statuses(draft: Draft[Any]) -> Iterator[Problem]:
    """Any word is a status. One that has a usual status in it, such as ERROR2, is taken to be meant."""
    declared, usual = draft.settings.declared(), (status.WARNING, status.ERROR)
    for setting in filter(None, map(declared.get, draft.parameters.own_names())):
        if isinstance(setting.kind.kind if isinstance(setting.kind, Maybe) else setting.kind, FinalStatus):
            with suppress(BatchloomError):
                word = setting.read(draft.parameters, draft.project) or ""
                hint = did_you_mean(word, usual, _LIKE_A_STATUS) or _as_shortened(word, usual)
                if hint and not any(one in word for one in usual):
                    message = f"'{word}' is a status of your own, so the tasks after this one would wait.{hint}"
                    yield _warning("misspelt-status", message, setting.key)


def _saved_repairs(draft: Draft[Any]) -> Iterator[Problem]:
    declared = draft.settings.declared()
    for key in draft.parameters.own_names():
        if key in declared and declared[key].once:
            with suppress(BatchloomError):
                if (value := draft.parameters.own_value(key)) and value.text.strip() and value.origin == "task":
                    said = "is for one repair, and saved here it holds in every cycle. Give it with reset --param."
                    yield _warning("repair-setting", f"{declared[key].key} {said}", declared[key].key)


def _written_passwords(task: Task, draft: Draft[Any]) -> Iterator[Problem]:
    """A cycle stores its definition as it is written, so nothing can mask these."""
    script = ""
    with suppress(BatchloomError):
        script = draft.whole_script.text if draft.script_format else ""
    if not script and not task.params:
        return
    message = "A database's password is written here, and each cycle keeps a copy. Use an environment variable."
    for password in {password for password in known_passwords(draft.project) if len(password) >= _UNLIKE_A_NAME}:
        yield from (_warning("written-password", message, p.key) for p in task.params if password in p.value)
        if (position := script.find(password)) >= 0:
            yield Problem("written-password", message, Severity.WARNING, line=script.count("\n", 0, position) + 1)


def _as_shortened(key: str, settings: Iterable[str]) -> str:
    """Such as TimeLimit for TimeLimitSeconds, or Retry for Retries."""
    folded = key.casefold()
    beginnings = (folded, folded.removesuffix("y") + "ies")
    longer = [setting for setting in settings if setting.casefold().startswith(beginnings)]
    return did_you_mean(key, longer, 0.6)


def _warning(code: str, message: str, key: str) -> Problem:
    return Problem(code, message, Severity.WARNING, key=key)

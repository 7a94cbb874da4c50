"""Where a task's script is."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from batchloom import files
from batchloom.hierarchy import Task
from batchloom.names import listed
from batchloom.parameters import Scope
from batchloom.problems import BatchloomError
from batchloom.project import Project
from batchloom.project.model import local_path
from batchloom.scripts.sections import ScriptFormat


@dataclass(frozen=True)
class Script:
    text: str
    file: str | None = None
    """As shown to the user, relative to the project where possible; None when embedded."""


@dataclass(frozen=True)
class ScriptFinder:
    project: Project
    hierarchy_file: Path
    texts: Mapping[str, str] = field(default_factory=dict)
    """Scripts that take the place of those on disk, by `shown` name: a cycle's own, or an editor's unsaved ones."""

    def candidates(self, task: Task, script_format: ScriptFormat, scope: Scope) -> list[Path]:
        """The files to try, in order. A new script belongs in the first."""
        given = scope.own_value("FileName")
        name = given.text.strip() if given else ""
        if not name:
            stem = file_stem(task.name)
            names = [stem + extension for extension in (*script_format.extensions, "")]
            return [folder / name for folder in self._folders(scope) for name in names]
        if ";" in name:
            paths = [self.project.path(name)]
        else:
            folders = [self.project.root] if re.search(r"[/\\]", name) else []
            paths = list(dict.fromkeys(local_path(folder, name) for folder in [*folders, *self._folders(scope)]))
        extensions = () if paths[0].suffix else script_format.extensions
        return [Path(f"{path}{extension}") for path in paths for extension in ("", *extensions)]

    def find(self, task: Task, script_format: ScriptFormat, scope: Scope) -> Path:
        candidates = self.candidates(task, script_format, scope)
        given = (path for path in candidates if self.texts and self.shown(path) in self.texts)
        if found := next(given, None) or next(filter(os.path.isfile, candidates), None):
            return found
        *others, last = dict.fromkeys(path.name for path in candidates)
        names = f"{', '.join(others)} or {last}" if others else last
        folders = listed(dict.fromkeys(self.shown(path.parent) for path in candidates))
        namesake = next(_namesakes(candidates), None)
        hint = f" Did you mean '{self.shown(namesake)}'?" if namesake else ""
        key = "FileName" if (task.value_of("FileName") or "").strip() else None
        hint = hint or (files.did_you_mean_file(*candidates) if key else "")
        message = f"The script is missing: there is no {names} in {folders}.{hint}"
        raise BatchloomError("missing-script", message, key=key)

    def read(self, task: Task, script_format: ScriptFormat, scope: Scope) -> Script:
        if task.script is not None:
            return Script(task.script)
        try:
            path = self.find(task, script_format, scope)
        except BatchloomError as error:
            if script_format.optional and error.problem.code == "missing-script" and not task.value_of("FileName"):
                return Script("")
            raise
        name = self.shown(path)
        text = self.texts[name] if name in self.texts else files.read_text(path)
        if "\0" in text:  # a driver may take it for the end of the statement, and so drop a WHERE
            line = text.count("\n", 0, text.index("\0")) + 1
            raise BatchloomError(
                "not-utf-8", "The script holds a NUL character. Save it as UTF-8.", file=name, line=line
            )
        return Script(text, name)

    def shown(self, path: Path) -> str:
        parts, root = path.parts, self.project.root.parts
        if parts[: len(root)] != root and not path.is_relative_to(self.project.root):  # the first test is far quicker
            return path.as_posix()
        return "/".join(parts[len(root) :]) or "the project's folder"

    def _folders(self, scope: Scope) -> list[Path]:
        folders = []
        if "DefaultDirName" in scope and (default := scope.value("DefaultDirName").text.strip()):
            is_path = re.search(r"[;/\\]", default) or os.path.isdir(self.project.root / default)  # noqa: PTH112 - never raises
            known = default in self.project.directories
            folders.append(self.project.path(default) if is_path and not known else self.project.directory(default))
        if "TASKS" in self.project.directories:
            folders.append(self.project.directories["TASKS"])
        elif (self.project.root / "tasks").is_dir():
            folders.append(self.project.root / "tasks")
        return list(dict.fromkeys([*folders, self.hierarchy_file.resolve().parent]))


def _namesakes(candidates: list[Path]) -> Iterator[Path]:
    """Files that differ in letter case, which Windows forgives, or by an extension, which Notepad adds."""
    wanted = {path.name.casefold() for path in candidates}
    for folder in dict.fromkeys(path.parent for path in candidates):
        with suppress(OSError, ValueError):
            for name in sorted(os.listdir(folder)):  # noqa: PTH208 - a Path for each of thousands of scripts is slow
                folded = name.casefold()
                if (folded in wanted or folded.rpartition(".")[0] in wanted) and (folder / name).is_file():
                    yield folder / name


@lru_cache(maxsize=20_000)  # asked of every task, to find who shares a file
def file_stem(task_name: str) -> str:
    """A task's name, with %XX for what Windows forbids in a file name and for the first letter of a device's name."""
    forbidden = r'[<>:"/\\|?*\x00-\x1f]' + "|^." * files.is_device_name(task_name)
    return re.sub(forbidden, lambda match: f"%{ord(match[0]):02X}", task_name)

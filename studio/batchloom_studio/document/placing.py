"""Which file holds a task's script, and where a new one may go without harming another."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from batchloom import files
from batchloom.caching import cached_property
from batchloom.design import Design
from batchloom.hierarchy import Task
from batchloom.hierarchy.model import OF_BLOCKS
from batchloom.parameters.scope import REFERENCE
from batchloom.problems import BatchloomError
from batchloom.scripts.sections import ScriptFormat
from batchloom_studio.document.clues import Clues, locating_keys
from batchloom_studio.document.script_files import ScriptFiles

FILE_NAME = "FileName"

_MAX_NAME_BYTES = 120  # leaves room for the folders within Windows' 260 characters


class Placing:
    """Holds for one state of the hierarchy."""

    def __init__(self, design: Design, scripts: ScriptFiles, clues: Clues | None = None) -> None:
        self._design = design
        self._scripts = scripts
        self._clues = clues or Clues(design.hierarchy)
        self._users: dict[Path, list[str]] = {}

    @cached_property
    def propagated(self) -> set[str]:
        return self._clues.propagated()

    def candidates(self, task: Task) -> list[Path]:
        """Empty when the script is embedded, or the task's type has none.

        Finding what a task inherits reads every script, so that is left out where the file declares nothing that would
        change the answer. A value that an ancestor's script overrides in a run is then taken as the file gives it.
        """
        is_embedded = task.script is not None or self._design.hierarchy.vocabulary is OF_BLOCKS
        script_format = None if is_embedded else self._design.type_of(task).script
        if script_format is None:
            return []
        with suppress(BatchloomError):
            scope = self._design.scopes.of(task, inherit=False)
            found = self._design.finder.candidates(task, script_format, scope)
            if self.propagated.isdisjoint(locating_keys(scope)):
                return found
        return self._design.finder.candidates(task, script_format, self._design.scopes.of(task))

    def existing(self, task: Task) -> Path | None:
        with suppress(BatchloomError):
            candidates = self.candidates(task)
            known = [path for path in candidates if path in self._scripts.by_path]
            return next(filter(self._scripts.exists, [*known, *candidates]), None)
        return None

    def presumed(self, task: Task) -> Path | None:
        """For a type that is unknown or not yet trusted, whose extension is unknown too: the one file of that name."""
        if task.script is not None or self._design.hierarchy.vocabulary is OF_BLOCKS:
            return None
        with suppress(BatchloomError):
            self._design.type_of(task)
            return None
        with suppress(BatchloomError, OSError, ValueError):
            for bare in self._design.finder.candidates(task, ScriptFormat((), ""), self._design.scopes.of(task)):
                named = (one for one in bare.parent.glob("*") if bare.name in (one.name, one.stem))
                if found := [one for one in named if one.suffix != ".batch" and one.is_file()]:
                    return found[0] if len(found) == 1 else None
        return None

    def runs_without_script(self, task: Task) -> bool:
        """Then a file that has its name by chance would change what it does, and Check would not notice."""
        with suppress(BatchloomError):
            script_format = self._design.type_of(task).script
            may = script_format and script_format.optional and task.script is None and not task.value_of(FILE_NAME)
            return bool(may) and self.existing(task) is None
        return False

    def path_of(self, task: Task) -> Path | None:
        """Where a missing script would go, too."""
        return self.existing(task) or next(iter(self.candidates(task)), None)

    def users(self, path: Path) -> list[str]:
        if path not in self._users:
            file, likely = self._scripts.open(path), self._clues.may_use(path)
            self._users[path] = [task.name for task in likely if self._reads(task, path, file)]
        return self._users[path]

    def is_used_elsewhere(self, path: Path) -> bool:
        """Whether a neighbouring hierarchy may use the file too. A mention of its name is reason enough."""
        own, root = self._design.file, self._design.project.root
        neighbours = {*own.parent.glob("*.batch"), *root.glob("*.batch"), *root.glob("*/*.batch")} - {own}
        mention = re.compile(rb"""[>"'/\\]\s*%b\s*[<"'.;]""" % re.escape(path.stem.encode()), re.IGNORECASE)
        try:
            return any(mention.search(files.read_bytes(neighbour)) for neighbour in neighbours)
        except BatchloomError:
            return True

    def is_usable(self, path: Path) -> bool:
        return _is_portable(path.name) and self._scripts.is_free(path)

    def new_file(self, task: Task, original: Path | None = None) -> tuple[Task, Path]:
        """A file named after the task. If that name is taken, another one, which the returned task points at.

        It counts as taken where a namesake in another hierarchy, whose script is `original`, would find it too.
        """
        task = task.with_param(FILE_NAME, None)
        natural = (candidates := self.candidates(task))[0]
        if self.is_usable(natural) and original not in candidates:
            return task, natural
        stem = natural.stem if _is_portable(natural.name) else "script"
        numbered = (natural.with_name(f"{stem}_{number}{natural.suffix}") for number in count(2))
        path = next(filter(self._scripts.is_free, numbered))
        return task.with_param(FILE_NAME, self.reference(task, path)), path

    def reference(self, task: Task, path: Path) -> str:
        """The shortest FileName that leads to the file."""
        shown = self._design.finder.shown(path)
        spellings = [REFERENCE.sub(r"{\g<0>}", text) for text in (path.name, shown, f"{shown};")]
        for spelling in spellings:
            with suppress(BatchloomError):
                tried = self.candidates(task.with_param(FILE_NAME, spelling))
                if next((one for one in tried if one == path or self._scripts.exists(one)), None) == path:
                    return spelling
        return spellings[-1]

    def _reads(self, task: Task, path: Path, file: object) -> bool:
        found = self.existing(task)
        if found is None:
            with suppress(BatchloomError):
                return path in self.candidates(task)
        elif found.name.casefold() == path.name.casefold():
            with suppress(BatchloomError):
                return self._scripts.open(found) is file
        return False


def _is_portable(name: str) -> bool:
    return len(name.encode()) <= _MAX_NAME_BYTES and not files.is_device_name(name)

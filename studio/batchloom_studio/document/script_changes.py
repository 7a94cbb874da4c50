"""Works out what a change to a task means for script files. Nothing here changes anything."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from batchloom.design import Design
from batchloom.hierarchy import Task, edits
from batchloom.hierarchy.edits import Edit
from batchloom.hierarchy.markup import check_storable
from batchloom.problems import BatchloomError
from batchloom_studio.document.clues import Clues
from batchloom_studio.document.content import Content, with_lf
from batchloom_studio.document.history import Change
from batchloom_studio.document.memory import Memory
from batchloom_studio.document.placing import FILE_NAME, Placing
from batchloom_studio.document.references import References
from batchloom_studio.document.script_files import ScriptFile, ScriptFiles, read_content


class ScriptChanges:
    """Holds for one state of the hierarchy."""

    def __init__(self, design: Design, scripts: ScriptFiles, clues: Clues) -> None:
        self._design = design
        self._hierarchy = design.hierarchy
        self._scripts = scripts
        self.placing = Placing(design, scripts, clues)

    def file_of(self, task: Task) -> ScriptFile | None:
        path = self.placing.path_of(task)
        return self._scripts.open(path) if path else None

    def text_of(self, task: Task) -> str:
        file = self.file_of(task)
        return file.wanted.text if file and file.wanted else task.script or ""

    def affected(self, change: Change, inverse: Change) -> list[str]:
        """The tasks whose script may have other text, or another place, after a change that was just made."""
        names = [name for file in change.scripts for name in self.placing.users(file.path)]
        for name, task in change.edit.tasks.items():
            before = inverse.edit.tasks[name]
            if task and before and (_script_source(task) != _script_source(before)):
                names.append(name)
        return list(dict.fromkeys(names))

    def write(self, task: Task, text: str) -> Change:
        text = with_lf(text)
        if text == self.text_of(task):
            return Change()
        file = self.file_of(task)
        if file is None:
            return self._update(replace(task, script=text))
        if file.wanted is None and not task.value_of(FILE_NAME):
            return self.give_file(task, text)
        return Change(scripts={file: replace(file.wanted, text=text) if file.wanted else Content(text)})

    def give_file(self, task: Task, text: str, original: Path | None = None) -> Change:
        """A file of its own, which no one else has."""
        task, path = self.placing.new_file(replace(task, script=None), original)
        return self._update(task, {self._scripts.open(path): Content(with_lf(text))})

    def embed(self, task: Task) -> Change:
        if task.script is not None:
            return Change()
        return self._update(_embedded(task, self.text_of(task)), self.released([task]))

    def standing_alone(self, task: Task) -> Task:
        if self.placing.existing(task) is None:
            return task
        check_storable(text := self.text_of(task))
        return _embedded(task, text)

    def extract(self, task: Task, original: Path | None = None) -> Change:
        if task.script is None:
            return Change()
        plain = replace(task.with_param(FILE_NAME, None), script=None)
        if not self.placing.candidates(plain):
            raise BatchloomError("no-script", f"A task of the type {task.type} has no script file.")
        left_behind = None if original else self.placing.existing(plain)
        with suppress(BatchloomError):
            is_alike = left_behind and self.text_of(plain) == task.script and not self.placing.users(left_behind)
            if left_behind and is_alike and not self.placing.is_used_elsewhere(left_behind):
                return self._update(plain)
        return self.give_file(task, task.script, original)

    def released(self, leaving: list[Task]) -> dict[ScriptFile, Content | None]:
        """A file that loses its last task stays on disk as it is; its unsaved text goes with the task."""
        names = {task.name for task in leaving}
        paths = filter(None, map(self.placing.existing, leaving))
        unsaved = [file for path in paths if (file := self._scripts.by_path.get(path)) and file.modified]
        return {
            file: file.saved
            for file in unsaved
            if set(self.placing.users(file.path)) <= names and not self._was_moved_to(file)
        }

    def follow(self, renamed: Task, path: Path) -> Change:
        """Keeps a renamed task with its script: the file takes the new name if it can, and is pointed at if not."""
        if path in (self.placing.existing(renamed), self.placing.presumed(renamed)):
            return Change()
        if not renamed.value_of(FILE_NAME) and not self.placing.users(path):
            with suppress(BatchloomError):
                if move := self._move(renamed, path):
                    return move
        return self._update(renamed.with_param(FILE_NAME, self.placing.reference(renamed, path)))

    def rewrite(self, old: str, renamed: Task, memory: Memory) -> Change:
        """Script files are read only if they could refer to the task, which takes a value that it hands on."""
        suspects = memory.may_mention(old, self._hierarchy.tasks, self.placing.propagated)
        part = replace(self._hierarchy, tasks={task.name: task for task in suspects})
        references = References(part, list(self._design.project.settings), old, renamed.name)
        tasks, scripts, hands_on = {}, {}, self._design.may_hand_on(renamed)
        for task in suspects:
            if (rewritten := references.in_task(task)) != task:
                tasks[task.name] = rewritten
            path = self.placing.existing(task) if hands_on else None
            content = path and self._readable(path)
            if path and content and (text := references.in_script(content.text)) != content.text:
                scripts[self._scripts.open(path)] = replace(content, text=text)
        params = references.in_params(self._hierarchy.params)
        return Change(Edit(tasks, params=None if params == self._hierarchy.params else params), scripts)

    def _readable(self, path: Path) -> Content | None:
        """Looks without opening, as every open file is watched from then on."""
        with suppress(BatchloomError):
            return self._scripts.by_path[path].wanted if path in self._scripts.by_path else read_content(path)
        return None

    def _move(self, renamed: Task, path: Path) -> Change | None:
        targets = [one for one in self.placing.candidates(renamed) if one.parent == path.parent]
        target = next((one for one in targets if one.suffix.casefold() == path.suffix.casefold()), targets[0])
        if self.placing.existing(renamed) or not self.placing.is_usable(target) or path.is_symlink():
            return None
        source = self._scripts.open(path)
        if source.saved is not None and self.placing.is_used_elsewhere(path):
            return None
        return Change(scripts={source: None, self._scripts.open(target): source.wanted})

    def _was_moved_to(self, file: ScriptFile) -> bool:
        """Then the save that removes the old file must still write this one."""
        original = file.wanted and file.wanted.original
        others = (other for other in self._scripts.all() if other is not file and other.modified)
        return any(other.saved and other.saved.original == original for other in others)

    def _update(self, task: Task, scripts: dict[ScriptFile, Content | None] | None = None) -> Change:
        return Change(edits.update_task(self._hierarchy, task), scripts or {})


def _script_source(task: Task) -> tuple[object, ...]:
    names_its_file = task.value_of(FILE_NAME) or task.value_of("DefaultDirName")
    return task.type, task.script, names_its_file and task.params


def _embedded(task: Task, text: str) -> Task:
    return replace(task.with_param(FILE_NAME, None), script=text)

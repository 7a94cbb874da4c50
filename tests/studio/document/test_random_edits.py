"""Whatever is done, and wherever it is saved in between, undoing it all gives the files back."""

import codecs
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from batchloom.hierarchy import ArrowKind, Note, Param, Position, edits
from batchloom.problems import BatchloomError
from batchloom_studio.document import Document
from tests.support.hierarchy_files import FORMS
from tests.support.studio import files_in

NAMES = ["Load", "load", "Report", "a/b: c", "CON", "Żółw", "<&>", "Start", "Old"]
TEXTS = ["", "echo 1", "echo {Start.Day}\n", "a\n\nb ]]> ż\n", "\n"]
SCRIPTS = {
    "Load": codecs.BOM_UTF8 + b"echo #(Start.Day)#\r\necho 2\r\n",
    "Report": b"echo 1\r\necho 2\necho 3",
}


def random_edit(document, chance):
    hierarchy, pick = document.hierarchy, chance.choice
    name, other = pick(list(hierarchy.tasks)), pick(list(hierarchy.tasks))
    task, place = hierarchy.task(name), Position(chance.randrange(900), chance.randrange(900))
    edit = pick(
        [
            lambda: document.add_task(pick(["Empty", "Shell"]), place, pick(NAMES)),
            lambda: document.add_task("Shell", None, params=[Param("FileName", document.script_file(name) or "")]),
            lambda: len(hierarchy.tasks) > 2 and document.remove_tasks([name]),
            lambda: document.rename_task(name, pick(NAMES)),
            lambda: document.has_script(name) and document.set_script_text(name, pick(TEXTS), chance.random() < 0.5),
            lambda: document.has_script(name) and document.embed_script(name),
            lambda: document.extract_script(name),
            lambda: edits.connect(hierarchy, name, other, pick(list(ArrowKind))),
            lambda: edits.disconnect(hierarchy, name, other),
            lambda: edits.Edit(positions={name: place}),
            lambda: edits.update_task(hierarchy, task.with_param(pick(["Filter", "Day"]), pick([None, *TEXTS]))),
            lambda: edits.update_task(hierarchy, replace(task, description=pick(TEXTS), held=not task.held)),
            lambda: edits.set_global_params((*hierarchy.params[:1], Param("Bank", pick(NAMES)))),
            lambda: edits.add_group(hierarchy, pick(NAMES), {name}),
            lambda: edits.set_notes([*hierarchy.notes[1:], Note(pick(NAMES), place)]),
            document.undo_stack.undo,
            document.undo_stack.redo,
            document.save,
        ]
    )()
    if isinstance(edit, edits.Edit):
        document.apply("Edit", edit)


def meaning(document):
    tasks = document.hierarchy.tasks
    return document.hierarchy, {name: document.script_text(name) for name in tasks if document.has_script(name)}


@pytest.mark.parametrize("seed", range(20))
def test_random_edits_undo_to_the_identical_files(folder, open_document, seed):
    chance = random.Random(seed)
    folder.write("Main.batch", list(FORMS.values())[seed % len(FORMS)])
    first = open_document()
    for name, script in SCRIPTS.items():
        first.add_task("Shell", None, name)
        first.save()
        folder.write(first.script_file(name), script)
    folder.write(first.script_file("Load").replace("Load", "Old"), "belongs to no task")
    before, document = files_in(folder.root), open_document()

    for _ in range(60):
        with suppress(BatchloomError):
            random_edit(document, chance)
    document.save()
    edited, steps = files_in(folder.root), document.undo_stack.index()
    assert edited != before
    assert meaning(Document(folder.file)) == meaning(document)

    document.undo_stack.setIndex(0)
    document.save()
    assert files_in(folder.root) == before
    document.undo_stack.setIndex(steps)
    document.save()
    assert files_in(folder.root) == edited

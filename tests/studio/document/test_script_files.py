import codecs

import pytest

from batchloom.problems import BatchloomError
from tests.support.folders import task
from tests.support.studio import files_in


def shell(name, **params):
    return task(name, "Shell", Interpreter="sh", **params)


def scripts(folder):
    return files_in(folder.root / "tasks")


def test_an_edit_keeps_the_byte_order_mark_and_each_line_end(folder, open_document):
    folder.write("tasks/Load.sh", codecs.BOM_UTF8 + b"one\r\ntwo\nthree\r\n")
    document = open_document(shell("Load"))
    document.set_script_text("Load", "one\ntwo\nthree\nfour\n")
    document.save()
    assert scripts(folder) == {"Load.sh": codecs.BOM_UTF8 + b"one\r\ntwo\nthree\r\nfour\r\n"}


def test_a_renamed_task_takes_its_file_along_on_saving(folder, open_document):
    folder.write("tasks/Load.sh", "echo 1")
    document = open_document(shell("Load"))
    document.rename_task("Load", "Fetch")
    assert scripts(folder) == {"Load.sh": b"echo 1"}
    document.save()
    assert scripts(folder) == {"Fetch.sh": b"echo 1"}


def test_a_rename_overwrites_no_other_file(folder, open_document):
    folder.write("tasks/Load.sh", "echo 1")
    folder.write("tasks/Fetch.sh", "someone else's")
    document = open_document(shell("Load"))
    document.rename_task("Load", "Fetch")
    document.save()
    assert scripts(folder) == {"Load.sh": b"echo 1", "Fetch.sh": b"someone else's"}
    assert open_document().script_text("Fetch") == "echo 1"


def test_a_file_that_a_neighbouring_hierarchy_uses_keeps_its_name(folder, open_document):
    folder.write("tasks/Load.sh", "echo 1")
    document = open_document(shell("Load"))
    folder.write("Other.batch", folder.file.read_bytes())
    document.rename_task("Load", "Fetch")
    document.save()
    assert scripts(folder) == {"Load.sh": b"echo 1"}
    assert open_document().script_text("Fetch") == "echo 1"


def test_deleting_a_task_leaves_its_file(folder, open_document):
    folder.write("tasks/Load.sh", "echo 1")
    document = open_document(shell("Load"))
    document.set_script_text("Load", "echo 2")
    document.remove_tasks(["Load"])
    document.save()
    assert scripts(folder) == {"Load.sh": b"echo 1"}


def test_tasks_that_share_a_file_see_one_text(folder, open_document):
    folder.write("tasks/Load.sh", "echo 1")
    document = open_document(shell("Load"), shell("Again", FileName="Load.sh"))
    told = []
    document.script_changed.connect(told.append)
    document.set_script_text("Again", "echo 2")
    assert (document.script_text("Load"), told) == ("echo 2", ["Load", "Again"])


def test_a_script_that_is_not_utf_8_is_refused_and_left_alone(folder, open_document):
    folder.write("tasks/Load.sh", "echo żółć".encode("cp1250"))
    document = open_document(shell("Load"))
    with pytest.raises(BatchloomError, match="not UTF-8"):
        document.set_script_text("Load", "echo 2")
    assert not document.modified


def test_a_save_that_fails_on_one_file_replaces_none(folder, open_document):
    folder.write("tasks/Load.sh", "echo 1")
    document = open_document(shell("Load"), shell("Other", FileName="blocked/Other.sh"))
    document.set_script_text("Load", "echo 2")
    document.set_script_text("Other", "echo 3")
    document.add_task("Empty", None)
    folder.write("blocked", "a file where the folder should be")
    before = files_in(folder.root)

    with pytest.raises(BatchloomError, match="Cannot write"):
        document.save()
    assert files_in(folder.root) == before
    assert document.modified


def test_extracting_takes_no_file_of_a_neighbouring_hierarchy(folder, open_document):
    folder.write("tasks/Load.sh", "echo 1")
    folder.write("Other.batch", "<hierarchy><task><name>Load</name><type>Shell</type></task></hierarchy>")
    document = open_document(task("Load", "Shell", "echo 1", Interpreter="sh"))
    document.extract_script("Load")
    document.set_script_text("Load", "echo 2")
    document.save()
    assert scripts(folder) == {"Load.sh": b"echo 1", "Load_2.sh": b"echo 2"}


def test_a_task_that_needs_no_script_takes_up_none_by_its_new_name(folder, open_document):
    folder.write("tasks/Cards.txt", "#MAPPINGS\namount, fee")
    document = open_document(task("Load", "LoadFolder"))
    document.rename_task("Load", "Cards")
    document.save()
    assert open_document().script_text("Cards") == ""


@pytest.mark.parametrize(("own", "after"), [({}, "tasks/Load.sh;"), ({"FileName": "Load"}, "Load")])
def test_a_task_of_a_type_that_is_unknown_here_keeps_its_script_when_renamed(folder, open_document, own, after):
    folder.write("tasks/Load.sh", "echo 1")
    document = open_document(task("Load", "Theirs", **own))
    document.rename_task("Load", "Fetch")
    document.save()
    folder.configure(types={"Theirs": "Shell"})
    assert (document.hierarchy.task("Fetch").value_of("FileName"), open_document().script_text("Fetch")) == (
        after,
        "echo 1",
    )

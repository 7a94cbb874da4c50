"""What a document remembers to keep edits cheap never changes their result."""

import pytest

from batchloom import files
from batchloom.hierarchy import edits
from batchloom_studio.document.outside import OutsideChanges
from tests.support.folders import task


def shell(name, script=None, **params):
    return task(name, "Shell", script, Interpreter="sh", **params)


def after_check(document):
    design = document.snapshot()
    for one in design.hierarchy.tasks.values():
        design.outputs(one)
    return document


@pytest.mark.parametrize("name", ["Start", "First step", "a.b", "Żółw"])
def test_a_rename_finds_every_kind_of_reference_after_the_scripts_were_read(folder, open_document, name):
    folder.write("tasks/InFile.sh", f"echo #({name.upper()}.Day)#")
    document = open_document(
        task(name, propagate={"Day": "1"}),
        shell("InFile"),
        shell("Embedded", f"echo {{{name}.Day}}"),
        task("InValue", Since=f"{{{name}.Day}}"),
        task("Unordered", UnorderedWith=f"InFile, {name}"),
    )
    after_check(document).rename_task(name, "Begin")
    tasks = document.hierarchy.tasks
    assert (document.script_text("InFile"), tasks["Embedded"].script) == ("echo #(Begin.Day)#", "echo {Begin.Day}")
    assert (tasks["InValue"].value_of("Since"), tasks["Unordered"].value_of("UnorderedWith")) == (
        "{Begin.Day}",
        "InFile, Begin",
    )


def test_a_key_spelt_like_a_reference_still_wins_after_the_scripts_were_read(open_document):
    document = open_document(
        task("Start", propagate={"Day": "1"}),
        task("Keyed", propagate={"Start.Day": "2"}),
        task("Use", Since="{Start.Day}"),
    )
    after_check(document).rename_task("Start", "Begin")
    assert document.hierarchy.task("Use").value_of("Since") == "{Start.Day}"


def test_a_rename_reads_only_the_scripts_that_mention_the_task(folder, open_document, monkeypatch):
    others = [f"Other{number}" for number in range(20)]
    for name in others:
        folder.write(f"tasks/{name}.sh", "echo #(Other0.Rows)#")
    folder.write("tasks/Use.sh", "echo #(Start.Day)#")
    document = after_check(open_document(task("Start", propagate={"Day": "1"}), shell("Use"), *map(shell, others)))
    read, read_bytes = set(), files.read_bytes
    monkeypatch.setattr(files, "read_bytes", lambda path, *rest: read.add(path.name) or read_bytes(path, *rest))
    document.rename_task("Start", "Begin")
    assert read == {"Use.sh"}


def test_a_reference_typed_or_checked_out_since_the_scripts_were_read_is_followed(folder, open_document, qtbot):
    for name in ("Typed", "CheckedOut"):
        folder.write(f"tasks/{name}.sh", "echo")
    document = after_check(open_document(task("Start", propagate={"Day": "1"}), shell("Typed"), shell("CheckedOut")))
    folder.write("tasks/CheckedOut.sh", "echo #(Start.Day)#")
    with qtbot.waitSignal(document.script_changed):
        OutsideChanges(document, document).poll()
    document.set_script_text("Typed", "echo #(Start.Day)#")
    document.rename_task("Start", "Begin")
    assert {document.script_text(name) for name in ("Typed", "CheckedOut")} == {"echo #(Begin.Day)#"}


@pytest.mark.parametrize(
    ("handed", "own", "global_values"),
    [
        ({"DefaultDirName": "night/"}, {}, {}),
        ({"Part": "night"}, {"FileName": "{Part}/Use.sh"}, {"Part": "tasks"}),
        ({"Part": "night"}, {}, {"Part": "tasks", "DefaultDirName": "{Part}/"}),
    ],
)
def test_a_script_is_followed_to_where_an_ancestor_puts_it(folder, open_document, handed, own, global_values):
    folder.write("tasks/Use.sh", "echo day")
    folder.write("night/Use.sh", "echo #(Start.Day)#")
    folder.draw(task("Start", then=["Use"], propagate={"Day": "1"}), shell("Use", **own), **global_values)
    document = after_check(open_document())
    assert document.script_file("Use") == "tasks/Use.sh"
    start = task("Start", propagate={"Day": "1", **handed})
    document.apply("Set", edits.update_task(document.hierarchy, start))
    document.rename_task("Start", "Begin")
    assert (document.script_file("Use"), document.script_text("Use")) == ("night/Use.sh", "echo #(Begin.Day)#")


@pytest.mark.parametrize(
    "spelling", ["Load", " Load.sh ", r"tasks\Load.sh", "Load.sh;TASKS", '"tasks/Load.sh"', "{Name}.sh", "Load;{Dir}"]
)
def test_a_file_stays_where_another_task_has_come_to_share_it(folder, open_document, spelling):
    folder.write("tasks/Load.sh", "echo 1")
    folder.draw(shell("Load"), shell("Again"), Name="Load", Dir="TASKS")
    document = open_document()
    document.set_script_text("Load", "echo 2")
    document.apply("Share", edits.update_task(document.hierarchy, shell("Again", FileName=spelling)))
    document.rename_task("Load", "Fetch")
    assert {document.script_file(name) for name in ("Fetch", "Again")} == {"tasks/Load.sh"}
    assert document.script_text("Again") == "echo 2"

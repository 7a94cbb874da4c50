import pytest
from PySide6.QtWidgets import QApplication

from batchloom_studio.document import Document
from tests.support import canvas as hand
from tests.support.folders import ProjectFolder, task
from tests.support.studio import files_in, press


@pytest.fixture
def desk(open_desk, folder):
    folder.write("tasks/Load.sql", "select 1")
    load, tell = task("Load", "PackagedSql", then=["Tell"]), task("Tell", "Shell", "echo", then=["End"], N="{Load.N}")
    return open_desk(load, tell, task("End"), at={"Load": (0, 0), "Tell": (300, 0), "End": (600, 0)})


@pytest.fixture
def other(tmp_path):
    other = ProjectFolder(tmp_path / "other")
    other.draw(task("Start"))
    return other


def test_a_paste_clones_scripts_and_keeps_the_arrows_and_references_among_the_copies(desk, folder):
    hand.select(desk.canvas, "Load", "Tell")
    press("Ctrl+C")
    hand.click_at(desk.canvas, (100, 228))
    press("Ctrl+V")
    tasks = desk.document.hierarchy.tasks
    assert desk.document.selection == ("Load2", "Tell2")
    assert [desk.document.hierarchy.positions[name] for name in ("Load2", "Tell2")] == [(0, 200), (300, 200)]
    assert [[arrow.target for arrow in tasks[name].arrows] for name in ("Load2", "Tell2")] == [["Tell2"], []]
    assert (tasks["Tell"].value_of("N"), tasks["Tell2"].value_of("N")) == ("{Load.N}", "{Load2.N}")
    assert tasks["Tell2"].script == "echo"
    assert desk.document.undo_stack.count() == 1
    desk.document.set_script_text("Load2", "select 2")
    desk.document.save()
    assert files_in(folder.root / "tasks") == {"Load.sql": b"select 1", "Load2.sql": b"select 2"}


def test_a_copy_has_the_script_of_its_original_whatever_lies_under_its_new_name(open_desk, folder):
    folder.write("tasks/Cards2.txt", "#MAPPINGS\namount, fee")
    folder.write("tasks/Own.sh", "echo 1")
    desk = open_desk(task("Cards", "LoadFolder"), task("Own", "Theirs"))
    hand.select(desk.canvas, "Cards", "Own")
    press("Ctrl+D")
    assert (desk.document.script_text("Cards2"), desk.document.script_text("Own2")) == ("", "echo 1")


def test_a_paste_that_shares_the_script_makes_no_second_file(desk, folder):
    hand.click_task(desk.canvas, "Load")
    press("Ctrl+C")
    hand.choose(hand.open_menu(desk.canvas, (100, 228)), "Paste, sharing the script")
    assert desk.document.hierarchy.tasks["Load2"].value_of("FileName") == "Load.sql"
    desk.document.set_script_text("Load2", "select 2")
    assert desk.document.script_text("Load") == "select 2"
    desk.document.save()
    assert files_in(folder.root / "tasks") == {"Load.sql": b"select 2"}


def test_cut_and_paste_keeps_the_name_and_the_script_file(desk, folder):
    hand.click_task(desk.canvas, "Load")
    press("Ctrl+X")
    assert "Load" not in desk.document.hierarchy.tasks
    press("Ctrl+V")
    desk.document.save()
    assert desk.document.hierarchy.tasks["Load"].params == ()
    assert files_in(folder.root / "tasks") == {"Load.sql": b"select 1"}


@pytest.mark.parametrize(("keys", "own_files"), [("Ctrl+V", {"Load.sql": b"select 1"}), ("Ctrl+Shift+V", {})])
def test_tasks_are_pasted_into_another_project(desk, desk_for, other, keys, own_files):
    hand.click_task(desk.canvas, "Load")
    press("Ctrl+C")
    there = desk_for(Document(other.file))
    press(keys)
    there.document.save()
    design = other.design()
    assert design.draft(design.hierarchy.tasks["Load"]).script.text == "select 1"
    assert files_in(other.root / "tasks") == own_files


@pytest.mark.parametrize("is_saved", [True, False])
def test_a_clone_in_a_neighbouring_hierarchy_leaves_the_originals_file_alone(desk, desk_for, folder, is_saved):
    name = "Load" if is_saved else hand.drag_from_toolbox(desk.toolbox, desk.canvas, "PackagedSql", (100, 228))
    text = desk.document.script_text(name)
    hand.click_task(desk.canvas, name)
    press("Ctrl+C")
    there = desk_for(Document(folder.write("Other.batch", "<hierarchy />")))
    press("Ctrl+V")
    assert there.document.script_text(name) == text
    there.document.set_script_text(name, "select 2")
    there.document.save()
    desk.document.save()
    scripts = files_in(folder.root / "tasks")
    assert (scripts[f"{name}.sql"], scripts[f"{name}_2.sql"]) == (text.encode(), b"select 2")


def test_the_unsaved_text_of_a_task_that_was_cut_is_not_exchanged_for_the_old_file(desk):
    desk.document.set_script_text("Load", "select 2")
    hand.click_task(desk.canvas, "Load")
    press("Ctrl+X", "Ctrl+Shift+V")
    assert "is not on disk as it was copied" in desk.refusals[0]
    press("Ctrl+V")
    assert desk.document.script_text("Load") == "select 2"


def test_copies_that_may_run_in_any_order_name_each_other(open_desk):
    desk = open_desk(task("A", UnorderedWith="B"), task("B"), at={"A": (0, 0), "B": (300, 0)})
    hand.select(desk.canvas, "A", "B")
    press("Ctrl+D")
    assert desk.document.hierarchy.tasks["A2"].value_of("UnorderedWith") == "B2"


def test_a_script_that_can_be_neither_a_file_nor_embedded_is_refused(desk, desk_for, folder, other):
    folder.write("tasks/Load.sql", "select 1\x1a")
    other.draw(task("Start"), DefaultDirName="Unknown")
    hand.click_task(desk.canvas, "Load")
    press("Ctrl+C")
    there = desk_for(Document(other.file))
    press("Ctrl+V")
    assert "U+001A cannot be stored" in there.refusals[0]
    assert not there.document.modified


def test_a_script_that_was_never_saved_cannot_be_shared_with_another_hierarchy(desk, desk_for, other):
    hand.drag_from_toolbox(desk.toolbox, desk.canvas, "Shell", (100, 228))
    press("Ctrl+C")
    there = desk_for(Document(other.file))
    press("Ctrl+Shift+V")
    assert "is not on disk" in there.refusals[0]
    assert not there.document.modified


def test_repeated_pastes_cover_nothing_and_undo_to_the_same_files(desk, folder):
    before = files_in(folder.root)
    hand.select(desk.canvas, "Load", "Tell")
    press("Ctrl+C", "Ctrl+V", "Ctrl+V", "Ctrl+D")
    boxes = [card.box for card in desk.canvas.view.diagram.cards.values()]
    assert len(boxes) == 9
    assert not any(one.intersects(other) for at, one in enumerate(boxes) for other in boxes[:at])
    desk.document.save()
    press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    desk.document.save()
    assert files_in(folder.root) == before


def test_a_paste_that_is_larger_than_the_view_is_shown_whole(open_desk):
    desk = open_desk(task("A"), task("B"), at={"A": (0, 2000), "B": (3000, 0)})
    press("Ctrl+A", "Ctrl+D")
    assert desk.canvas.view.in_view().contains(desk.canvas.view.selection_box())


def test_tasks_copied_from_a_text_editor_keep_what_is_unknown(desk, folder):
    QApplication.clipboard().setText("<task><name>Żuraw</name><type>Odd</type><owner>Ala</owner></task>\r\n")
    press("Ctrl+V")
    desk.document.save()
    assert desk.document.selection == ("Żuraw",)
    assert "<owner>Ala</owner>" in folder.file.read_text("utf-8")


def test_broken_text_is_refused_and_other_text_is_not_offered(desk):
    QApplication.clipboard().setText("select 1")
    menu = hand.open_menu(desk.canvas, (100, 228))
    assert "Paste" not in hand.entries_of(menu)
    menu.close()
    QApplication.clipboard().setText("<task><name>Half")
    desk.registry.run("edit.paste")
    assert desk.refusals[0].startswith("The clipboard cannot be pasted. The XML is broken")
    assert not desk.document.modified

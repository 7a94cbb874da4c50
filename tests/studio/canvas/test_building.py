import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from batchloom.hierarchy import load_hierarchy
from batchloom.problems import Problem, Severity
from tests.support import canvas as hand
from tests.support.folders import task
from tests.support.studio import child, files_in, press, type_text


def arrows(desk):
    tasks = desk.document.hierarchy.tasks.values()
    stored = {(one.name, arrow.target): arrow.kind for one in tasks for arrow in one.arrows}
    drawn = {(source, target) for source, targets in desk.canvas.view.diagram.outgoing.items() for target in targets}
    assert drawn == stored.keys()
    return stored


@pytest.fixture
def desk(open_desk):
    return open_desk(task("A", then=["B"]), task("B"), task("C"), at={"A": (0, 0), "B": (600, 0), "C": (300, 200)})


def test_tasks_dragged_from_the_toolbox_and_connected_are_saved(open_desk, folder):
    desk = open_desk(at={})
    assert child(desk.canvas, "emptyState").isVisible()
    first = hand.drag_from_toolbox(desk.toolbox, desk.canvas, "Empty", (100, 28))
    second = hand.drag_from_toolbox(desk.toolbox, desk.canvas, "Shell", (404, 131))
    hand.connect(desk.canvas, first, second)
    desk.document.save()
    saved = load_hierarchy(folder.file)
    assert saved.positions == {"Empty": (0, 0), "Shell": (300, 100)}
    assert [arrow.target for arrow in saved.tasks["Empty"].arrows] == ["Shell"]
    assert len(list((folder.root / "tasks").glob("Shell.*"))) == 1
    assert desk.document.selection == ("Shell",)
    assert desk.document.undo_stack.count() == 3
    assert not child(desk.canvas, "emptyState").isVisible()


def test_double_clicks_in_the_toolbox_add_tasks_that_cover_nothing(desk):
    row = hand.row_of_type(desk.toolbox, "Empty")
    for _ in range(3):
        desk.document.select([])
        QTest.mouseClick(desk.toolbox.types.viewport(), hand.LEFT, pos=row)
        QTest.mouseDClick(desk.toolbox.types.viewport(), hand.LEFT, pos=row)
    boxes = [card.box for card in desk.canvas.view.diagram.cards.values()]
    assert len(boxes) == 6
    assert not any(one.intersects(other) for at, one in enumerate(boxes) for other in boxes[:at])


def test_the_toolbox_is_searched_and_enter_adds_the_first_match(desk):
    desk.toolbox.setFocus()
    type_text("no such thing")
    assert child(desk.toolbox, "emptyState").isVisible()
    press("Ctrl+A")
    type_text("shel\n")
    assert desk.document.hierarchy.tasks["Shell"].type == "Shell"
    assert desk.canvas.view.hasFocus()


def test_typing_on_the_canvas_adds_a_task_under_the_pointer(desk):
    hand.click_at(desk.canvas, (700, 328))
    type_text("shell\n")
    assert desk.document.hierarchy.positions["Shell"] == (600, 300)


def test_up_and_down_choose_among_the_types_while_the_search_keeps_the_keys(desk):
    type_text("bulk")
    press("Down", "Return")
    desk.window.activateWindow()
    desk.toolbox.setFocus()
    type_text("bulk")
    press("Down", "Up", "Enter")
    assert list(desk.document.hierarchy.tasks)[-2:] == ["BulkCopy", "BulkInsert"]


def test_escape_leaves_the_offer_of_types_without_a_change(desk):
    hand.double_click_at(desk.canvas, (700, 328))
    assert desk.canvas.picker.isVisible()
    press("Esc")
    assert not desk.canvas.picker.isVisible()
    assert not desk.document.modified


def test_an_arrow_dragged_into_empty_space_adds_a_successor(desk):
    hand.drag(desk.canvas, hand.port_of(desk.canvas, "C"), (640, 328))
    type_text("empty\n")
    assert arrows(desk) == {("A", "B"): "success", ("C", "Empty"): "success"}
    assert desk.document.hierarchy.positions["Empty"] == (640, 300)
    press("Ctrl+Z")
    assert not desk.document.modified


def test_a_chain_can_be_built_with_keys_alone(desk):
    desk.document.select(["C"])
    press("Shift+Return")
    type_text("empty\n")
    press("F2")
    type_text("End\n")
    assert ("C", "End") in arrows(desk)


def test_a_task_dropped_on_an_arrow_goes_between_its_ends(open_desk):
    desk = open_desk(task("A", on_error=["B"]), task("B"), at={"A": (0, 0), "B": (300, 0)})
    name = hand.drag_from_toolbox(desk.toolbox, desk.canvas, "Empty", hand.middle_of_arrow(desk.canvas, "A", "B"))
    assert arrows(desk) == {("A", name): "error", (name, "B"): "success"}
    assert desk.document.hierarchy.positions == {"A": (0, 0), name: (260, 0), "B": (520, 0)}
    assert desk.document.undo_stack.count() == 1


def test_a_loose_task_moved_onto_an_arrow_goes_between_its_ends(desk):
    hand.drag(desk.canvas, hand.centre_of(desk.canvas, "C"), hand.middle_of_arrow(desk.canvas, "A", "B"))
    assert arrows(desk).keys() == {("A", "C"), ("C", "B")}


def test_a_connected_task_moved_onto_an_arrow_rewires_nothing(desk):
    hand.connect(desk.canvas, "A", "C")
    hand.drag(desk.canvas, hand.centre_of(desk.canvas, "C"), hand.middle_of_arrow(desk.canvas, "A", "B"))
    assert arrows(desk).keys() == {("A", "B"), ("A", "C")}


def test_shift_draws_an_error_arrow_and_the_menu_changes_its_kind(desk):
    hand.connect(desk.canvas, "A", "C", hand.SHIFT)
    assert arrows(desk)["A", "C"] == "error"
    drawn = desk.canvas.view.diagram.outgoing["A"]
    assert drawn["C"].stroke.dashes
    assert drawn["C"].stroke.role != drawn["B"].stroke.role
    hand.choose(hand.open_menu(desk.canvas, hand.middle_of_arrow(desk.canvas, "A", "C")), "Always follow the arrow")
    assert arrows(desk)["A", "C"] == "always"


def test_an_arrow_dragged_to_another_task_keeps_its_kind(open_desk):
    desk = open_desk(task("A", always=["B"]), task("B"), task("C"), at={"A": (0, 0), "B": (600, 0), "C": (300, 200)})
    hand.drag(desk.canvas, hand.middle_of_arrow(desk.canvas, "A", "B"), hand.centre_of(desk.canvas, "C"))
    assert arrows(desk) == {("A", "C"): "always"}


def test_a_loop_is_refused_with_its_path(desk):
    hand.connect(desk.canvas, "B", "C")
    hand.connect(desk.canvas, "C", "A")
    assert desk.refusals == ["That arrow would close a loop: C → A → B → C."]
    assert arrows(desk).keys() == {("A", "B"), ("B", "C")}


def test_tasks_are_connected_in_the_order_in_which_they_were_selected(desk):
    hand.select(desk.canvas, "C", "A")
    press("Ctrl+J")
    assert arrows(desk).keys() == {("A", "B"), ("C", "A")}
    desk.registry.action("task.arrow_error").trigger()
    assert arrows(desk)["C", "A"] == "error"
    press("Ctrl+Shift+J")
    assert arrows(desk).keys() == {("A", "B")}


def test_delete_removes_an_arrow_or_a_task_and_undo_gives_the_same_files_back(desk, folder):
    before = files_in(folder.root)
    hand.click_at(desk.canvas, hand.middle_of_arrow(desk.canvas, "A", "B"))
    press("Del")
    assert arrows(desk) == {}
    press("Ctrl+Z")
    hand.select(desk.canvas, "B", "C")
    press("Del")
    assert list(desk.canvas.view.diagram.cards) == ["A"]
    assert arrows(desk) == {}
    press("Ctrl+Z")
    assert arrows(desk).keys() == {("A", "B")}
    desk.document.save()
    assert files_in(folder.root) == before


def test_renaming_keeps_arrows_place_script_and_references(open_desk, folder):
    folder.write("tasks/Load.sh", "echo loading")
    desk = open_desk(task("Start", then=["Load"]), task("Load", "Shell", then=["End"]), task("End", Rows="{Load.Rows}"))
    place = hand.card(desk.canvas, "Load").place
    hand.click_task(desk.canvas, "Load")
    press("F2")
    type_text("Fetch\n")
    assert arrows(desk).keys() == {("Start", "Fetch"), ("Fetch", "End")}
    assert hand.card(desk.canvas, "Fetch").place == place
    assert desk.document.script_text("Fetch") == "echo loading"
    assert desk.document.hierarchy.tasks["End"].value_of("Rows") == "{Fetch.Rows}"
    assert desk.document.selection == desk.canvas.view.selected == ("Fetch",)


def test_a_taken_name_is_refused_and_escape_keeps_the_old_one(desk):
    hand.click_task(desk.canvas, "A")
    press("F2")
    type_text("b\n")
    assert desk.refusals == ["There is already a task called 'b'."]
    press("F2")
    type_text("Other")
    press("Backspace", "Esc")
    assert list(desk.document.hierarchy.tasks) == ["A", "B", "C"]


def test_saving_keeps_a_half_typed_name(desk, folder):
    hand.click_task(desk.canvas, "C")
    press("F2")
    type_text("Typed")
    desk.document.save()
    assert "Typed" in load_hierarchy(folder.file).tasks


def test_a_double_click_or_enter_asks_for_the_script(open_desk):
    desk = open_desk(task("Run", "Shell", "echo 1"), task("Other", "Shell", "echo 2"))
    hand.double_click_task(desk.canvas, "Run")
    hand.click_task(desk.canvas, "Other")
    press("Return")
    assert desk.opened == ["Run", "Other"]


def test_a_script_is_embedded_and_extracted_from_the_menu(open_desk, folder):
    folder.write("tasks/Run.sh", "echo 1")
    desk = open_desk(task("Run", "Shell"))
    hand.choose(hand.open_menu(desk.canvas, "Run"), "Embed the script")
    assert desk.document.hierarchy.tasks["Run"].script == "echo 1"
    hand.choose(hand.open_menu(desk.canvas, "Run"), "Extract the script to a file")
    assert desk.document.hierarchy.tasks["Run"].script is None
    assert desk.document.script_text("Run") == "echo 1"


def test_a_missing_script_is_not_embedded_as_an_empty_one(open_desk):
    desk = open_desk(task("Load", "PackagedSql", FileName="elsewhere.sql"), at={"Load": (0, 0)})
    hand.choose(hand.open_menu(desk.canvas, "Load"), "Embed the script")
    assert (desk.refusals, desk.document.modified) == (["There is no script file to embed."], False)


def test_the_worst_problem_of_a_task_is_its_badge(desk):
    warning = Problem("odd", "Odd.", Severity.WARNING, task="A")
    desk.document.set_problems([warning, Problem("bad", "Bad.", task="A"), Problem("odd", "Odd.", Severity.INFO, "B")])
    assert hand.card(desk.canvas, "A").badge.role == "error"
    assert hand.card(desk.canvas, "B").badge is None
    desk.document.set_problems([warning])
    assert hand.card(desk.canvas, "A").badge.role == "warning"
    desk.document.set_problems([])
    assert hand.card(desk.canvas, "A").badge is None


def test_a_file_with_a_loop_an_unknown_type_and_a_missing_successor_is_drawn(open_desk):
    desk = open_desk(task("A", "Mystery", then=["B", "Gone"]), task("B", then=["A", "B"]))
    assert not hand.card(desk.canvas, "A").box.intersects(hand.card(desk.canvas, "B").box)
    assert desk.canvas.summaries.now("A") == "Mystery"
    assert not desk.canvas.grab().isNull()
    QTest.keyClick(desk.canvas.view, Qt.Key.Key_L, hand.CTRL)
    assert desk.document.hierarchy.positions.keys() == {"A", "B"}

import pytest
from PySide6.QtCore import QPointF

from batchloom.hierarchy import Group, Note, load_hierarchy
from batchloom.problems import Problem
from tests.support import canvas as hand
from tests.support.folders import task
from tests.support.studio import press, type_text


@pytest.fixture
def desk(open_desk):
    at = {"A": (0, 0), "B": (260, 0), "C": (520, 0), "D": (780, 0)}
    return open_desk(task("A", then=["B"]), task("B", then=["C"]), task("C", then=["D"]), task("D"), at=at)


@pytest.fixture
def note(desk):
    hand.choose(hand.open_menu(desk.canvas, (100, 200)), "Add a note")
    desk.window.activateWindow()
    type_text("<b>Runs</b> at\nthree")
    press("Ctrl+Return")
    return desk.canvas.view.diagram.notes[0]


@pytest.fixture
def group(desk):
    hand.select(desk.canvas, "B", "C")
    press("Ctrl+G")
    type_text("Staging\n")
    return desk.canvas.view.diagram.groups[0]


def test_a_note_is_written_moved_widened_and_saved(desk, note, folder):
    hand.drag(desk.canvas, (120, 210), (220, 250))
    hand.drag(desk.canvas, (note.box.right() - 3, 250), (600, 250))
    desk.document.save()
    assert load_hierarchy(folder.file).notes == (Note("<b>Runs</b> at\nthree", (200, 240), 400),)


def test_a_command_in_the_middle_of_typing_keeps_the_note(desk):
    hand.drag(desk.canvas, hand.centre_of(desk.canvas, "D"), (900, 300))
    hand.click_at(desk.canvas, (100, 200))
    press("Ctrl+Shift+A")
    type_text("Half typed")
    press("Ctrl+L")
    assert [note.text for note in desk.document.hierarchy.notes] == ["Half typed"]


def test_a_note_is_edited_by_a_double_click_and_goes_when_emptied(desk, note):
    hand.double_click_at(desk.canvas, (120, 210))
    type_text("Changed")
    hand.click_at(desk.canvas, (700, 400))
    assert note.text == desk.document.hierarchy.notes[0].text == "Changed"
    hand.double_click_at(desk.canvas, (120, 210))
    press("Del", "Ctrl+Return")
    assert desk.document.hierarchy.notes == ()


def test_a_note_is_duplicated_and_deleted(desk, note):
    hand.click_at(desk.canvas, (120, 210))
    press("Ctrl+D")
    first, second = desk.canvas.view.diagram.notes
    assert not first.box.intersects(second.box)
    press("Del")
    assert [one.position for one in desk.document.hierarchy.notes] == [(100, 200)]


def test_a_named_group_is_saved_and_moves_by_its_header(desk, group, folder):
    hand.click_at(desk.canvas, (700, 400))
    x, y = group.handle.center().toTuple()
    hand.drag(desk.canvas, (x, y), (x, y + 200))
    desk.document.save()
    saved = load_hierarchy(folder.file)
    assert saved.groups == (Group("Staging", ("B", "C")),)
    assert [saved.positions[name].y for name in "ABCD"] == [0, 200, 200, 0]


def test_making_and_naming_a_group_is_one_step_and_renaming_it_another(desk, group):
    def names_after(key):
        press(key)
        return [one.name for one in desk.document.hierarchy.groups]

    hand.double_click_at(desk.canvas, group.handle.center().toTuple())
    type_text("Core\n")
    steps = ["Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z", "Ctrl+Shift+Z"]
    assert [names_after(key) for key in steps] == [["Staging"], [], ["Staging"], ["Core"]]


def test_a_collapsed_group_stands_in_for_its_tasks_with_their_arrows_and_problems(desk, group):
    diagram = desk.canvas.view.diagram
    hand.click_at(desk.canvas, group.toggle.center().toTuple())
    assert desk.document.hierarchy.groups[0].collapsed
    assert not any(item.is_shown for item in (diagram.cards["B"], diagram.cards["C"], diagram.outgoing["B"]["C"]))
    assert diagram.outgoing["C"]["D"].start.x() == group.box.right()
    desk.document.set_problems([Problem("bad", "Bad.", task="C")])
    assert group.badge.role == "error"
    hand.double_click_at(desk.canvas, group.box.center().toTuple())
    assert diagram.cards["C"].is_shown
    assert diagram.outgoing["C"]["D"].start.x() == 720


def test_a_group_does_not_collapse_out_of_view(desk, group):
    desk.canvas.view.look_at(QPointF(1100, 200))
    press("Ctrl+E")
    assert desk.canvas.view.in_view().contains(group.box)


def test_zoomed_out_a_collapsed_group_is_named_as_large_as_a_task(desk, group):
    view = desk.canvas.view
    press("Ctrl+E", "Esc")
    desk.document.rename_task("A", "Staging")
    view.zoom_by(0.5)

    def ink_in(box):
        image = view.grab(view.mapFromScene(box.adjusted(42, 6, -20, -6)).boundingRect()).toImage()
        return sum(image.pixelColor(x, y).value() < 150 for x in range(image.width()) for y in range(image.height()))

    assert ink_in(group.box) == pytest.approx(ink_in(hand.card(desk.canvas, "Staging").box), rel=0.25)


def test_a_task_moved_into_a_frame_joins_the_group_and_can_leave_it(desk, group):
    hand.drag(desk.canvas, hand.centre_of(desk.canvas, "D"), (600, 68))
    assert desk.document.hierarchy.groups[0].tasks == ("B", "C", "D")
    hand.click_task(desk.canvas, "B")
    press("Ctrl+Shift+G")
    assert desk.document.hierarchy.groups[0].tasks == ("C", "D")


def test_a_group_follows_a_renamed_task_and_goes_with_its_last_one(desk, group):
    desk.document.rename_task("B", "Bee")
    assert list(group.members) == ["Bee", "C"]
    hand.select(desk.canvas, "Bee", "C")
    press("Del")
    assert desk.canvas.view.diagram.groups == []
    press("Ctrl+Z")
    assert desk.canvas.view.diagram.groups[0].box.contains(hand.card(desk.canvas, "C").box)

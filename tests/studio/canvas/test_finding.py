import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from batchloom.hierarchy import edits
from batchloom.problems import Problem
from batchloom_studio.widgets.theme import theme
from tests.support import canvas as hand
from tests.support.folders import task
from tests.support.studio import PATIENCE_MS, child, click, press, type_text


@pytest.fixture
def desk(open_desk):
    tasks = [task("Start", then=["Load", "Side"]), task("Load", "Shell", "echo", then=["Reload"]), task("Side")]
    at = {"Start": (0, 0), "Load": (300, 0), "Side": (300, 200), "Reload": (600, 0), "Far": (9000, 3000)}
    return open_desk(*tasks, task("Reload"), task("Far"), at=at)


def sees(desk, name):
    return desk.canvas.view.in_view().contains(hand.card(desk.canvas, name).box)


def turn_wheel(desk, point, notches):
    at, phase = QPointF(hand.on_screen(desk.canvas, point)), Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(at, at, QPoint(), QPoint(0, 120 * notches), Qt.MouseButton.NoButton, hand.NO_KEYS, phase, False)
    QApplication.sendEvent(desk.canvas.view.viewport(), event)


def row_in_outline(desk, name):
    model = desk.outline.tasks.model()
    return desk.outline.tasks.visualRect(model.index(model.stringList().index(name))).center()


def test_find_selects_a_task_brings_it_into_view_and_returns_to_the_canvas(desk):
    desk.toolbox.setFocus()
    press("Ctrl+F")
    type_text("load")
    assert [choice.text for choice in desk.canvas.picker.choices] == ["Load", "Reload"]
    press("Ctrl+A")
    type_text("far\n")
    assert desk.document.selection == ("Far",)
    assert sees(desk, "Far")
    assert desk.window.focusWidget() is desk.canvas.view


def test_arrow_keys_follow_the_arrows(desk):
    hand.click_task(desk.canvas, "Start")
    visited = []
    for key in ("Right", "Down", "Left", "Right", "Right"):
        press(key)
        visited += desk.document.selection
    assert visited == ["Load", "Side", "Start", "Load", "Reload"]


def test_ancestors_and_descendants_are_highlighted_or_selected(desk):
    def bright():
        picture, white = desk.canvas.view.grab().toImage(), theme().color("canvas.card")
        places = {name: card.place for name, card in desk.canvas.view.diagram.cards.items() if name != "Far"}
        points = {name: hand.on_screen(desk.canvas, (x + 180, y + 8)) for name, (x, y) in places.items()}
        return {name for name, point in points.items() if picture.pixelColor(point) == white}

    hand.click_task(desk.canvas, "Load")
    press("Ctrl+Shift+H")
    assert bright() == {"Start", "Load", "Reload"}
    hand.click_task(desk.canvas, "Side")
    assert bright() == {"Start", "Side"}
    press("Ctrl+Shift+H", "Ctrl+Left")
    assert len(bright()) == 4
    assert desk.document.selection == ("Side", "Start")
    press("Ctrl+Right")
    assert set(desk.document.selection) == {"Start", "Load", "Side", "Reload"}


def test_the_wheel_zooms_about_the_pointer_and_the_middle_button_pans(desk):
    before = hand.on_screen(desk.canvas, (700, 28))
    turn_wheel(desk, (700, 28), 3)
    assert desk.canvas.view.zoom == pytest.approx(1.728)
    assert desk.canvas.view.transform().m11() == pytest.approx(1.728)
    assert (hand.on_screen(desk.canvas, (700, 28)) - before).manhattanLength() <= 3
    hand.drag(desk.canvas, (700, 28), (600, 128), button=Qt.MouseButton.MiddleButton)
    assert (hand.on_screen(desk.canvas, (700, 28)) - before - QPoint(-173, 173)).manhattanLength() <= 6
    assert not desk.document.modified


def test_fit_shows_everything_and_a_task_can_still_be_clicked(desk):
    press("Ctrl+0")
    assert desk.canvas.view.far
    assert sees(desk, "Start")
    hand.click_task(desk.canvas, "Far")
    assert desk.document.selection == ("Far",)
    click(child(desk.canvas, "actualSize"))
    assert desk.canvas.view.zoom == pytest.approx(1)


def test_the_minimap_appears_when_needed_and_a_click_in_it_moves_the_view(desk, qtbot):
    minimap = desk.canvas.minimap
    qtbot.waitUntil(minimap.isVisible, timeout=PATIENCE_MS)
    click(minimap, QPoint(minimap.width() - 12, minimap.height() * 5 // 7))
    assert sees(desk, "Far")
    press("Ctrl+0")
    assert not minimap.isVisible()


def test_the_outline_and_the_canvas_share_one_selection(desk):
    click(desk.outline.tasks.viewport(), row_in_outline(desk, "Far"))
    assert desk.canvas.view.selected == ("Far",)
    assert sees(desk, "Far")
    desk.document.select(["Start", "Load", "Reload"])
    assert sorted(index.data() for index in desk.outline.tasks.selectedIndexes()) == ["Load", "Reload", "Start"]


def test_the_outline_filters_follows_edits_and_opens_a_script(desk):
    desk.outline.setFocus()
    type_text("load")
    desk.document.rename_task("Side", "Sideload")
    assert desk.outline.tasks.model().stringList() == ["Load", "Sideload", "Reload"]
    press("Return", "Return")
    assert desk.opened == ["Load"]
    QTest.keyClicks(desk.outline.search, "zzz")
    assert child(desk.outline, "emptyState").isVisible()


def test_a_tooltip_shows_names_and_problems_as_plain_text(open_desk):
    desk = open_desk(task("<b>A</b>"))
    desk.document.set_problems([Problem("bad", "<i>Bad</i> & worse.", task="<b>A</b>")])
    assert hand.tooltip_of(desk.canvas, "<b>A</b>") == "<b>A</b> (Empty)\nError: <i>Bad</i> & worse."


def test_the_second_line_of_a_card_follows_the_values_passed_to_it(open_desk, qtbot):
    def shows(text):
        qtbot.waitUntil(lambda: desk.canvas.summaries.shown("Wait") == text, timeout=PATIENCE_MS)

    desk = open_desk(task("Day", then=["Wait"], propagate={"Day": "31"}), task("Wait", "WaitForFile", Path="{Day}.csv"))
    shows(before := desk.canvas.summaries.now("Wait"))
    picture = desk.canvas.view.grab().toImage()
    hierarchy = desk.document.hierarchy
    desk.document.apply("Set", edits.update_task(hierarchy, hierarchy.tasks["Day"].with_param("Day", "28")))
    shows(before.replace("31.csv", "28.csv"))
    assert desk.canvas.view.grab().toImage() != picture


def test_the_second_line_of_a_card_keeps_in_braces_what_only_a_run_knows(open_desk):
    load = task("Load", "BulkInsert", "#DESTINATION_TABLE\nrates", DataFile="{Bank}-{BatchId}.csv", Bank="001")
    assert open_desk(load).canvas.summaries.now("Load") == "001-{BatchId}.csv → rates"


def test_cards_take_the_new_palette(desk):
    at = hand.on_screen(desk.canvas, (180, 8))
    assert desk.canvas.view.grab().toImage().pixelColor(at) == theme().color("canvas.card")
    theme().set_dark(True)
    assert desk.canvas.view.grab().toImage().pixelColor(at) == theme().color("canvas.card")

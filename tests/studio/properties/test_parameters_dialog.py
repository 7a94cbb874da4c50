from PySide6.QtWidgets import QApplication

from batchloom.hierarchy import Param
from tests.support.folders import task
from tests.support.gadget import GADGET
from tests.support.grid import answer, cells, click_button, click_cell, offered, opened_dialog, pick, type_cell
from tests.support.studio import PATIENCE_MS, click, press, type_text


def open_dialog(grid):
    click_button(grid, "editParameters")
    return opened_dialog(grid, "parametersDialog")


def test_adding_changing_propagating_and_removing_are_one_undo_step(open_grid):
    document, grid = open_grid(task("A", Old="1", Kept="2"))
    dialog = open_dialog(grid)
    click_cell(dialog.table, 0, 0)
    click_button(dialog, "remove")
    click_button(dialog, "add")
    type_text("Day")
    press("Tab")
    QApplication.processEvents()
    type_text("0131")
    click_cell(dialog.table, 1, 2)
    press("Space")
    type_cell(dialog.table, 0, 1, "half typ")
    answer(dialog, "Ok")
    assert document.hierarchy.task("A").params == (Param("Kept", "half typ"), Param("Day", "0131", propagate=True))
    assert document.undo_stack.count() == 1


def test_values_are_resolved_before_they_are_kept_and_cancel_keeps_none(open_grid, qtbot):
    document, grid = open_grid(task("A", Day="1", File="{Day}.csv"))
    dialog = open_dialog(grid)
    type_cell(dialog.table, 0, 1, "2\n")
    qtbot.waitUntil(lambda: cells(dialog.table)[1][3] == "2.csv\nDay: task", timeout=PATIENCE_MS)
    answer(dialog, "Cancel")
    assert not document.modified


def test_a_name_given_twice_is_refused_and_the_dialog_stays(open_grid):
    document, grid = open_grid(task("A", Day="1", Month="2"))
    dialog = open_dialog(grid)
    type_cell(dialog.table, 1, 0, "DAY\n")
    answer(dialog, "Ok")
    assert (dialog.banner.text(), document.modified) == ("'Day' is there twice. Names ignore letter case.", False)
    answer(dialog, "Cancel")


def test_the_unset_settings_are_offered_as_names(open_grid):
    document, grid = open_grid(task("A", GADGET, Size="1"))
    dialog = open_dialog(grid)
    click_button(dialog, "add")
    press("Alt+Down")
    assert "Size" not in offered()
    pick("Encoding")
    answer(dialog, "Ok")
    assert document.hierarchy.task("A").params[-1] == Param("Encoding", "")


def test_global_parameters_have_no_propagate_flag(open_grid):
    document, grid = open_grid(task("A"), select=[])
    dialog = open_dialog(grid)
    assert cells(dialog.table) == [("DefaultDbName", "DWH", "", "")]
    click_button(dialog, "add")
    type_text("Day")
    answer(dialog, "Ok")
    assert document.hierarchy.params[-1] == Param("Day", "")


def test_the_grid_offers_to_add_a_parameter(open_grid):
    document, grid = open_grid(task("A"), select=[])
    click_button(grid, "addParameter")
    dialog = opened_dialog(grid, "parametersDialog")
    type_text("Day")
    answer(dialog, "Ok")
    assert document.hierarchy.params[-1] == Param("Day", "")


def test_escape_asks_before_it_discards_changes(open_grid):
    document, grid = open_grid(task("A", Day="1"))
    dialog = open_dialog(grid)
    type_cell(dialog.table, 0, 1, "2\n")
    press("Escape")
    assert dialog.isVisible()
    click(dialog.banner.buttons["Discard them"])
    assert (dialog.isVisible(), document.modified) == (False, False)


def test_closing_the_window_asks_about_a_half_typed_cell(open_grid):
    document, grid = open_grid(task("A", Day="1"))
    dialog = open_dialog(grid)
    type_cell(dialog.table, 0, 1, "2")
    assert not dialog.close()
    answer(dialog, "Ok")
    assert document.hierarchy.task("A").value_of("Day") == "2"


def test_a_checkout_meanwhile_is_replaced_only_after_a_warning(open_grid, folder):
    document, grid = open_grid(task("A", Day="1"))
    dialog = open_dialog(grid)
    type_cell(dialog.table, 0, 1, "2\n")
    folder.draw(task("A", Day="1", Theirs="x"))
    document.reload()
    answer(dialog, "Ok")
    assert ("Another program" in dialog.banner.text(), document.modified) == (True, False)
    answer(dialog, "Ok")
    assert document.hierarchy.task("A").params == (Param("Day", "2"),)

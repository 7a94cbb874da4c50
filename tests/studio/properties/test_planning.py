from batchloom.hierarchy import Param
from batchloom.hierarchy.model import Typing
from tests.support.folders import task
from tests.support.grid import (
    answer,
    cells,
    click_button,
    click_inner_button,
    offered,
    opened_dialog,
    pick,
    row_of,
    rows,
    set_property,
    type_cell,
)
from tests.support.studio import PATIENCE_MS, child, click, type_text


def keys(grid):
    return {row.field.key for row in rows(grid)}


def test_planning_stays_folded_unless_the_task_uses_it_or_the_user_opens_it(open_grid):
    document, grid = open_grid(task("Plain"), task("Planned", Phase="Load"), Phases="Extract, Load")
    document.select(["Plain"])
    assert keys(grid).isdisjoint({"Phase", "Tags", "TruncateAlways", "ImageTable", "SuccessAction"})
    click(child(grid, "group.SQL actions").header)
    document.select(["Planned"])
    assert keys(grid) & {"Phase", "Tags", "SuccessAction"} == {"Phase", "SuccessAction"}
    click_inner_button(row_of(grid, "WaitForPhase").editor, "choices")
    assert offered() == ["Extract", "Load"]
    pick("Extract")
    set_property(grid, "SuccessAction", "#FULL_LOAD\nselect 1")
    planned = document.hierarchy.task("Planned")
    assert (planned.value_of("WaitForPhase"), planned.value_of("SuccessAction")) == ("Extract", "#FULL_LOAD\nselect 1")


def test_a_parameter_gets_a_type_and_shows_what_it_comes_to(open_grid, qtbot):
    document, grid = open_grid(task("A", Day="2026-01-31 - 1 day"))
    click_button(grid, "editParameters")
    dialog = opened_dialog(grid, "parametersDialog")
    assert dialog.typing.isHidden()
    type_cell(dialog.table, 0, 4, "timestamp\n")
    qtbot.waitUntil(dialog.typing.fields["format"].isVisible, timeout=PATIENCE_MS)
    click(dialog.typing.fields["format"])
    type_text("yyyyMMdd")
    qtbot.waitUntil(lambda: cells(dialog.table)[0][3] == "20260130", timeout=PATIENCE_MS)
    answer(dialog, "Ok")
    typing = Typing("timestamp", format="yyyyMMdd")
    assert document.hierarchy.task("A").params == (Param("Day", "2026-01-31 - 1 day", typing=typing),)

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QLabel

from batchloom.check import check_hierarchy
from batchloom.hierarchy import Param, load_hierarchy
from batchloom.operations import Cycles
from batchloom.problems import Problem
from tests.support.folders import task
from tests.support.gadget import GADGET
from tests.support.grid import (
    click_inner_button,
    enter_property,
    offered,
    opened_dialog,
    pick,
    row_of,
    rows,
    set_property,
    type_property,
)
from tests.support.studio import PATIENCE_MS, child, click, press, type_text


def labels(grid):
    return [row.field.label for row in rows(grid)]


def wait_for_note(qtbot, grid, key, text):
    def noted():
        assert row_of(grid, key).note.text() == text

    qtbot.waitUntil(noted, timeout=PATIENCE_MS)


def test_the_rows_follow_the_declaration_of_the_type(open_grid):
    _, grid = open_grid(task("B"), task("C"), task("A", GADGET, then=["B"], on_error=["C"], Day="1"))
    assert labels(grid)[:14] == [
        *("Name", "Type", "Description", "Held", "Successors", "Database", "Timeout [s]"),
        *("Input file", "Archive", "Encoding", "Delimiter", "Batch size", "Trim values", "Day"),
    ]
    assert "Retries" in labels(grid)
    assert row_of(grid, "Successors").editor.value() == "B\nC (on error)"


def test_tab_walks_down_the_rows(open_grid):
    document, grid = open_grid(task("B", GADGET), task("A"))
    document.select(["B"])
    enter_property(grid, "Input file")
    press("Tab")
    assert row_of(grid, "Archive").editor.hasFocus()


def test_the_help_is_for_the_current_row_and_otherwise_for_the_type(open_grid):
    _, grid = open_grid(task("A", GADGET))
    assert child(grid, "helpText").text() == "Reads a file and forgets it."
    enter_property(grid, "Batch size")
    assert child(grid, "helpTitle").text() == "Batch size  (Size)"
    assert child(grid, "helpText").text() == "Rows in one go. Default: 500"


def test_a_typed_value_is_one_undo_step(open_grid):
    document, grid = open_grid(task("A", GADGET))
    row = set_property(grid, "Batch size", "250")
    assert document.hierarchy.task("A").params == (Param("Size", "250"),)
    assert document.undo_stack.count() == 1
    QShortcut(QKeySequence("Ctrl+Z"), grid, document.undo_stack.undo)
    press("Ctrl+Z")
    assert (document.hierarchy.task("A").params, row.editor.text()) == ((), "")


def test_visiting_every_row_changes_nothing(open_grid):
    document, grid = open_grid(task("A", GADGET, Size="", Odd="two\nlines", Long="x" * 40_000))
    for label in labels(grid):
        enter_property(grid, label)
        press("Tab" if row_of(grid, label).field.multiline else "Return")
    assert not document.modified
    enter_property(grid, "Long")
    press("End")
    type_text("y\n")
    assert document.hierarchy.task("A").value_of("Long") == "x" * 40_000 + "y"


def test_name_type_description_and_held_are_edited(open_grid):
    document, grid = open_grid(task("Start", then=["A"]), task("A"))
    set_property(grid, "Name", " Load ")
    set_property(grid, "Description", "First line\nsecond")
    click_inner_button(row_of(grid, "Held").editor, "tick")
    set_property(grid, "Type", GADGET)
    changed = document.hierarchy.task("Load")
    assert (changed.description, changed.held, changed.type) == ("First line\nsecond", True, GADGET)
    assert document.hierarchy.task("Start").arrows[0].target == "Load"
    assert "Batch size" in labels(grid)


def test_a_default_shows_as_a_default_and_reset_returns_to_it(open_grid):
    document, grid = open_grid(task("A", GADGET, size="7"))
    encoding, size = row_of(grid, "Encoding"), row_of(grid, "Size")
    assert (encoding.editor.text(), encoding.editor.placeholderText()) == ("", "UTF-8")
    assert (encoding.reset.isVisible(), size.reset.isVisible(), size.editor.text()) == (False, True, "7")
    click(size.reset)
    assert (document.hierarchy.task("A").params, size.editor.text(), size.reset.isVisible()) == ((), "", False)


def test_emptying_removes_a_setting_but_keeps_a_parameter_of_ones_own(open_grid):
    document, grid = open_grid(task("A", GADGET, Size="7", Day="1"))
    set_property(grid, "Size", " ")
    set_property(grid, "Day", "")
    set_property(grid, "Delimiter", " ")
    assert document.hierarchy.task("A").params == (Param("Day", ""), Param("Delimiter", " "))


def test_a_tick_switches_a_flag_and_back_to_its_default(open_grid):
    document, grid = open_grid(task("A", GADGET))
    click_inner_button(row_of(grid, "Trim").editor, "tick")
    assert document.hierarchy.task("A").value_of("Trim") == "false"
    click_inner_button(row_of(grid, "Trim").editor, "tick")
    assert document.hierarchy.task("A").params == ()


def test_search_finds_rows_by_label_key_or_value_even_in_a_folded_group(open_grid):
    _, grid = open_grid(task("A", GADGET, Source="rates.csv"))
    click(child(grid, "group.Input").header)
    assert "Input file" not in labels(grid)
    click(grid.search)
    for words, expected in [
        ("batch SI", ["Batch size"]),
        ("dbname", ["Database", "Run them in"]),
        ("rates", ["Input file"]),
        ("zz", []),
    ]:
        press("Ctrl+A")
        type_text(words)
        assert labels(grid) == expected
    assert child(grid, "emptyState").isVisible()
    press("Ctrl+A", "Delete")
    assert ("Input file" in labels(grid), "Batch size" in labels(grid)) == (False, True)


def test_several_tasks_are_edited_at_once_in_what_they_share(open_grid):
    document, grid = open_grid(task("A", GADGET, Retries=1), task("B", Retries=2), task("C"), select=["A", "B"])
    assert not {"Name", "Batch size"} & set(labels(grid))
    assert row_of(grid, "Retries").editor.placeholderText() == "(different values)"
    enter_property(grid, "Retries")
    press("Return", "Tab")
    assert not document.modified
    set_property(grid, "Retries", "3")
    assert [task.value_of("Retries") for task in document.hierarchy.tasks.values()] == ["3", "3", None]
    assert document.undo_stack.count() == 1


@pytest.mark.parametrize("key", ["Retries", "Description"])
def test_typing_that_is_taken_back_leaves_differing_values_alone(open_grid, key):
    document, grid = open_grid(replace(task("A", Retries=1), description="a"), task("B", Retries=2), select=["A", "B"])
    type_property(grid, key, "3")
    press("Backspace", "Tab")
    assert not document.modified


@pytest.mark.parametrize(("key", "value"), [("Description", "Ours"), ("Held", "true"), ("Type", "Shell")])
def test_a_change_to_many_tasks_is_one_edit_for_the_panels_to_follow(open_grid, key, value):
    document, grid = open_grid(task("A"), task("B"), select=["A", "B"])
    edits = []
    document.changed.connect(edits.append)
    set_property(grid, key, value)
    assert [list(edit.tasks) for edit in edits] == [["A", "B"]]


@pytest.mark.parametrize("copied", ["0131\r\n", "0131\n", "0131"])
def test_a_pasted_cell_loses_its_line_end(open_grid, copied):
    document, grid = open_grid(task("A", File="day/a.csv"))
    QApplication.clipboard().setText(copied)
    enter_property(grid, "File")
    press("Home", "Shift+Right", "Shift+Right", "Shift+Right", "Ctrl+V", "Ctrl+Z")
    assert row_of(grid, "File").editor.value() == "day/a.csv"
    press("Home", "Shift+Right", "Shift+Right", "Shift+Right", "Ctrl+V", "Return")
    assert document.hierarchy.task("A").value_of("File") == "0131/a.csv"


def test_editing_sql_keeps_its_no_break_spaces(open_grid):
    written = "update t set n = replace(n, '\N{NO-BREAK SPACE}', '')\nwhere id = "
    document, grid = open_grid(task("A", SuccessAction=written))
    enter_property(grid, "SuccessAction")
    press("Ctrl+End", "1", "Shift+Return", ";", "Tab")
    assert document.hierarchy.task("A").value_of("SuccessAction") == f"{written}1\n;"


def test_an_empty_selection_shows_the_global_parameters(open_grid):
    document, grid = open_grid(task("A"), select=[], Day="1")
    assert labels(grid) == ["Default database", "Script directory", "Day"]
    set_property(grid, "Day", "2")
    assert document.hierarchy.params == (Param("DefaultDbName", "DWH"), Param("Day", "2"))


@pytest.mark.parametrize(
    ("key", "choice", "among"),
    [
        ("DbName", "DWH", ["DWH"]),
        ("Encoding", "Mazovia", ["UTF-8", "windows-1250"]),
        ("StatusAfterError", "WARNING", ["OK", "ERROR"]),
        ("Source", "a.csv;DATA", ["a.csv;TASKS"]),
    ],
)
def test_a_picker_offers_the_values_of_its_kind(open_grid, key, choice, among):
    document, grid = open_grid(task("A", GADGET, Source="a.csv"))
    click_inner_button(row_of(grid, key).editor, "choices")
    assert set(among) <= set(offered())
    pick(choice)
    assert document.hierarchy.task("A").value_of(key) == choice


def test_a_picker_works_from_the_keyboard(open_grid):
    document, grid = open_grid(task("A", GADGET))
    enter_property(grid, "Encoding")
    press("Alt+Down", "Down", "Return")
    assert document.hierarchy.task("A").value_of("Encoding") == "UTF-16"


@pytest.mark.parametrize(
    ("key", "chosen", "value"),
    [
        ("Source", "data/0131/a.csv", "0131/a.csv;DATA"),
        ("Source", "other/{x};y.csv", "other/{{x}};y.csv;"),
        ("Archive", "data/0131", "0131;DATA"),
    ],
)
def test_a_browsed_path_is_written_under_its_logical_directory(open_grid, folder, key, chosen, value):
    folder.write("data/0131/a.csv", "")
    folder.write("other/{x};y.csv", "")
    document, grid = open_grid(task("A", GADGET))
    click_inner_button(row_of(grid, key).editor, "browse")
    dialog = opened_dialog(grid, "browse")
    child(dialog, "fileNameEdit").setText(str(folder.root / chosen))
    press("Return")
    assert document.hierarchy.task("A").value_of(key) == value
    assert getattr(document.design().draft(document.hierarchy.task("A")).settings, key.lower()) == folder.root / chosen


def test_a_value_shows_what_it_resolves_to_and_where_its_parts_come_from(open_grid, qtbot):
    start = task("Start", then=["A"], propagate={"Day": "0131"})
    _, grid = open_grid(start, task("A", GADGET, Source=r"{Day}\{Bank}.csv;DATA", Tag="{Day}-{BatchId}"), Bank="001")
    wait_for_note(qtbot, grid, "Source", "= data/0131/001.csv\nDay: propagated from Start\nBank: global")
    wait_for_note(qtbot, grid, "Tag", "= 0131-{BatchId}\nDay: propagated from Start\nBatchId: known only in a run")
    wait_for_note(qtbot, grid, "DbName", "= DWH\nDefaultDbName: global")
    type_property(grid, "Size", "{Bank}")
    wait_for_note(qtbot, grid, "Size", "= 001\nBank: global")


def test_a_brace_offers_the_parameters_that_the_task_can_see(open_grid, qtbot):
    start = task("Start", then=["A"], propagate={"Rows": "9"})
    document, grid = open_grid(start, task("Other", propagate={"Rowdy": "1"}), task("A", GADGET))
    wait_for_note(qtbot, grid, "DbName", "= DWH\nDefaultDbName: global")
    type_property(grid, "Size", "1{row")
    assert offered() == ["Rows", "Start.Rows"]
    press("Return")
    type_text("0\n")
    assert document.hierarchy.task("A").value_of("Size") == "1{Rows}0"


def test_a_password_never_shows_in_a_resolved_value(open_grid, folder, qtbot):
    folder.configure(databases={"SRC": "postgresql://etl:t0psecret@core/bank"}, settings={"PW": "t0psecret"})
    _, grid = open_grid(task("A", Login="etl/{PW}"))
    wait_for_note(qtbot, grid, "Login", "= etl/***\nPW: configuration")


def test_a_problem_shows_at_its_field_and_can_be_gone_to(open_grid):
    document, grid = open_grid(task("A", GADGET, Retries="many"), task("B"))
    document.set_problems(check_hierarchy(document.design()))
    assert row_of(grid, "Retries").note.text() == ""
    click(child(grid, "group.On failure").header)
    document.reveal_requested.emit("A", "retries", None)
    row = row_of(grid, "Retries")
    assert row.editor.hasFocus()
    assert (row.note.text(), row.note.role) == ("Retries must be a whole number from 0 up, not 'many'.", "error")


def test_an_unknown_type_still_shows_all_its_parameters(open_grid):
    document, grid = open_grid(task("A", "Bank.Task;Bank.dll", Mode="fast"))
    document.set_problems(check_hierarchy(document.design()))
    assert row_of(grid, "Mode").editor.text() == "fast"
    assert "is unknown" in row_of(grid, "Type").note.text()


def test_a_half_typed_value_goes_to_its_own_task_when_the_selection_changes(open_grid):
    document, grid = open_grid(task("B", GADGET), task("A", GADGET))
    type_property(grid, "Size", "12")
    document.select(["B"])
    assert [task.value_of("Size") for task in document.hierarchy.tasks.values()] == [None, "12"]
    assert row_of(grid, "Size").editor.text() == ""


def test_a_half_typed_name_renames_its_own_task_when_the_selection_changes(open_grid):
    document, grid = open_grid(task("B"), task("A"))
    type_property(grid, "Name", "Load")
    document.select(["B"])
    assert (list(document.hierarchy.tasks), row_of(grid, "Name").editor.text()) == (["B", "Load"], "B")


def test_a_half_typed_value_is_saved(open_grid, folder):
    document, grid = open_grid(task("A", GADGET))
    type_property(grid, "Description", "Half a th")
    document.save()
    assert (load_hierarchy(folder.file).task("A").description, document.modified) == ("Half a th", False)


def test_typing_goes_on_undisturbed_by_a_check_or_a_change_elsewhere(open_grid):
    document, grid = open_grid(task("B"), task("A", GADGET))
    type_property(grid, "Size", "12")
    document.set_problems([Problem("bad-value", "Old news.", task="A", key="Size")])
    document.reload_project()
    document.remove_tasks(["B"])
    type_text("3\n")
    assert document.hierarchy.task("A").value_of("Size") == "123"


def test_a_refused_name_stays_in_its_field_with_the_reason_until_escape(open_grid):
    document, grid = open_grid(task("B"), task("A"))
    set_property(grid, "Name", "b")
    document.select(["B"])
    document.select(["A"])
    row = enter_property(grid, "Name")
    assert (row.editor.text(), row.note.text()) == ("b", "There is already a task called 'b'.")
    press("Escape")
    assert (row.editor.text(), row.note.text(), document.modified) == ("A", "", False)


def test_markup_in_a_key_stays_text(open_grid):
    _, grid = open_grid(task("A", **{"<b>x</b>": "1"}))
    row = enter_property(grid, "<b>x</b>")
    assert "&lt;b&gt;" in row.label.toolTip()
    assert {label.textFormat() for label in grid.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_a_propagated_parameter_says_so(open_grid, qtbot):
    _, grid = open_grid(task("A", Own="1", propagate={"File": "{Day}{Bank}"}), Day="1", Bank="2")
    wait_for_note(qtbot, grid, "File", "= 12\nDay, Bank: global\nPropagated to the tasks after this one.")
    assert row_of(grid, "Own").note.text() == ""


def test_the_scrolled_place_is_kept_only_between_tasks_of_one_type(open_grid):
    document, grid = open_grid(task("C", "Shell", ""), task("B", GADGET), task("A", GADGET))
    enter_property(grid, "Status after warning")
    bar = child(grid, "propertyScroll").verticalScrollBar()
    document.select(["B"])
    assert bar.value() > 0
    document.select(["C"])
    assert bar.value() == 0


def test_a_cycle_shows_the_values_it_started_with_and_takes_no_typing(open_grid, folder):
    document, grid = open_grid(task("A", Retries="1"))
    with Cycles.of(folder.file) as cycles:
        cycles.launch()
        view = cycles.view()
    set_property(grid, "Retries", "2")
    document.show_cycle(view)
    row = set_property(grid, "Retries", "3")
    assert (row.editor.text(), row.reset.isVisible()) == ("1", False)
    document.show_cycle(None)
    assert (row_of(grid, "Retries").editor.text(), document.undo_stack.count()) == ("2", 1)


def test_a_cycle_names_the_global_values_that_its_run_overrode(open_grid, folder):
    document, grid = open_grid(task("A"))
    folder.batchloom("run", "--param", "Feed=damaged")
    with Cycles.of(folder.file) as cycles:
        document.show_cycle(cycles.view())
    document.select([])
    assert "overrode them with Feed=damaged" in child(grid, "helpText").text()

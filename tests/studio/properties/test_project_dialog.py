import pytest
from PySide6.QtWidgets import QApplication

from batchloom_studio.properties.project_dialog import ProjectDialog
from tests.support.folders import task
from tests.support.grid import (
    activated,
    answer,
    cells,
    click_button,
    click_cell,
    click_inner_button,
    opened_dialog,
    type_cell,
)
from tests.support.studio import PATIENCE_MS, child, click, focused, press, type_text

WRITTEN = """\
# Ours
[databases]
DWH = "sqlite:///dwh.db"  # the warehouse
SRC = "postgresql://etl:pa55word@core/bank"

[directories]
DATA = "data"

[environments.prod.settings]
BANK = "002"
"""


@pytest.fixture
def open_dialog(open_grid, folder):
    def open_dialog(environment=None):
        folder.write("batchloom.toml", WRITTEN)
        document, grid = open_grid(task("A"), environment=environment)
        next(command for command in grid.commands() if command.id == "project.settings").run()
        return document, opened_dialog(grid, "projectDialog")

    return open_dialog


def table_of(dialog, name):
    tabs = child(dialog, "projectTabs")
    click(tabs.tabBar(), tabs.tabBar().tabRect(tabs.indexOf(child(dialog, f"{name}Page"))).center())
    return child(dialog, name)


def banner_of(dialog, name):
    return child(dialog, f"{name}Page").banner


def written(folder):
    return (folder.root / "batchloom.toml").read_text()


def test_a_saved_change_keeps_the_comments_and_reaches_the_document(open_dialog, folder):
    document, dialog = open_dialog()
    type_cell(table_of(dialog, "databases"), 0, 1, "sqlite:///mart.db")
    assert written(folder) == WRITTEN
    answer(dialog, "Save")
    assert written(folder) == WRITTEN.replace("dwh.db", "mart.db")
    assert document.project.database("DWH").url == "sqlite:///mart.db"


def test_entries_are_added_renamed_and_removed(open_dialog):
    document, dialog = open_dialog()
    click_cell(table_of(dialog, "databases"), 1, 0)
    click_button(dialog, "remove")
    type_cell(table_of(dialog, "directories"), 0, 0, "IN\n")
    table = table_of(dialog, "settings")
    click_button(dialog, "add")
    type_text("BANK\n")
    QApplication.processEvents()
    type_cell(table, 0, 1, "001\n")
    answer(dialog, "Save")
    project = document.project
    assert (list(project.databases), list(project.directories), dict(project.settings)) == (
        ["DWH"],
        ["IN"],
        {"BANK": "001"},
    )


def test_a_folder_can_be_browsed_for(open_dialog, folder):
    folder.write("feeds/in/a.csv", "")
    document, dialog = open_dialog()
    click_cell(table_of(dialog, "directories"), 0, 1)
    press("F2")
    click_inner_button(focused(), "browse")
    child(opened_dialog(dialog, "browse"), "fileNameEdit").setText(str(folder.root / "feeds/in"))
    press("Return")
    answer(dialog, "Save")
    assert 'DATA = "feeds/in"' in written(folder)
    assert document.project.directory("DATA") == folder.root / "feeds/in"


def test_editing_in_an_environment_overrides_and_a_password_never_shows(open_dialog, folder):
    document, dialog = open_dialog("prod")
    table = table_of(dialog, "databases")
    assert cells(table)[1] == ("SRC", "postgresql://etl:***@core/bank", "", "all environments")
    click_cell(table, 1, 1)
    press("F2", "End")
    assert "pa55word" not in focused().text() + table.item(1, 1).toolTip()
    type_text("2\n")
    QApplication.processEvents()
    assert cells(table)[1] == ("SRC", "postgresql://etl:***@core/bank2", "", "prod")
    answer(dialog, "Save")
    assert written(folder).startswith(WRITTEN)
    assert document.project.database("SRC").url == "postgresql://etl:pa55word@core/bank2"


def test_environments_are_added_renamed_and_deleted(open_dialog):
    document, dialog = open_dialog("prod")
    click_button(dialog, "renameEnvironment")
    type_text("live\n")
    for name in ("test", "scratch"):
        click_button(dialog, "addEnvironment")
        type_text(f"{name}\n")
    click_button(dialog, "removeEnvironment")
    answer(dialog, "Save")
    assert (document.project.environments, document.project.environment) == (("live", "test"), "live")
    assert document.project.settings["BANK"] == "002"


def test_a_refused_cell_keeps_its_text_and_blocks_saving(open_dialog, folder):
    _, dialog = open_dialog()
    type_cell(table_of(dialog, "databases"), 0, 0, "src")
    answer(dialog, "Save")
    QApplication.processEvents()
    assert "already a 'src'" in banner_of(dialog, "databases").text()
    assert (dialog.isVisible(), focused().text()) == (True, "src")
    answer(dialog, "Cancel")
    assert written(folder) == WRITTEN


def test_escape_asks_before_it_discards_changes(open_dialog, folder):
    _, dialog = open_dialog()
    type_cell(table_of(dialog, "directories"), 0, 1, "x\n")
    press("Escape")
    assert dialog.isVisible()
    click(dialog.banner.buttons["Discard them"])
    assert (dialog.isVisible(), written(folder)) == (False, WRITTEN)


def test_closing_the_window_asks_about_a_half_typed_cell(open_dialog, folder):
    _, dialog = open_dialog()
    type_cell(table_of(dialog, "directories"), 0, 1, "x")
    assert not dialog.close()
    answer(dialog, "Save")
    assert 'DATA = "x"' in written(folder)


def test_a_file_changed_outside_meanwhile_is_not_overwritten(open_dialog, folder):
    _, dialog = open_dialog()
    type_cell(table_of(dialog, "directories"), 0, 1, "x\n")
    folder.write("batchloom.toml", "# theirs\n")
    answer(dialog, "Save")
    assert ("another program" in dialog.banner.text(), written(folder)) == (True, "# theirs\n")
    answer(dialog, "Cancel")


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("sqlite:///there.db", "Connected to DWH. It has 1 table."),
        ("sqlite:///absent.db", "has not been created yet"),
        ("nonsense", "is not valid"),
    ],
)
def test_the_connection_is_tested_as_typed_and_creates_nothing(open_dialog, folder, qtbot, url, said):
    folder.sqlite("create table t (a)", database="there.db")
    _, dialog = open_dialog()
    type_cell(table_of(dialog, "databases"), 0, 1, url)
    click_button(dialog, "testConnection")
    qtbot.waitUntil(lambda: said in banner_of(dialog, "databases").text(), timeout=PATIENCE_MS)
    assert [path.name for path in folder.root.glob("*.db")] == ["there.db"]
    answer(dialog, "Cancel")


def test_an_environment_is_marked_protected_and_unmarked(open_dialog, folder):
    document, dialog = open_dialog("prod")
    click(child(dialog, "protected"))
    answer(dialog, "Save")
    assert document.project.protected
    assert written(folder) == WRITTEN + "\n[environments.prod]\nprotected = true\n"
    dialog = ProjectDialog(document, None)
    dialog.open()
    activated(dialog)
    click(child(dialog, "protected"))
    answer(dialog, "Save")
    assert not document.project.protected


def test_every_other_table_is_edited_too(open_dialog, folder):
    document, dialog = open_dialog()
    type_cell(table_of(dialog, "manager"), 0, 1, "300\n")
    type_cell(table_of(dialog, "trace"), 3, 1, "dwh/\n")
    type_cell(table_of(dialog, "cluster"), 0, 1, "tcp://127.0.0.1:8786\n")
    alerts = table_of(dialog, "alerts")
    for row, text in enumerate(["mail", "etl@bank.test", "a@bank.test, b@bank.test"]):
        type_cell(alerts, row, 1, f"{text}\n")
    type_cell(alerts, 7, 1, "https://chat.test/hooks/s3cret\n")
    assert cells(alerts)[7][1] == "***"
    for page, name in (("types", "Legacy"), ("calendars", "Bank")):
        table = table_of(dialog, page)
        click_button(child(dialog, f"{page}Page"), "add")
        press("Ctrl+A")
        type_text(f"{name}\n")
    type_cell(table, 0, 2, "12-25, 2027-03-29\n")
    answer(dialog, "Save")
    project = document.project
    assert (project.lease_seconds, project.trace_prefix, project.types["Legacy"]) == (300, "dwh/", "Empty")
    assert project.alerts.mail.recipients == ("a@bank.test", "b@bank.test")
    assert project.alerts.webhook == "https://chat.test/hooks/s3cret"
    assert dict(project.cluster) == {"scheduler": "tcp://127.0.0.1:8786"}
    assert project.calendar("Bank").yearly_holidays == {(12, 25)}
    assert (folder.root / "batchloom.toml").read_text("utf-8").startswith(WRITTEN)

from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
)

from batchloom_studio.actions.palette import title_of
from batchloom_studio.app import documenting
from batchloom_studio.widgets.theme import theme
from tests.support.folders import task
from tests.support.studio import child, click, focused, press, type_text
from tests.support.window import answering, click_button, command, messages, open_script, problem_rows, rename

SCRIPTED = [task(name, "Shell", "echo 1") for name in ("Load", "Report")]
OWN_TYPE = """
from pathlib import Path
from batchloom.tasktype import Settings, TaskType

Path(__file__).with_name("ran").touch()

class Own(TaskType[Settings]):
    def run(self, task, context): ...
"""


def tab_titles(window):
    tabs = window.workspace.tabs
    return [tabs.tabText(index) for index in range(tabs.count())]


def test_the_start_page_opens_the_sample_which_has_no_problems(new_window, until):
    window = new_window()
    press("Space")
    assert window.windowTitle() == "Main.batch — Sample — Batchloom"
    until(lambda: not window.workspace.checker.busy)
    assert len(window.workspace.document.hierarchy.tasks) >= 10
    assert problem_rows(window) == []


def test_the_sample_keeps_the_users_edits(new_window):
    window = new_window()
    command("Open the sample")
    rename(window, next(iter(window.workspace.document.hierarchy.tasks)), "Mine")
    press("Ctrl+S", "Ctrl+Shift+W")
    command("Open the sample")
    assert "Mine" in window.workspace.document.hierarchy.tasks


def test_a_new_project_refuses_a_bad_name_and_a_folder_in_use(new_window, tmp_path):
    (tmp_path / "projects" / "Taken").mkdir(parents=True)
    (tmp_path / "projects" / "Taken" / "Main.batch").write_text("mine")
    window, errors = new_window(), []

    def fill_in(dialog):
        for name in ("a/b", "Taken"):
            type_text(name + "\n")
            errors.append(child(dialog, "projectError").text())
            press("Ctrl+A")
        type_text("Night\n")

    with answering(fill_in):
        press("Ctrl+Shift+N")
    assert "a name that a folder can have" in errors[0]
    assert "Taken" in errors[1]
    assert (tmp_path / "projects" / "Taken" / "Main.batch").read_text() == "mine"
    assert window.workspace.document.project.root == tmp_path / "projects" / "Night"


def test_a_new_hierarchy_replaces_no_file(folder, studio):
    window = studio(task("A"))
    before = folder.file.read_bytes()
    with answering(lambda dialog: type_text("Main.batch\n")):
        press("Ctrl+N")
    assert "there already" in messages(window)[0]
    assert folder.file.read_bytes() == before
    with answering(lambda dialog: type_text("Weekly\n")):
        press("Ctrl+N")
    assert window.windowTitle().startswith("Weekly.batch")


def test_a_closed_hierarchy_is_listed_as_recent_and_comes_back_with_its_tabs_and_docks(studio, new_window):
    window = studio(*SCRIPTED)
    for name in ("Report", "Load"):
        open_script(window, name)
    press("Alt+2", "Ctrl+Q")

    window = new_window()
    recent = child(window, "recentFiles")
    click(recent.viewport(), recent.visualItemRect(recent.item(0)).center())
    assert tab_titles(window) == ["Main.batch", "Report", "Load"]
    assert window.workspace.tabs.current_task == "Load"
    assert (child(window, "outlineDock").isVisible(), child(window, "toolboxDock").isVisible()) == (False, True)
    command("Reset the layout")
    assert child(window, "outlineDock").isVisible()


def test_a_hierarchy_dropped_on_the_window_opens(folder, new_window):
    folder.draw(task("A"))
    window, data = new_window(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(folder.file)])
    rest = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(9, 99), *rest))
    QApplication.sendEvent(window, QDropEvent(QPointF(9, 99), *rest))
    QApplication.processEvents()
    assert window.workspace.document.path == folder.file


def test_a_hierarchy_is_open_in_one_window_at_most(folder, studio, until):
    first = studio(task("A"))
    second = studio()
    until(first.isActiveWindow)
    assert second.workspace is None


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("Main.batch", "<hierarchy>\n<tasks>\n<task></tasks>\n</hierarchy>", "Main.batch, line 3"),
        ("Main.batch", '<hierarchy formatVersion="2" />', "Upgrade Batchloom"),
        ("Main.batch", '<!DOCTYPE a [<!ENTITY b "c">]><hierarchy>&b;</hierarchy>', "Main.batch, line 1"),
        pytest.param("Main.batch", "<hierarchy>" + "<a>" * 1000, "deeper than the limit of 100", id="nesting"),
        ("batchloom.toml", "[databases]\nDWH = sqlite", "batchloom.toml, line 2"),
    ],
)
def test_a_file_that_cannot_be_opened_gives_one_message_and_can_be_tried_again(folder, studio, name, content, expected):
    folder.draw(task("A"))
    good = (folder.root / name).read_bytes()
    folder.write(name, content)
    window = studio()
    [message] = messages(window)
    assert expected in message
    assert window.workspace is None

    folder.write(name, good)
    click_button(window, "Try again")
    assert (window.windowTitle().startswith("Main.batch"), messages(window)) == (True, [])


def test_tabs_show_what_is_unsaved_follow_a_rename_and_close_with_their_task(folder, studio):
    folder.write("tasks/Load.sh", "echo 1")
    window = studio(task("Load", "Shell", Interpreter="sh"), task("Other"))
    open_script(window, "Load")
    type_text("x")
    assert tab_titles(window) == ["Main.batch •", "Load.sh •"]
    rename(window, "Load", "R&D")
    press("Ctrl+S")
    assert tab_titles(window) == ["Main.batch", "R&&D.sh"]
    press("Del")
    assert tab_titles(window) == ["Main.batch •"]


def test_closing_a_tab_loses_nothing(studio):
    window = studio(*SCRIPTED)
    open_script(window, "Load")
    type_text("x")
    press("Ctrl+W")
    assert tab_titles(window) == ["Main.batch •"]
    assert window.workspace.document.script_text("Load") == "xecho 1"


def test_python_types_load_only_once_the_folder_is_trusted(folder, studio, until, forgetting_imports):
    folder.write("own_type.py", OWN_TYPE)
    folder.configure(types={"Own": "own_type:Own"})
    window = studio(task("A", "Own"), task("B", "own_type:Own"))
    open_script(window, "A")
    press("Shift+F7")
    until(lambda: not window.workspace.checker.busy)
    assert not (folder.root / "ran").exists()

    click_button(window, "Trust this folder")
    until(lambda: not problem_rows(window))
    assert (folder.root / "ran").exists()
    press("Ctrl+Q")
    assert messages(studio()) == []


def test_a_protected_environment_colours_the_toolbar(folder, studio):
    folder.configure(environments={"dev": {}, "prod": {"protected": True, "databases": {"DWH": "sqlite:///prod.db"}}})
    window = studio(task("A"), environment="dev")
    toolbar = child(window, "toolbar")
    assert toolbar.grab().toImage().pixelColor(2, 2) == theme().color("window")

    child(window, "environment").setFocus()
    press("Down")
    assert toolbar.grab().toImage().pixelColor(2, 2) == theme().color("warning_surface")
    assert "[prod]" in window.windowTitle()
    assert window.workspace.document.project.database("DWH").url == "sqlite:///prod.db"


def test_every_command_is_in_a_menu_and_in_the_palette(studio):
    window = studio(*SCRIPTED)
    open_script(window, "Load")
    in_menus = {action.objectName() for menu in window.menuBar().findChildren(QMenu) for action in menu.actions()}
    commands = window.registry.commands()
    assert {command.id for command in commands} <= in_menus

    press("Ctrl+Shift+P")
    rows = child(window, "commandList")
    for one in commands:
        focused().setText(title_of(one))
        offered = [rows.item(row).data(Qt.ItemDataRole.UserRole) for row in range(rows.count())]
        assert one.id in offered or one.id == "view.commands"
    press("Esc")


def test_no_key_has_two_meanings_in_one_place(studio):
    window = studio(*SCRIPTED)
    open_script(window, "Load")
    commands = {(one.id, one.scope): one for one in [*window.registry.commands(), *window.workspace.commands()]}
    keys = [(QKeySequence(key).toString(), one) for one in commands.values() for key in one.shortcuts]
    meanings = Counter((key, one.scope) for key, one in keys if one.enabled())
    assert [key for key, count in meanings.items() if count > 1] == []
    promised = (
        "Ctrl+Space F2 Ctrl+Shift+P Return Ctrl+F F7 Ctrl+Shift+F F5 Shift+F5 Ctrl+Z Ctrl+Shift+Z F8 Ctrl+L Ctrl+0"
    )
    assert set(promised.split()) <= {key for key, _ in keys}


def test_every_toolbar_button_has_a_command_and_an_icon(studio):
    actions = [action for action in child(studio(task("A")), "toolbar").actions() if action.objectName()]
    assert len(actions) == 9
    assert [action.objectName() for action in actions if action.icon().isNull()] == []


def test_every_control_has_an_object_name_and_words_for_a_screen_reader(studio):
    window = studio(task("Load", "Shell", "echo 1"))
    open_script(window, "Load")
    kinds = (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QPlainTextEdit)

    def is_part_of_another(widget):
        return (parent := widget.parentWidget()) and (isinstance(parent, kinds) or is_part_of_another(parent))

    controls = [one for kind in kinds for one in window.findChildren(kind) if not is_part_of_another(one)]
    own = [one for one in controls if one.focusPolicy() != Qt.FocusPolicy.NoFocus]
    assert len(own) > 20
    assert [one for one in own if not (one.objectName() and one.accessibleName())] == []


def test_the_chosen_theme_applies_at_once_and_moves_nothing(studio):
    window = studio(task("A"))
    toolbar = child(window, "toolbar").sizeHint()
    command("Theme: Dark")
    assert window.grab().toImage().pixelColor(window.rect().center()).lightness() < 90
    command("Theme: Light")
    assert window.grab().toImage().pixelColor(window.rect().center()).lightness() > 160
    assert child(window, "toolbar").sizeHint() == toolbar


def test_the_window_fits_a_small_screen(studio):
    window = studio(*SCRIPTED)
    open_script(window, "Load")
    least = window.minimumSizeHint()
    assert (least.width() <= 1200, least.height() <= 620) == (True, True)


def test_opening_flashes_no_stray_window(folder, new_window, qapp):
    folder.draw(*SCRIPTED)
    window, shown = new_window(), []

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and watched.isWidgetType() and watched.isWindow():
                shown.append(watched.objectName())
            return False

    qapp.installEventFilter(watcher := Watcher())
    window.open(folder.file)
    window.workspace.document.script_requested.emit("Load")
    qapp.removeEventFilter(watcher)
    assert shown == []


def test_a_new_task_type_is_offered_and_follows_edits_to_its_file(folder, studio, until, forgetting_imports):
    window = studio(task("A", "CountLines"))
    with answering(lambda dialog: type_text("CountLines\n")):
        command("New Python task type")
    click_button(window, "Trust this folder")
    assert "CountLines" in window.workspace.document.catalog.available()
    folder.write("task_types/count_lines.py", "class CountLines(Missing): ...")
    until(lambda: [row[3] for row in problem_rows(window)] == ["broken-type"])


def test_the_runbook_is_written_with_unsaved_edits_and_shown(folder, studio, until, monkeypatch):
    window, shown = studio(task("A")), []
    monkeypatch.setattr(documenting, "QDesktopServices", SimpleNamespace(openUrl=shown.append))
    rename(window, "A", "NotSavedYet")
    with answering(lambda dialog: dialog.accept()):
        command("Write the runbook")
    until(lambda: shown)
    assert "NotSavedYet" in Path(shown[0].toLocalFile()).read_text("utf-8")

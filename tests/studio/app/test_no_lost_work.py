import difflib
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from batchloom_studio.app.failures import log_file, reporting_failures
from batchloom_studio.app.window import MainWindow
from batchloom_studio.document import outside, recovery
from batchloom_studio.widgets.preferences import state_folder
from tests.support.folders import task
from tests.support.grid import set_property, type_property
from tests.support.hierarchy_files import FORMS, RICH
from tests.support.studio import files_in, press, type_text
from tests.support.window import answering, click_button, command, messages, open_script, rename, select

LOAD = task("Load", "Shell", Interpreter="sh")


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(outside, "POLL_MS", 30)
    monkeypatch.setattr(recovery, "DELAY_MS", 30)


def names(window):
    return list(window.workspace.document.hierarchy.tasks)


@pytest.mark.parametrize("form", ["bom and crlf", "tabs"])
def test_saving_an_untouched_file_or_an_undone_edit_changes_no_byte(folder, studio, form):
    folder.write("Main.batch", FORMS[form])
    window = studio()
    written = folder.file.stat().st_mtime_ns
    press("Ctrl+S")
    assert (folder.file.read_bytes(), folder.file.stat().st_mtime_ns) == (FORMS[form], written)

    rename(window, "Start", "Begin")
    press("Ctrl+S")
    assert folder.file.read_bytes() != FORMS[form]
    press("Ctrl+Z", "Ctrl+S")
    assert folder.file.read_bytes() == FORMS[form]


def test_an_edit_makes_a_local_diff_and_what_is_unknown_survives(folder, studio):
    folder.write("Main.batch", RICH)
    rename(studio(), "Start", "Begin")
    press("Ctrl+S")
    difference = difflib.ndiff(RICH.splitlines(), folder.file.read_text("utf-8").splitlines())
    assert [line[1:].strip() for line in difference if line[0] == "+"] == [
        "<name>Begin</name>",
        '<node task="Begin" x="0.0" y="0" pinned="true" />',
    ]
    assert folder.file.read_text("utf-8").replace("Begin", "Start") == RICH


@pytest.mark.parametrize(
    ("answer", "saved", "stays"), [("Save", "B", False), ("Don't save", "A", False), ("Cancel", "A", True)]
)
def test_quitting_asks_about_unsaved_work(folder, studio, answer, saved, stays):
    window = studio(task("A"))
    rename(window, "A", "B")
    assert window.windowTitle().startswith("Main.batch •")
    with answering(answer):
        press("Ctrl+Q")
    assert list(folder.design().hierarchy.tasks) == [saved]
    assert (window in MainWindow.all) == stays
    assert stays or not recovery.leftovers(folder.file)


def test_a_save_that_fails_keeps_the_window_and_the_work(folder, studio):
    window = studio(task("Load", "Shell", Interpreter="sh", FileName="blocked/Load.sh"))
    open_script(window, "Load")
    type_text("echo 1")
    folder.write("blocked", "a file where the folder should be")
    with answering("Save"):
        press("Ctrl+Q")
    assert "Cannot write" in messages(window)[0]
    assert window.workspace.document.script_text("Load") == "echo 1"


def test_saving_takes_a_half_typed_property_along_or_says_why_not(folder, studio):
    window = studio(task("A"), task("B"))
    select(window, "A")
    type_property(window, "Description", "Half typed")
    press("Ctrl+S")
    assert folder.design().hierarchy.task("A").description == "Half typed"
    row = type_property(window, "Name", "B")
    press("Ctrl+S")
    assert "already a task called 'B'" in row.refusal
    assert row.editor.text() == "B"


def test_undo_brings_what_it_changes_into_view(folder, studio):
    folder.write("tasks/Load.sh", "echo 1")
    window = studio(LOAD, task("Other", "Shell", "echo 2"), task("A"))
    tabs, document = window.workspace.tabs, window.workspace.document
    rename(window, "A", "B")
    set_property(window, "Description", "Described")
    for name in ("Load", "Other"):
        open_script(window, name)
        type_text("x")
    seen = []
    for _ in range(4):
        press("Ctrl+Z")
        seen.append((tabs.current_task, *document.selection))
    assert seen == [("Other", "Other"), ("Load", "Load"), (None, "B"), (None, "A")]
    assert not document.modified


def test_a_checkout_is_taken_in_when_nothing_is_unsaved(folder, studio, until):
    window = studio(task("A"))
    folder.draw(task("A"), task("Theirs"))
    until(lambda: names(window) == ["A", "Theirs"])
    assert "reloaded" in window.statusBar().currentMessage()
    assert not window.workspace.document.modified


@pytest.mark.parametrize(("choice", "result"), [("Keep mine", ["Mine"]), ("Discard mine and reload", ["Theirs"])])
def test_a_checkout_over_unsaved_work_loses_neither_until_the_user_chooses(folder, studio, until, choice, result):
    window = studio(task("A"))
    rename(window, "A", "Mine")
    folder.draw(task("Theirs"))
    theirs = folder.file.read_bytes()
    until(lambda: messages(window))
    press("Ctrl+S")
    QApplication.processEvents()
    assert (names(window), folder.file.read_bytes()) == (["Mine"], theirs)

    click_button(window, choice)
    press("Ctrl+S")
    assert names(window) == list(folder.design().hierarchy.tasks) == result
    assert not messages(window)


def with_an_unsaved_script(folder, studio):
    folder.write("tasks/Load.sh", "echo 1")
    window = studio(LOAD)
    open_script(window, "Load")
    type_text("# mine ")
    return window


def test_a_checkout_of_the_hierarchy_under_an_unsaved_script_keeps_both(folder, studio, until):
    window = with_an_unsaved_script(folder, studio)
    folder.draw(LOAD, task("Theirs"))
    theirs = folder.file.read_bytes()
    until(lambda: names(window) == ["Load", "Theirs"] or messages(window))
    assert not messages(window)
    assert window.windowTitle().startswith("Main.batch •")
    press("Ctrl+S")
    assert (folder.file.read_bytes(), files_in(folder.root)["tasks/Load.sh"]) == (theirs, b"# mine echo 1")


def test_reverting_drops_a_script_that_has_stayed_unsaved_through_a_checkout(folder, studio, until):
    window = with_an_unsaved_script(folder, studio)
    folder.draw(LOAD, task("Theirs"))
    until(lambda: names(window) == ["Load", "Theirs"])
    with answering("Discard changes"):
        command("Revert")
    assert window.workspace.document.script_text("Load") == "echo 1"
    assert "•" not in window.windowTitle()


def both_edit_a_script(folder, studio):
    folder.write("tasks/Load.sh", "echo 1")
    window = studio(LOAD, task("A"))
    rename(window, "A", "Mine")
    open_script(window, "Load")
    type_text("# mine ")
    folder.write("tasks/Load.sh", "echo theirs")
    return window


def test_the_question_names_every_file_that_keeping_mine_would_overwrite(folder, studio, until):
    window = both_edit_a_script(folder, studio)
    folder.draw(LOAD, task("Theirs"))
    until(lambda: messages(window))
    assert messages(window)[0].startswith("Main.batch and Load.sh changed outside")


@pytest.mark.parametrize(
    ("choice", "name", "scripts"),
    [
        ("Keep mine", "Fetch", {"Load.sh": b"echo theirs", "Fetch.sh": b"echo 1"}),
        ("Discard mine and reload", "Load", {"Load.sh": b"echo theirs"}),
    ],
)
def test_a_script_changed_outside_under_an_unsaved_rename_runs_as_chosen(folder, studio, until, choice, name, scripts):
    folder.write("tasks/Load.sh", "echo 1")
    window = studio(LOAD)
    rename(window, "Load", "Fetch")
    folder.write("tasks/Load.sh", "echo theirs")
    until(lambda: messages(window))
    assert "discards all" in messages(window)[0]
    click_button(window, choice)
    press("Ctrl+S")
    assert (list(folder.design().hierarchy.tasks), files_in(folder.root / "tasks")) == ([name], scripts)


def test_reloading_one_script_keeps_the_other_unsaved_work_and_can_be_undone(folder, studio, until):
    window = both_edit_a_script(folder, studio)
    until(lambda: messages(window))
    click_button(window, "Discard mine and reload")
    assert (names(window), window.workspace.document.script_text("Load")) == (["Load", "Mine"], "echo theirs")
    press("Ctrl+Z")
    assert window.workspace.document.script_text("Load") == "# mine echo 1"


def test_an_open_script_follows_a_change_made_outside(folder, studio, until):
    folder.write("tasks/Load.sh", "echo 1")
    window = studio(LOAD)
    open_script(window, "Load")
    folder.write("tasks/Load.sh", "echo theirs")
    until(lambda: window.workspace.document.script_text("Load") == "echo theirs")
    press("Ctrl+End")
    type_text(" 2")
    press("Ctrl+S")
    assert files_in(folder.root)["tasks/Load.sh"] == b"echo theirs 2"


def test_a_file_with_merge_conflicts_leaves_the_hierarchy_as_it_was(folder, studio, until):
    window = studio(task("A"))
    good = folder.file.read_text("utf-8")
    folder.write("Main.batch", good.replace("<tasks>", "<<<<<<< HEAD\n<tasks>"))
    until(lambda: messages(window))
    assert "Main.batch, line" in messages(window)[0]
    assert names(window) == ["A"]
    press("Ctrl+S")
    assert "was not written" in window.statusBar().currentMessage()
    folder.write("Main.batch", good.replace(">A<", ">B<"))
    until(lambda: names(window) == ["B"] and not messages(window))


def test_a_file_of_a_newer_format_is_never_overwritten(folder, studio, until):
    window = studio(task("A"))
    rename(window, "A", "Mine")
    newer = folder.file.read_bytes().replace(b'formatVersion="1"', b'formatVersion="2"')
    folder.write("Main.batch", newer)
    until(lambda: messages(window))
    click_button(window, "Keep mine")
    assert any("Save a copy" in message for message in messages(window))
    press("Ctrl+S")
    assert folder.file.read_bytes() == newer

    with answering(lambda dialog: type_text("Rescued\n")):
        command("Save a copy")
    assert b"<name>Mine</name>" in (folder.root / "Rescued.batch").read_bytes()
    assert folder.file.read_bytes() == newer


def test_a_copy_does_not_overwrite_a_file_of_a_newer_format(folder, studio):
    newer = folder.write("Newer.batch", '<hierarchy formatVersion="2" />')
    document = studio(task("A")).workspace.document
    with document.refusing():
        document.save_copy(newer)
    assert newer.read_bytes() == b'<hierarchy formatVersion="2" />'


CRASHING_STUDIO = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QSettings
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from batchloom_studio.app.window import MainWindow
from tests.support.studio import type_text
from tests.support.window import open_script, rename

application, state = QApplication([]), Path(sys.argv[2])
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(state.parent))
window = MainWindow()
window.show()
QTest.qWaitForWindowActive(window)
window.open(Path(sys.argv[1]))
rename(window, "A", "Typed")
open_script(window, "Load")
type_text("# kept ")
while not any("# kept " in copy.read_text() for copy in state.glob("unsaved/*.json")):
    QTest.qWait(50)
os._exit(3)
"""


def test_unsaved_work_is_offered_back_after_a_crash(folder, studio):
    folder.write("tasks/Load.sh", "echo 1")
    folder.draw(task("A"), LOAD)
    before = files_in(folder.root)
    line = [sys.executable, "-c", CRASHING_STUDIO, folder.file, state_folder()]
    assert subprocess.run(line, cwd=Path(__file__).parents[3], timeout=150).returncode == 3
    assert files_in(folder.root) == before

    window = studio()
    assert "unsaved changes" in messages(window)[0]
    click_button(window, "Restore them")
    press("Ctrl+S")
    assert list(folder.design().hierarchy.tasks) == ["Typed", "Load"]
    assert files_in(folder.root)["tasks/Load.sh"] == b"# kept echo 1"
    assert not list(state_folder().glob("unsaved/*"))


def test_the_unsaved_work_of_a_living_studio_is_not_offered_to_another(folder, studio, until):
    rename(studio(task("A")), "A", "B")
    until(lambda: list(state_folder().glob("unsaved/*.json")))
    assert not recovery.leftovers(folder.file)


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_exception_is_logged_and_shown_and_loses_no_work(folder, studio, until):
    window = studio(task("A"))
    rename(window, "A", "B")

    def faulty_gesture():
        with window.workspace.document.gesture("Half done"):
            window.workspace.document.add_task("Empty", None)
            raise ZeroDivisionError("planted")

    with reporting_failures(MainWindow.report_failure):
        QTimer.singleShot(0, faulty_gesture)
        until(lambda: messages(window))
    assert "ZeroDivisionError: planted" in messages(window)[0]
    assert "faulty_gesture" in log_file().read_text("utf-8")
    assert list(state_folder().glob("unsaved/*.json"))
    click_button(window, "Copy the details")
    assert "faulty_gesture" in QApplication.clipboard().text()
    press("Ctrl+S")
    assert list(folder.design().hierarchy.tasks) == ["B"]

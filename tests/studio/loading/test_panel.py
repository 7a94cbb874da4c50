"""The Data panel, through real input."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from batchloom_studio.loading import LoadingPanel
from batchloom_studio.loading.mapping import Part
from batchloom_studio.loading.panel import MAPPING, PROPOSAL
from tests.support.cycle_mode import choose_cycle, wait_for
from tests.support.databases import on
from tests.support.folders import task
from tests.support.loading import insert_task
from tests.support.refusing import refusing_server
from tests.support.studio import PATIENCE_MS, child, click, press, type_text
from tests.support.window import command, select

FILE = "id;Sum;day\n1;1,50;31.01.2025\nx;2;30.02.2025\n3;\n"
MAPPED = "\n#MAPPINGS\n-- kept\nSum, amount\n"


@pytest.fixture
def settled(qtbot):
    def settled(panel):
        QApplication.processEvents()
        qtbot.waitUntil(lambda: panel.is_current, timeout=PATIENCE_MS)

    return settled


@pytest.fixture
def open_panel(folder, open_document, show, settled):
    def open_panel(load, content=FILE, *, table=True, **options):
        folder.write("data/in.csv", content)
        if table:
            folder.sqlite("create table t (id int, amount decimal(9,2), day date)")
        document = open_document(load, task("Other"), **options)
        document.select([load.name])
        panel = show(LoadingPanel(document))
        settled(panel)
        return document, panel

    return open_panel


def cells(view, role=Qt.ItemDataRole.DisplayRole):
    model = view.model()
    return [[model.index(row, n).data(role) for n in range(model.columnCount())] for row in range(model.rowCount())]


def choose(qtbot, panel, row, part, text):
    view = panel.mapping
    click(view.viewport(), view.visualRect(view.model().index(row, part)).center())
    choices = view.indexWidget(view.currentIndex()).view()
    qtbot.waitUntil(choices.isVisible, timeout=PATIENCE_MS)
    qtbot.keyClicks(choices, text)
    qtbot.keyClick(choices, Qt.Key.Key_Return)


def test_rows_are_shown_as_parsed_with_bad_cells_marked_and_explained(open_panel):
    _, panel = open_panel(insert_task(MAPPED, ValidationErrorAction="SKIP"))

    good, bad, short = cells(panel.rows)
    assert good == ["1", "1.50", "2025-01-31", ""]
    assert bad[-1] == "Skipped. Column id: 'x' is not a number. Column day: '30.02.2025' is not a day of the calendar."
    assert (short[0], short[-1]) == ("3;", "Skipped. The row has 2 fields, but the header has 3.")
    assert [bool(colour) for colour in cells(panel.rows, Qt.ItemDataRole.BackgroundRole)[1]] == [1, 0, 1, 0]

    box = child(panel, "onlyFaulty")
    click(box, QPoint(8, box.height() // 2))
    assert cells(panel.rows) == [bad, short]


def test_the_rows_after_an_unclosed_quote_are_shown_too(open_panel):
    _, panel = open_panel(insert_task(), 'id\n1\n"2\n3\n')

    assert [row[0] for row in cells(panel.rows)] == ["1", '"2', "3"]
    assert child(panel, "loadingSummary").text() == "Problems in 1 of 3 rows · data/in.csv → t"


def test_choosing_a_column_writes_the_mapping_and_can_be_undone(qtbot, open_panel, settled):
    document, panel = open_panel(insert_task())
    before = document.script_text("Load")
    panel.open_view(MAPPING)
    assert [row[:2] for row in cells(panel.mapping)][1::2] == [["Sum", "Goes nowhere"], ["(gets NULL)", "amount"]]

    choose(qtbot, panel, 1, Part.TARGET, "amount")
    settled(panel)

    assert document.script_text("Load") == before + "\n#MAPPINGS\nSum, amount\n"
    assert cells(panel.mapping)[1][:4] == ["Sum", "amount", "decimal(9,2)", "DecimalExact(,)"]
    assert panel.banner.text() == ""
    document.undo_stack.undo()
    assert document.script_text("Load") == before


def test_an_entry_is_replaced_or_removed_in_its_place(qtbot, open_panel, settled):
    document, panel = open_panel(insert_task(f"{MAPPED}\n#FIELD_VALIDATION\nID, SKIP\nday, SKIP\n"))
    panel.open_view(MAPPING)

    choose(qtbot, panel, 0, Part.ACTION, "RECOVER")
    settled(panel)
    choose(qtbot, panel, 1, Part.TARGET, "(by")
    settled(panel)

    assert document.script_text("Load").endswith("#MAPPINGS\n-- kept\n\n#FIELD_VALIDATION\nid, RECOVER\nday, SKIP\n")


def test_an_ambiguous_date_is_named_and_settled_by_typing_its_format(open_panel, settled):
    _, panel = open_panel(insert_task(), "id,day\n1,01/02/2025\n")
    assert "can be read in two ways" in panel.banner.text()
    panel.open_view(MAPPING)

    click(panel.mapping.viewport(), panel.mapping.visualRect(panel.mapping.model().index(1, Part.PARSER)).center())
    press("Ctrl+A")
    type_text("Date(d/M/yyyy)\n")
    settled(panel)

    assert (panel.banner.text(), cells(panel.rows)) == ("", [["1", "2025-02-01", ""]])


def test_a_file_without_a_table_gets_a_script_and_a_table(qtbot, folder, open_panel, settled):
    document, panel = open_panel(
        task("Load", "BulkInsert", "", DataFile="in.csv;DATA"), "No.;Day\n1;31.01.2025\n", table=False
    )
    assert cells(panel.rows) == [["1", "31.01.2025", ""]]

    click(panel.banner.buttons["Propose a table"])
    click(child(panel, "useScript"))
    settled(panel)
    click(child(panel, "createTable"))
    qtbot.waitUntil(lambda: cells(panel.rows) == [["1", "2025-01-31", ""]], timeout=PATIENCE_MS)

    assert "No., no\n" in document.script_text("Load")
    assert folder.sqlite('select no, day from "in"') == []
    panel.open_view(PROPOSAL)
    assert not child(panel, "createTable").isEnabled()


def test_a_file_that_cannot_be_decoded_points_to_its_parameter(qtbot, open_panel):
    document, panel = open_panel(insert_task(), "id,Łódź\n".encode("cp1250"))

    with qtbot.waitSignal(document.reveal_requested) as revealed:
        click(panel.banner.buttons["Go to Encoding"])

    assert revealed.args == ["Load", "Encoding", None]


def test_a_copy_shows_its_mapping_and_another_task_nothing(open_panel, settled):
    script = "#SOURCE_QUERY\nselect 1 as id, 2 as Sum\n#DESTINATION_TABLE\nt" + MAPPED
    document, panel = open_panel(task("Copy", "BulkCopy", script, SourceDbName="DWH"))

    assert panel.mapping.isVisible()
    assert [row[:2] for row in cells(panel.mapping)] == [["id", "id"], ["Sum", "amount"], ["(gets NULL)", "day"]]
    document.select(["Other"])
    assert panel.empty.isVisible()


@pytest.mark.parametrize(
    "load",
    [
        task("Copy", "BulkCopy", "#SOURCE_QUERY\nselect #BatchId as id\n#DESTINATION_TABLE\nt", SourceDbName="DWH"),
        task("Load", "BulkInsert", "#DESTINATION_TABLE\nt", DataFile="{BatchId}.csv;DATA"),
    ],
)
def test_a_value_that_only_a_run_knows_is_no_error_and_points_to_a_cycle(open_panel, load):
    _, panel = open_panel(load)
    assert panel.banner.property("severity") == "info"
    assert "'BatchId' is known only while the task runs. Choose a cycle" in panel.banner.text()


@on("sqlite", "postgresql")
def test_a_copy_without_a_table_gets_one_for_its_query(qtbot, database, folder, open_panel, settled):
    database.execute("create table people (id integer, name varchar(20), pay decimal(9, 2), note text)")
    folder.configure(databases={"DWH": "sqlite:///dwh.db", "SRC": database.url})
    script = "#SOURCE_QUERY\nselect * from people\n#DESTINATION_TABLE\nstaff\n#MAPPINGS\npay, salary\nnote, -"
    _, panel = open_panel(task("Copy", "BulkCopy", script, SourceDbName="SRC"))

    click(panel.banner.buttons["Propose a table"])
    assert not child(panel, "useScript").isVisible()
    click(child(panel, "createTable"))
    qtbot.waitUntil(lambda: panel.is_current and bool(panel.study.preview.targets), timeout=PATIENCE_MS)

    declared = dict(folder.sqlite("select name, lower(type) from pragma_table_info('staff')"))
    assert list(declared) == ["id", "name", "salary"]
    assert (declared["name"], declared["salary"], panel.banner.text()) == ("varchar(20)", "decimal(9, 2)", "")


def test_a_cycle_shows_the_file_that_it_read_and_the_design_its_own(studio, folder):
    for feed in ("planned", "given", "corrected"):
        folder.write(f"data/{feed}.csv", f"id\n{feed}\n")
    folder.sqlite("create table t (id int)")
    folder.draw(insert_task(file="{Feed}.csv"), Feed="planned")
    folder.batchloom("run", "--param", "Feed=given")
    folder.batchloom("run")
    reset = folder.batchloom("reset", "Load", "--to", "START_PENDING", "--cycle", 2, "--param", "Feed=corrected")
    assert reset.returncode == 0, reset.stderr
    folder.batchloom("continue", "--cycle", 2)
    window = studio()

    for cycle, feed in ((1, "given"), (2, "corrected"), (None, "planned")):
        choose_cycle(window, cycle)
        window.activateWindow()
        wait_for(window.isActiveWindow)
        select(window, "Load")
        command("Preview the file")
        wait_for(lambda feed=feed: [row[0] for row in cells(window.workspace.loading.rows)] == [feed])


@on("postgresql")
def test_a_server_named_by_an_untrusted_folder_is_left_alone_until_asked(database, open_panel, settled):
    database.execute("create table t (id int)")
    _, panel = open_panel(insert_task(), "id\nx\n", table=False, trusted=False)
    assert cells(panel.rows) == [["x", ""]]

    click(panel.banner.buttons["Connect"])
    settled(panel)

    assert cells(panel.rows) == [["x", "Ends the load. Column id: 'x' is not a number."]]


def test_the_first_bad_cell_is_in_view_also_after_a_look_at_a_copy(folder, studio, settled):
    folder.write("data/in.csv", "id\n" + "1\n" * 90 + "x\n")
    folder.sqlite("create table t (id int)")
    copy = task("Copy", "BulkCopy", "#SOURCE_QUERY\nselect 1 as id\n#DESTINATION_TABLE\nt", SourceDbName="DWH")
    window = studio(insert_task(), copy)
    panel = window.workspace.loading
    command("Data")
    for name in ("Copy", "Load"):
        select(window, name)
        settled(panel)
    rows = panel.rows
    assert rows.isVisible()
    wait_for(lambda: rows.viewport().rect().contains(rows.visualRect(rows.model().index(90, 0)).center()))


def test_a_database_that_refuses_is_asked_again_only_on_request(folder, open_panel, settled):
    with refusing_server() as (url, logins):
        folder.configure(databases={"DWH": url})
        document, panel = open_panel(insert_task(), table=False)
        document.set_script_text(document.selection[0], "#DESTINATION_TABLE\nother")
        settled(panel)
        assert ("Cannot connect" in panel.banner.text(), len(logins)) == (True, 1)
        click(child(panel, "readAgain"))
        settled(panel)
        assert len(logins) == 2

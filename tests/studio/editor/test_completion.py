import sqlite3

import pytest
from PySide6.QtWidgets import QListWidget

from tests.support.editor import complete, hover, offered, suggestions, tooltip_text, wait_for
from tests.support.folders import task
from tests.support.ledger import LEDGER
from tests.support.studio import child, click, press, type_text


def test_only_the_sections_that_the_script_lacks_are_offered(edit):
    editor = edit("#BOOK\naccounts\n#letter\nDear\n#‸", LEDGER)
    assert [text for text in suggestions(editor) if text.startswith("#")] == ["#PAIRS", "#FORMATS", "#POSTINGS"]


def test_a_section_is_completed_as_one_undo_step(edit):
    editor = edit("")
    complete(editor, "#prep", "#PREPARING_QUERIES")
    assert editor.document.script_text("Load") == "#PREPARING_QUERIES"
    press("Ctrl+Z")
    assert editor.view.text == "#prep"


def test_the_list_narrows_as_one_types_and_escape_closes_it(edit):
    editor = edit("#BOOK\naccounts\n‸", LEDGER)
    type_text("#p")
    assert offered(editor) == ["#PAIRS", "#POSTINGS"]
    type_text("o")
    assert offered(editor) == ["#POSTINGS"]
    press("Backspace")
    assert offered(editor) == ["#PAIRS", "#POSTINGS"]
    press("Esc", "Return")
    assert editor.view.text.endswith("\n#p\n")


def test_enter_after_a_word_typed_in_full_starts_a_new_line(edit):
    editor = edit("")
    type_text("#QUERIES\n0: select #Region\n")
    assert editor.view.text == "#QUERIES\n0: select #Region\n"


def test_a_click_takes_a_suggestion(edit):
    editor = edit("#P‸", LEDGER)
    suggestions(editor)
    rows = editor.findChild(QListWidget)
    click(rows.viewport(), rows.visualItemRect(rows.item(1)).center())
    assert (editor.view.text, editor.view.hasFocus()) == ("#POSTINGS", True)


@pytest.mark.parametrize(("section", "is_offered"), [("QUERIES", True), ("CLOSING_QUERIES", False)])
def test_package_bounds_are_offered_only_where_they_have_a_value(edit, section, is_offered):
    found = suggestions(edit(f"#{section}\n0: select #‸"))
    assert ("#MIN" in found) == is_offered
    assert "#SET#" in found


def test_parameters_are_the_tasks_own_the_inherited_and_the_global(edit):
    parent = task("Start", then=["Load"], propagate={"Day": "20260131"}, Private="x")
    found = suggestions(edit("select #‸", before=[parent, task("Aside", propagate={"Other": "1"})], Limit=5))
    assert {"#Day", "#Limit", "#Region", "#BatchId"} <= set(found)
    assert not {"#Private", "#Other"} & set(found)


def test_a_parameter_that_the_script_has_just_set_is_offered(edit):
    editor = edit("")
    type_text("#PREPARING_QUERIES\n0: Newest = select 1\n1: select ")
    complete(editor, "#new", "#Newest")
    assert editor.view.text.endswith("select #Newest")


def test_a_shell_script_gets_parameters_in_its_own_notation(edit):
    editor = edit("echo ‸", "Shell")
    complete(editor, "#(Re", "#(Region)#")
    assert editor.view.text == "echo #(Region)#"


def test_tables_and_then_columns_through_an_alias(edit, bank):
    editor = edit("select  from ‸")
    complete(editor, "ord", '"order lines"')
    type_text(" o")
    editor.view.select(7)
    type_text("o.")
    assert offered(editor) == ["account_id", '"unit price"']
    type_text("un\n")
    assert editor.view.text == 'select o."unit price" from "order lines" o'


def test_a_users_own_type_completes_fields_columns_and_words(edit, bank):
    bank.write("feed.csv", "Account No,Opened\n1,2\n")
    editor = edit("#BOOK\n‸", LEDGER)
    complete(editor, "acc", "accounts")
    complete(editor, "\n#PAIRS\nAccount N", "Account No")
    type_text(", ")
    assert suggestions(editor) == ["id", "owner", "balance"]
    press("Return")
    complete(editor, "\n#FORMATS\nOpened d", "Day(yyyy-MM-dd)")
    type_text("yyMMdd")
    assert editor.view.text == "#BOOK\naccounts\n#PAIRS\nAccount No, id\n#FORMATS\nOpened Day(yyMMdd)"


def test_an_empty_list_says_why(edit):
    editor = edit("#PAIRS\nzz‸", LEDGER)
    assert suggestions(editor) == []
    wait_for(lambda: "feed.csv" in child(editor, "suggestionHelp").text())


def test_tables_are_offered_from_the_cache_while_the_database_is_away(edit, bank):
    suggestions(edit("select * from ‸"), expecting="accounts")
    (bank.root / "dwh.db").unlink()
    editor = edit("select a.‸ from accounts a")
    wait_for(lambda: child(editor, "refreshSchema").text() == "DWH: 2 tables, offline")
    assert suggestions(editor) == ["id", "owner", "balance"]


def test_typing_goes_on_while_the_database_is_locked_and_the_open_list_fills_when_it_answers(edit, bank):
    holder = sqlite3.connect(bank.root / "dwh.db", isolation_level=None)
    holder.execute("begin exclusive")
    editor = edit("select * from ‸")
    type_text("acc")
    assert suggestions(editor) == []
    assert child(editor, "suggestionHelp").text() == "Reading the tables of DWH…"
    holder.close()
    wait_for(lambda: offered(editor) == ["accounts"])


def test_a_click_in_the_footer_reads_the_tables_again(edit, bank):
    editor = edit("select * from ‸")
    suggestions(editor, expecting="accounts")
    bank.sqlite("create table rates (day date)")
    click(child(editor, "refreshSchema"))
    wait_for(lambda: "rates" in offered(editor))


def test_in_a_folder_that_is_not_trusted_only_asking_for_a_name_connects(edit, bank):
    editor = edit("select ‸ from accounts a", trusted=False)
    type_text("a")
    assert child(editor, "refreshSchema").text() == "DWH"
    type_text(".ow")
    assert wait_for(lambda: offered(editor)) == ["owner"]


def test_hover_shows_a_value_with_its_origin_as_plain_text(edit):
    parent = task("Start", then=["Load"], propagate={"Day": "<b>31</b>"})
    said = hover(edit("select #Day", before=[parent]), "#Day")
    assert "Day = <b>31</b>" in said
    assert "Start" in said


def test_hover_explains_a_macro_a_section_and_a_column(edit, bank):
    editor = edit("#POSTINGS\n0: select a.owner, #period from accounts a", LEDGER)
    assert hover(editor, "#period") == "#PERIOD\nThe open period."
    assert hover(editor, "#POSTINGS") == "#POSTINGS\nWhat is posted."
    wait_for(lambda: hover(editor, "owner") == "accounts.owner  varchar(40)")


def test_the_explanation_is_also_on_a_key(edit):
    edit("select #Region‸")
    press("Ctrl+I")
    assert tooltip_text().startswith("Region = EU")


def test_bulk_insert_completes_the_files_columns_the_tables_and_parsers_and_actions(edit, bank):
    bank.write("data/feed.csv", "\ufeffNr;Saldo końcowe\r\n1;2\r\n")
    editor = edit("#DESTINATION_TABLE\naccounts\n#MAPPINGS\n‸", "BulkInsert", DataFile="feed.csv;DATA")
    assert suggestions(editor)[:2] == ["Nr", "Saldo końcowe"]
    press("Down", "Return")
    complete(editor, ", b", "balance")
    type_text("\n#FIELD_TYPES\nNr ")
    assert {"DecimalExact(.)", "Date(yyyy-MM-dd)"} <= set(suggestions(editor))
    press("Esc")
    type_text("Bool(0)\n#FIELD_VALIDATION\nNr, ")
    assert suggestions(editor) == ["NONE", "SKIP", "RECOVER"]
    assert "\nSaldo końcowe, balance\n" in editor.view.text


def test_file_transport_offers_the_columns_of_the_table_with_the_same_number(edit, bank):
    editor = edit('#TABLE\n0:accounts\n1:"order lines"\n#KEY_COLUMN\n0:id\n1:‸', "FileTransport")
    assert suggestions(editor, expecting="account_id") == ["account_id", "unit price"]


def test_a_brace_in_a_report_offers_results_and_parameters(edit):
    editor = edit("#REPORT_TEMPLATE\nTotal: ‸", "SqlReport")
    type_text("{")
    assert {"{0}", "{Region}"} <= set(offered(editor))


def test_a_decimal_point_opens_no_list(edit):
    editor = edit("select ‸")
    type_text("12.")
    assert offered(editor) == []


def test_enter_after_a_temporary_table_starts_a_new_line(edit):
    editor = edit("select 1 n into ‸")
    type_text("#t\n")
    assert editor.view.text == "select 1 n into #t\n"


def test_enter_after_a_bare_brace_starts_a_new_line_unless_a_suggestion_was_chosen(edit):
    editor = edit("#REPORT_TEMPLATE\ntd ‸", "SqlReport")
    type_text("{\n{reg\n")
    assert editor.view.text == "#REPORT_TEMPLATE\ntd {\n{Region}"
    type_text("{")
    second = offered(editor)[1]
    press("Down", "Return")
    assert editor.view.text.endswith("{Region}" + second)

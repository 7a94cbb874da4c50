"""The settings of one trigger."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from batchloom.hierarchy import Hierarchy, Trigger
from batchloom.problems import BatchloomError
from batchloom.project import Project
from batchloom.triggers import DayOff, Kind, Missed, Overlap
from batchloom.triggers.rule import DEFAULT_STABLE_SECONDS, local_zone_name, zone_names
from batchloom_studio.triggers.lists import ParameterTable, StartList
from batchloom_studio.widgets.choices import suggest
from batchloom_studio.widgets.plain import named, tooltip

_KINDS = {Kind.CRON: "On a schedule", Kind.FILE: "When a file arrives", Kind.AFTER: "When another hierarchy succeeds"}
_DAYS_OFF = {
    DayOff.SKIP: "Do not fire",
    DayOff.NEXT: "Fire on the next business day",
    DayOff.PREVIOUS: "Fire on the business day before",
}
_MISSED = {Missed.SKIP: "Skip it, and send an alert", Missed.LATEST: "Run the latest", Missed.ALL: "Run them all"}
_OVERLAPS = {Overlap.WAIT: "Wait for it to end", Overlap.SKIP: "Skip the firing", Overlap.RUN: "Run beside it"}
_ONLY_FOR = {
    "cron": Kind.CRON,
    "calendar": Kind.CRON,
    "day_off": Kind.CRON,
    "file": Kind.FILE,
    "stable_seconds": Kind.FILE,
    "after": Kind.AFTER,
}
_HELP = {
    "cron": "Minute, hour, day of the month, month, day of the week.\n"
    "0 3 * * *\t03:00 every day\n*/15 8-17 * * MON-FRI\tevery quarter of an hour in office hours\n"
    "0 22 L * *\t22:00 on the month's last day",
    "file": "In the file's name, * stands for any text and ? for one character.",
    "after": "Its file, from the project's folder. It must use the same trace database.",
    "calendar": "Calendars are named under [calendars] in batchloom.toml.",
    "missed": "A firing is missed when it cannot start within five minutes, as when no server is running.",
    "deadline": "An alert is sent when the cycle is expected to end later, and when it has not ended by then.",
}


def default_zone() -> str:
    with suppress(BatchloomError):
        return local_zone_name()
    return "UTC"


class TriggerForm(QWidget):
    """Only what the user changes is taken from it, so the rest stays as the file has it."""

    changed = Signal()

    def __init__(self, hierarchy: Hierarchy, project: Project) -> None:
        super().__init__()
        self._draft = Trigger("")
        """With the settings of the kinds that are not chosen, so that a slip of the wheel loses nothing."""
        self._calendars = {"": "Every day", **{name: name for name in project.calendars}}
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self.fields: dict[str, QLineEdit | QComboBox] = {}
        self.name = self._line("name", "Name")
        self.enabled = named(QCheckBox("Enabled"), "enabled", "Enabled")
        self.kind = named(QComboBox(), "kind", "Fires")
        self.starts = StartList(hierarchy)
        self.parameters = ParameterTable()
        self._lay_out(project)
        self.enabled.toggled.connect(partial(self._set, "enabled"))
        self.kind.activated.connect(self._change_kind)
        self.starts.edited.connect(lambda: self._set("tasks", self.starts.tasks()))
        self.parameters.edited.connect(lambda: self._set("params", self.parameters.params()))

    def show_trigger(self, trigger: Trigger) -> None:
        self._draft = trigger
        _offer(self.kind, _KINDS, next((kind for kind in Kind if getattr(trigger, kind)), Kind.CRON), Kind.CRON)
        with QSignalBlocker(self.enabled):
            self.enabled.setChecked(trigger.enabled)
        for name, field in self.fields.items():
            if isinstance(field, QLineEdit):
                with QSignalBlocker(field):
                    field.setText(getattr(trigger, name))
                    field.setCursorPosition(0)
        self.starts.show_tasks(trigger.tasks)
        self.parameters.show_params(trigger.params)
        self._show_choices()

    def trigger(self) -> Trigger:
        unused: dict[str, Any] = {name: "" for name in _ONLY_FOR if not self._applies(name)}
        return replace(self._draft, **unused)

    def finish_editing(self) -> None:
        self.parameters.finish_editing()

    def _lay_out(self, project: Project) -> None:
        first = QHBoxLayout()
        first.addWidget(self.name, 1)
        first.addWidget(self.enabled)
        self._rows.addRow("Name", first)
        self._rows.addRow("Fires", self.kind)
        environments = f"All. Or name some: {', '.join(project.environments)}" if project.environments else "All"
        for field in (
            self._line("cron", "Schedule (cron)", "minute hour day month weekday"),
            self._line("file", "File", "rates_*.csv;DATA"),
            self._line("stable_seconds", "Unchanged for [s]", str(DEFAULT_STABLE_SECONDS)),
            self._line("after", "Hierarchy", "Core.batch"),
            zone := self._line("zone", "Time zone", "The server's own"),
            self._choice("calendar", "Business days"),
            self._choice("day_off", "On a day off"),
            self._choice("missed", "If a firing is missed"),
            self._choice("overlap", "If a cycle is running"),
            self._line("deadline", "Deadline", "None. Or a time, 06:30, or a duration, 2h"),
            self._line("environments", "Environments", environments),
            self.starts,
            self.parameters,
        ):
            self._rows.addRow(field.accessibleName(), field)
        suggest(zone, zone_names())
        for name, text in _HELP.items():
            self.fields[name].setToolTip(tooltip(text))

    def _line(self, name: str, title: str, placeholder: str = "") -> QLineEdit:
        field = self.fields[name] = named(QLineEdit(placeholderText=placeholder), name, title)
        field.textChanged.connect(lambda text: self._set(name, text.strip()))
        return field

    def _choice(self, name: str, title: str) -> QComboBox:
        field = self.fields[name] = named(QComboBox(), name, title)
        field.activated.connect(lambda: self._choose(name, field.currentData()))
        return field

    def _choose(self, name: str, word: str) -> None:
        self._set(name, word)
        self._show_choices()

    def _change_kind(self) -> None:
        self._show_choices()
        self.changed.emit()

    def _set(self, name: str, value: Any) -> None:
        self._draft = replace(self._draft, **{name: value})
        self.changed.emit()

    def _applies(self, name: str) -> bool:
        return _ONLY_FOR[name] == self.kind.currentData() and (name != "day_off" or bool(self._draft.calendar))

    def _show_choices(self) -> None:
        offers: dict[str, tuple[Mapping[Any, str], str]] = {
            "calendar": (self._calendars, ""),
            "day_off": (_DAYS_OFF, DayOff.SKIP),
            "missed": (_MISSED, Missed.usual_for(Kind(self.kind.currentData()))),
            "overlap": (_OVERLAPS, Overlap.WAIT),
        }
        for name, field in self.fields.items():
            if isinstance(field, QComboBox):
                choices, usual = offers[name]
                _offer(field, choices, getattr(self._draft, name), usual)
        for name in _ONLY_FOR:
            self._rows.setRowVisible(self.fields[name], self._applies(name))


def _offer(box: QComboBox, choices: Mapping[Any, str], written: str, usual: str) -> None:
    """A word of the file that is none of the choices is shown as it is."""
    box.clear()
    for word, text in choices.items():
        box.addItem(text, str(word))
    words, wanted = [word.casefold() for word in choices], (written or usual).casefold()
    if wanted not in words:
        box.addItem(written, written)
    box.setCurrentIndex([*words, wanted].index(wanted))

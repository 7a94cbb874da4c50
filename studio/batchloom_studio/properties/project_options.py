"""The pages of the project dialog for the tables whose keys are fixed."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from PySide6.QtWidgets import QHeaderView

from batchloom.names import Names
from batchloom.project.editing import Configuration, Place, table_place
from batchloom.project.model import ALERT_EVENTS
from batchloom.project.passwords import mask
from batchloom.project.unattended import SMTP_PORTS
from batchloom_studio.properties.editors import ValueEdit
from batchloom_studio.properties.project_pages import Page


class OptionsPage(Page):
    """Every key has a row. One with no value is not in the file."""

    titles = ("Key", "Value", "Means")
    read_only_column = 2
    meanings: ClassVar[Mapping[str, str]]
    choices: ClassVar[Mapping[str, Sequence[str]]] = {}
    switches: ClassVar[tuple[str, ...]] = ()
    """The keys that an environment switches off by an empty value, where it would inherit one."""

    def __init__(self, configuration: Configuration) -> None:
        super().__init__(configuration)
        self.table.setColumnWidth(0, 150)
        self.table.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.ResizeToContents)

    def entries(self) -> list[Place]:
        written = Names((place[-1], place) for place in super().entries())
        return [written.get(key, (*table_place(self.table_name), key)) for key in self.meanings]

    def read(self, place: Place) -> tuple[str, ...]:
        text = mask(self.configuration.value(place)) if self.configuration.has(place) else ""
        return text, self.meanings[place[-1].lower()]

    def write(self, place: Place, values: tuple[str, ...]) -> None:
        text, is_inherited = values[0].strip(), self.environment and self.configuration.has(place[-2:])
        if not text and is_inherited and place[-1].lower() in self.switches:
            self.configuration.set_value(place, "")
        else:
            self.configuration.set_option(place, text)

    def equip(self, edit: ValueEdit, name: str, column: int) -> None:
        if offered := self.choices.get(name.lower()):
            edit.offer_choices(lambda: offered)


class TracePage(OptionsPage):
    table_name = "trace"
    intro = "The database that holds the cycles. If you change it, the cycles so far stay in the old one."
    meanings: ClassVar = {
        "url": "By default sqlite:///.batchloom/trace.db",
        "password": "Where it is kept: env:VARIABLE or keyring",
        "logs": "The folder of the logs. By default .batchloom/logs",
        "prefix": "Before each hierarchy's name, where projects share a trace",
    }
    choices: ClassVar = {"password": ("env:TRACE_PASSWORD", "keyring")}


class ManagerPage(OptionsPage):
    table_name = "manager"
    intro = "How a run treats tasks and managers that do not answer."
    meanings: ClassVar = {
        "lease_seconds": "How long a silent manager counts as alive. By default 120",
        "stop_grace_seconds": "How long a task has to stop before it is ended. By default 30",
    }


class AlertsPage(OptionsPage):
    table_name = "alerts"
    intro = "What “batchloom serve” sends, and to whom. Try it with “batchloom serve FILE --test-alerts”."
    meanings: ClassVar = {
        "smtp_host": "The mail server",
        "from": "The sender's address",
        "to": "The recipients, with commas between them",
        "smtp_security": "starttls (the default), tls or none",
        "smtp_port": "By default 587, 465 or 25, as the security goes",
        "smtp_user": "If the mail server needs a login",
        "smtp_password": "Where it is kept: env:VARIABLE or keyring",
        "webhook": "A URL to post JSON to, or env:VARIABLE",
        "ca_file": "A PEM file with your own certificate authority",
        "events": f"By default all: {', '.join(ALERT_EVENTS)}",
    }
    choices: ClassVar = {
        "smtp_security": tuple(SMTP_PORTS),
        "smtp_password": ("env:SMTP_PASSWORD", "keyring"),
        "webhook": ("env:ALERT_WEBHOOK",),
    }
    switches = tuple(meanings)


class ClusterPage(OptionsPage):
    table_name = "cluster"
    intro = "With a scheduler, tasks run on a Dask cluster. Its trace must be on a database server."
    meanings: ClassVar = {
        "scheduler": "tls://host:port, or tcp:// with a loopback address",
        "authority": "The certificate of the signing authority",
        "certificate": "This machine's own certificate",
        "key": "Its key, with no passphrase",
        "log_megabytes": "How much of each log the trace keeps. By default 20",
    }
    choices: ClassVar = {"scheduler": ("tcp://127.0.0.1:8786",)}
    switches = ("scheduler",)

"""What to run, and with which parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from batchloom.names import Names, listed
from batchloom.parameters import Value
from batchloom.planning.reading import MORE_TAGS_OFF, PHASES, TARGET_TABLES
from batchloom.tasktype.kinds import entries_of
from batchloom_studio.cycles.given_values import GivenValues
from batchloom_studio.cycles.question import Question
from batchloom_studio.document import Document
from batchloom_studio.widgets.plain import caption, label, named

_WIDTH = 860


@dataclass(frozen=True)
class Order:
    tasks: tuple[str, ...] = ()
    """Without any, the whole hierarchy."""
    alone: bool = False
    cycle: int | None = None
    """The one to join."""
    values: dict[str, str] = field(default_factory=dict)


class RunDialog(Question):
    def __init__(self, parent: QWidget, document: Document, order: Order, warnings: Sequence[str]) -> None:
        super().__init__(parent, "runDialog", f"Run {document.path.name}", "Run")
        self._tasks = document.selection
        for warning in warnings:
            self.warn(warning)
        names, view = caption(listed(self._tasks, 3)), document.cycle
        self._all = named(QRadioButton("The whole hierarchy"), "runAll", "The whole hierarchy")
        self._onwards = named(QRadioButton(f"{names} and all that follows"), "runFrom", "From the selection")
        self._alone = named(QRadioButton(f"Only {names}"), "runAlone", "Only the selection")
        is_unreached = view and self._tasks and not any(view.tasks[name].started_at for name in self._tasks)
        self._joinable = view.number if view and is_unreached else None
        self._join = named(QCheckBox(f"In cycle {self._joinable}, not in a new one"), "join", "Join the shown cycle")
        for choice in (self._all, self._onwards, self._alone, self._join):
            self.body.addWidget(choice)
            choice.setVisible(bool(self._joinable if choice is self._join else self._tasks))
        self._all.toggled.connect(self._join.setDisabled)
        (self._alone if order.alone else self._onwards if order.tasks else self._all).setChecked(True)
        self.values = GivenValues(_offered(document), document.project.settings)
        self.body.addSpacing(6 if self._tasks else 0)
        self.body.addWidget(label("Global parameters. A value changed here counts for this cycle only.", "muted"))
        self.body.addWidget(self.values, 1)
        self.go.setDefault(True)
        self.values.setFocus()
        self.resize(_WIDTH, self.heightForWidth(_WIDTH) if warnings else self.sizeHint().height())

    def order(self) -> Order:
        if self._all.isChecked():
            return Order(values=self.values.values())
        cycle = self._joinable if self._join.isChecked() else None
        return Order(self._tasks, self._alone.isChecked(), cycle, self.values.values())


def _offered(document: Document) -> dict[str, Value]:
    """The globals, and what chooses the tasks of a hierarchy that is planned."""
    hierarchy = document.hierarchy
    known = {
        one.key: Value(one.value, one.typing.type and f"{one.typing.type}, until changed") for one in hierarchy.params
    }
    tags = dict.fromkeys(tag for task in hierarchy.tasks.values() for tag in entries_of(task.value_of("Tags") or ""))
    choices = {MORE_TAGS_OFF: f"any of {', '.join(tags)}"} if tags else {}
    if tags or any(key.casefold() == PHASES.casefold() for key in known):
        choices[TARGET_TABLES] = "run only what these need"
    taken = Names(known.items())
    return known | {key: Value("", hint) for key, hint in choices.items() if key not in taken}

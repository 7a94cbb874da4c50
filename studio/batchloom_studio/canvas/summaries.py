"""The second lines of the cards. One may need its script, so they are worked out off the GUI thread, when seen."""

from PySide6.QtCore import QObject, QTimer, Signal

from batchloom.design import Design
from batchloom.hierarchy.edits import Edit
from batchloom_studio.canvas.looks import type_label
from batchloom_studio.document import Document
from batchloom_studio.widgets.background import run_in_background

_MOST_CHARACTERS = 400


class Summaries(QObject):
    changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._texts: dict[str, str] = {}
        self._asked: set[str] = set()
        """Since the last change. Any change may alter any line, through a value that is passed on."""
        self._wanted: set[str] = set()
        self._working = False
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._work)
        document.changed.connect(self._follow)
        for signal in (document.reloaded, document.project_changed, document.script_changed):
            signal.connect(self._outdate)

    @property
    def busy(self) -> bool:
        return self._working or bool(self._wanted)

    def shown(self, name: str) -> str:
        """What is known so far. `changed` follows if there is more to know."""
        if name not in self._asked:
            self._asked.add(name)
            self._wanted.add(name)
            self._pause.start()
        return self._texts.get(name, "")

    def now(self, name: str) -> str:
        return summary_of(self._document.design(), name)

    def _follow(self, edit: Edit) -> None:
        if edit.tasks or edit.params is not None or edit.arguments is not None:
            self._outdate()

    def _outdate(self) -> None:
        self._asked = set()
        self.changed.emit()

    def _work(self) -> None:
        if self._wanted and not self._working:
            design, names = self._document.snapshot(), self._wanted
            self._working, self._wanted = True, set()
            run_in_background(self, lambda: {name: summary_of(design, name) for name in names}, self._take)

    def _take(self, texts: dict[str, str]) -> None:
        self._working = False
        if not texts.items() <= self._texts.items():
            self._texts |= texts
            self.changed.emit()
        self._work()


def summary_of(design: Design, name: str) -> str:
    if (task := design.hierarchy.tasks.get(name)) is None:
        return ""
    summary = design.summary(task)
    summary = summary if summary.strip("…→ ") else ""  # nothing but blanks to fill in
    return " ".join((summary or task.description or type_label(task, design.catalog))[:_MOST_CHARACTERS].split())

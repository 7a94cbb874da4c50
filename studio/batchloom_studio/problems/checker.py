"""Runs Check off the GUI thread: offline after every edit, connected on demand."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from PySide6.QtCore import QObject, QTimer, Signal

from batchloom.check import check_general, check_task, check_together
from batchloom.db.refusals import Refusals
from batchloom.design import Design
from batchloom.hierarchy.edits import Edit
from batchloom.problems import Problem
from batchloom_studio.document import Document
from batchloom_studio.problems.influence import Influence, influenced
from batchloom_studio.widgets.background import run_in_background

PAUSE_MS = 300
_BATCH = 100  # few enough that an edit never waits long behind a Check of everything


@dataclass(frozen=True)
class _Findings:
    general: list[Problem] | None
    problems: dict[str, list[Problem]]
    influences: dict[str, Influence]
    influenced: set[str]
    gaps: list[Problem] | None


class Checker(QObject):
    progressed = Signal()
    finished = Signal(bool)
    """A Check that the user asked for has ended; whether it was a connected one."""

    def __init__(self, document: Document, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self._general: list[Problem] = []
        self._gaps: list[Problem] = []
        self._offline: dict[str, list[Problem]] = {}
        self._connected: dict[str, list[Problem]] = {}
        self._influences: dict[str, Influence] = {}
        self._edited: set[str] = set()
        self._due: dict[str, None] = {}
        self._general_due = self._running = self._asked = self._sweeping = False
        self.to_connect: list[str] = []
        """The tasks that a connected Check has still to do; the first is under way."""
        self._connection: Design | None = None
        self._refusals = Refusals()
        self._outdated: set[str] = set()
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._start)
        document.changed.connect(self._note_edit)
        document.script_changed.connect(self._note_script)
        document.reloaded.connect(self._start_over)
        document.project_changed.connect(self._start_over)
        self._start_over()

    @property
    def busy(self) -> bool:
        return self._running or self._pause.isActive() or bool(self.to_connect)

    @property
    def takes_a_while(self) -> bool:
        """Whether more is under way than the look at an edit, which is over too soon to mention."""
        return self._sweeping or bool(self.to_connect)

    def stop(self) -> None:
        self._pause.stop()
        self._due.clear()
        self.cancel_connected()

    def check(self) -> None:
        self._document.finish_editing()
        self._asked = True
        self._start_over()
        self._start()

    def check_connected(self, names: Collection[str]) -> None:
        self._document.finish_editing()
        self._document.ask_databases_anew()
        self._connection, self._outdated, self._refusals = self._document.snapshot(), set(), Refusals()
        self.to_connect = [name for name in names if name in self._document.hierarchy.tasks]
        self._connect_next(self._connection)

    def cancel_connected(self) -> None:
        self._connection, self.to_connect = None, []
        self.progressed.emit()

    def _start_over(self) -> None:
        self._connected.clear()
        self.cancel_connected()
        self._due = dict.fromkeys([*self._document.hierarchy.tasks, *self._offline])
        self._general_due = self._sweeping = True
        self._note(())

    def _note_edit(self, edit: Edit) -> None:
        if edit.params is not None or edit.arguments is not None or edit.triggers is not None:
            self._start_over()
        elif edit.tasks:
            self._general_due = True
            self._note(edit.tasks)

    def _note_script(self, name: str) -> None:
        self._note([name])

    def _note(self, names: Collection[str]) -> None:
        self._edited.update(names)
        self._outdate(names)
        self._pause.start()
        self.progressed.emit()

    def _outdate(self, names: Iterable[str]) -> None:
        for name in names:
            self._connected.pop(name, None)
            self._outdated.add(name)

    def _start(self) -> None:
        self._pause.stop()
        if self._running:
            return
        edited, self._edited = self._edited, set()
        names = [*edited, *islice(self._due, _BATCH)]
        for name in names:
            self._due.pop(name, None)
        work = partial(
            _check,
            self._document.snapshot(),
            names,
            edited,
            self._influences,
            general=self._general_due,
            is_last=not self._due,
        )
        self._running, self._general_due = True, False
        run_in_background(self, work, self._take, self._fail)

    def _take(self, findings: _Findings) -> None:
        self._running = False
        self._general = self._general if findings.general is None else findings.general
        self._gaps = self._gaps if findings.gaps is None else findings.gaps
        for name, problems in findings.problems.items():
            if problems:
                self._offline[name] = problems
            else:
                self._offline.pop(name, None)
        self._influences |= findings.influences
        self._due |= dict.fromkeys(findings.influenced - findings.problems.keys())
        self._outdate(findings.influenced)
        if not self._pause.isActive() and (self._due or self._edited or self._general_due):
            self._start()
        self._sweeping &= self._running or self._pause.isActive()
        self._publish()
        if self._asked and not self._running and not self._pause.isActive():
            self._asked = False
            self.finished.emit(False)

    def _fail(self, error: Exception) -> None:
        self._running = self._asked = self._sweeping = False
        self.cancel_connected()
        raise error

    def _connect_next(self, design: Design) -> None:
        if self.to_connect:
            work = partial(check_task, design, design.hierarchy.task(self.to_connect[0]), connect=True)
            work = partial(self._refusals.heeding, work)
            run_in_background(self, work, partial(self._take_connected, design), self._fail)
        self._publish()
        if not self.to_connect:
            self.finished.emit(True)

    def _take_connected(self, design: Design, problems: list[Problem]) -> None:
        if design is not self._connection:
            return
        name = self.to_connect.pop(0)
        self._connected.pop(name, None)
        if problems and name not in self._outdated:
            self._connected[name] = problems
        self._connect_next(design)

    def _publish(self) -> None:
        tasks = self._document.hierarchy.tasks
        found = dict.fromkeys(chain(self._general, *self._offline.values(), *self._connected.values(), self._gaps))
        current = [problem for problem in found if problem.task is None or problem.task in tasks]
        current.sort(key=lambda problem: (tasks[problem.task].rank if problem.task else -1, problem.line or 0))
        self._document.set_problems(current)
        self.progressed.emit()


def _check(
    design: Design, names: list[str], edited: set[str], known: dict[str, Influence], *, general: bool, is_last: bool
) -> _Findings:
    tasks = design.hierarchy.tasks
    problems: dict[str, list[Problem]]
    problems = {name: check_task(design, tasks[name], connect=False) if name in tasks else [] for name in names}
    influences = {name: Influence.of(design, tasks.get(name)) for name in names}
    others = influenced(design, edited, known, influences)
    gaps = check_together(design) if is_last else None
    return _Findings(check_general(design) if general else None, problems, influences, others, gaps)

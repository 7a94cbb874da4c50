"""The main window: the start page or one open hierarchy, with the menus, toolbar and docks around it."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import QByteArray, QMimeData, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget

from batchloom.problems import BatchloomError
from batchloom_studio.actions import CommandPalette, Registry, fill_context_menu, fill_menu_bar
from batchloom_studio.app.appearance import appearance_commands
from batchloom_studio.app.children import ChildOpening
from batchloom_studio.app.docks import Docks
from batchloom_studio.app.failures import Failure, failure_actions
from batchloom_studio.app.help import help_commands
from batchloom_studio.app.opening import Opening
from batchloom_studio.app.remembered import is_trusted
from batchloom_studio.app.start_page import StartPage
from batchloom_studio.app.toolbar import Toolbar
from batchloom_studio.app.workspace import Workspace
from batchloom_studio.document import Document
from batchloom_studio.widgets.background import spare_new_objects
from batchloom_studio.widgets.banner import Banner
from batchloom_studio.widgets.commands import Command
from batchloom_studio.widgets.plain import named, stacked
from batchloom_studio.widgets.preferences import preferences

_GEOMETRY = "window/geometry"
_TOLD_MS = 8000


class MainWindow(QMainWindow):
    all: ClassVar[list["MainWindow"]] = []

    def __init__(self) -> None:
        super().__init__()
        named(self, "mainWindow", "Batchloom")
        self.all.append(self)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setAcceptDrops(True)
        self.workspace: Workspace | None = None
        self.registry = Registry(self)
        self.banner = Banner()
        self._palette = CommandPalette(self, self.registry)
        self._opening = Opening(self, self.open, self.banner.show_message)
        self._start = StartPage(self.registry.run)
        self._start.file_chosen.connect(self.open)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._start)
        self.setCentralWidget(stacked(self.banner, self._pages))
        self._toolbar = Toolbar(self.registry)
        self.addToolBar(self._toolbar)
        self._docks = Docks(self)
        self.statusBar().setSizeGripEnabled(False)
        self._restore_geometry()
        self._follow_workspace()

    def open(self, file: Path, environment: str | None = None, cycle: int | None = None) -> None:
        """A file that cannot be opened leaves what is open as it is."""
        for window in self.all:
            if window.workspace and window.workspace.document.path == file.resolve():
                window.activateWindow()
                return
        try:
            document = Document(file, environment)
            if is_trusted(document.project.root):
                document.set_trusted(True)
        except BatchloomError as error:
            self.banner.show_message(str(error), actions={"Try again": lambda: self.open(file, environment, cycle)})
            return
        if self.close_hierarchy():
            self._show(document, cycle)
            spare_new_objects()

    def close_hierarchy(self) -> bool:
        """False if the user would rather keep it open."""
        if self.workspace:
            if not self.workspace.saving.may_close():
                return False
            workspace, self.workspace = self.workspace, None
            workspace.shut()
            self._docks.empty()
            self._follow_workspace()
        self.banner.hide()
        return True

    @classmethod
    def report_failure(cls, failure: Failure) -> None:
        for window in cls.all:
            if window.workspace:
                window.workspace.notices.recovery.write_now()
        for window in sorted(cls.all, key=MainWindow.isActiveWindow)[-1:]:
            window.banner.show_message(failure.message, actions=failure_actions(failure))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.close_hierarchy())
        if event.isAccepted() and self in self.all:
            preferences().setValue(_GEOMETRY, self.saveGeometry())
            self.all.remove(self)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_hierarchies_in(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        for file in _hierarchies_in(event.mimeData())[:1]:
            # Later, as the program that the file came from stands still until the drop returns.
            QTimer.singleShot(0, self, partial(self.open, file))

    def _show(self, document: Document, cycle: int | None) -> None:
        workspace = self.workspace = Workspace(document, self._docks)
        self._pages.setCurrentIndex(self._pages.addWidget(workspace))
        self.statusBar().addPermanentWidget(workspace.status)
        self._toolbar.follow(document)
        ChildOpening(workspace.cycles.following, _show_beside)
        document.refused.connect(self.banner.show_message)
        document.told.connect(self._tell)
        workspace.menu_opening.connect(self._fill_context_menu)
        for signal in (document.undo_stack.indexChanged, document.saved, workspace.cycles.managers.started):
            signal.connect(self.banner.hide_if_read)
        for signal in (document.undo_stack.cleanChanged, document.saved, document.reloaded, document.project_changed):
            signal.connect(self._show_title)
        workspace.commands_changed.connect(self._gather_commands)
        self._follow_workspace()
        workspace.resume(cycle)

    def _follow_workspace(self) -> None:
        if not self.workspace:
            self._pages.setCurrentWidget(self._start)
            self._start.setFocus()
        self._toolbar.setVisible(self.workspace is not None)
        self.statusBar().setVisible(self.workspace is not None)
        self._gather_commands()
        self._show_title()

    def _gather_commands(self) -> None:
        is_open = self.workspace is not None
        self.registry.set_commands(
            [
                *self._opening.commands(self.workspace.document if self.workspace else None),
                Command("file.new_window", "New window", _new_window, "File", group="open"),
                Command("view.commands", "Find a command…", self._palette.open, "View", "Ctrl+Shift+P", "mdi6.magnify"),
                *(self.workspace.commands() if self.workspace else self._start.commands()),
                *(self._docks.commands() if is_open else ()),
                *appearance_commands(),
                Command(
                    "file.close",
                    "Close hierarchy",
                    self.close_hierarchy,
                    "File",
                    "Ctrl+Shift+W",
                    "",
                    lambda: is_open,
                    group="close",
                ),
                Command("file.quit", "Quit", _close_all, "File", "Ctrl+Q", group="close"),
                *help_commands(self, self.registry),
            ]
        )
        fill_menu_bar(self.menuBar(), self.registry)

    def _show_title(self) -> None:
        parts = ["Batchloom"]
        if self.workspace:
            document = self.workspace.document
            project = document.project
            place = project.root.name + (f" [{project.environment}]" if project.environment else "")
            parts[:0] = [document.path.name + " •" * document.modified, place]
        self.setWindowTitle(" — ".join(parts).replace("[*]", "[*][*]"))

    def _tell(self, text: str) -> None:
        self.statusBar().showMessage(text, _TOLD_MS)

    def _fill_context_menu(self, menu: QMenu) -> None:
        fill_context_menu(menu, self.registry)

    def _restore_geometry(self) -> None:
        geometry = preferences().value(_GEOMETRY)
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableSize()
            self.resize(min(1600, room.width()), min(960, room.height()))
            if self.size() == room:
                self.setWindowState(Qt.WindowState.WindowMaximized)


def _new_window() -> None:
    MainWindow().show()


def _show_beside(file: Path, environment: str | None, cycle: int | None) -> None:
    """In the window that has the file, or else in a new one."""
    for window in MainWindow.all:
        if (workspace := window.workspace) and workspace.document.path == file.resolve():
            if workspace.document.project.environment != environment:
                with workspace.document.refusing():
                    workspace.document.set_environment(environment)
            workspace.cycles.choose(cycle)
            break
    else:
        window = MainWindow()
        window.show()
        window.open(file, environment, cycle)
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    window.activateWindow()


def _close_all() -> None:
    for window in MainWindow.all.copy():
        if not window.close():
            break


def _hierarchies_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.toLocalFile().lower().endswith(".batch")]

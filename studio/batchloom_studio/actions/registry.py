"""The commands of one window, and which of them a key or a menu entry means right now."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from batchloom_studio.widgets.commands import Command
from batchloom_studio.widgets.plain import tooltip
from batchloom_studio.widgets.theme import theme


class Registry(QObject):
    """Each key is bound once and sent on from here, as Qt fires neither of two shortcuts that share a key."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._by_id: dict[str, list[Command]] = {}
        self._by_key: dict[str, list[Command]] = {}
        self._actions: dict[str, QAction] = {}
        self._shortcuts: dict[str, QShortcut] = {}
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._enable_shortcuts)

    def set_commands(self, commands: Iterable[Command]) -> None:
        self._by_id, self._by_key = {}, {}
        for command in commands:
            self._by_id.setdefault(command.id, []).append(command)
            for key in command.shortcuts:
                self._by_key.setdefault(QKeySequence(key).toString(), []).append(command)
        for key in self._by_key.keys() - self._shortcuts.keys():
            self._shortcuts[key] = QShortcut(QKeySequence(key), self._window)
            self._shortcuts[key].activated.connect(partial(self._press, key))
        self._enable_shortcuts()
        self.refresh()

    def commands(self) -> list[Command]:
        """One for each id: the one that would get the call."""
        return [self._meant(sharing) for sharing in self._by_id.values()]

    def action(self, command_id: str) -> QAction:
        if command_id not in self._actions:
            action = self._actions[command_id] = QAction(self._window)
            action.setObjectName(command_id)
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)  # shown in menus, never fired
            action.triggered.connect(lambda: self.run(command_id))
        return self._actions[command_id]

    def can_run(self, command: Command) -> bool:
        return (command.scope is None or command.scope.isVisible()) and bool(command.enabled())

    def run(self, command_id: str) -> None:
        if command_id in self._by_id:
            self._run(self._meant(self._by_id[command_id]))

    def refresh(self) -> None:
        self.refresh_only(self._actions.keys() | self._by_id.keys())

    def refresh_only(self, command_ids: Iterable[str]) -> None:
        for command_id in command_ids:
            action = self.action(command_id)
            if command_id not in self._by_id:
                action.setEnabled(False)
                continue
            command = self._meant(self._by_id[command_id])
            if action.data() != (look := f"{command.text} {command.icon} {command.shortcuts}"):
                action.setData(look)
                _describe(action, command)
            action.setEnabled(self.can_run(command))
            action.setCheckable(command.checked is not None)
            action.setChecked(bool(command.checked and command.checked()))

    def _press(self, key: str) -> None:
        in_reach = sorted(filter(self._is_in_reach, self._by_key.get(key, ())), key=lambda one: one.scope is None)
        if command := next(filter(self.can_run, in_reach), None):
            self._run(command)

    def _run(self, command: Command) -> None:
        if self.can_run(command):
            command.run()
        self.refresh()

    def _meant(self, sharing: list[Command]) -> Command:
        def distance(command: Command) -> int:
            if command.scope is None:
                return 1
            return 0 if self._is_in_reach(command) else 2 if command.scope.isVisible() else 3

        return min(sharing, key=distance)

    def _is_in_reach(self, command: Command) -> bool:
        focus = self._window.focusWidget()
        return command.scope is None or (focus is not None and command.scope.isAncestorOf(focus))

    def _enable_shortcuts(self) -> None:
        """A key such as Enter must reach the widget that has the focus when no command there wants it."""
        for key, shortcut in self._shortcuts.items():
            shortcut.setEnabled(any(map(self._is_in_reach, self._by_key.get(key, ()))))


def _describe(action: QAction, command: Command) -> None:
    key = command.shown_key
    action.setText(command.menu_text)
    action.setShortcuts([QKeySequence(text) for text in command.shortcuts])
    action.setToolTip(tooltip(f"{command.text.rstrip('…')} ({key})" if key else command.text))
    if command.icon:
        action.setIcon(theme().icon(command.icon))

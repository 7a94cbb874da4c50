"""Finds any command by typing part of its name."""

from collections.abc import Iterable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from batchloom_studio.actions.menus import MENUS
from batchloom_studio.actions.registry import Registry
from batchloom_studio.widgets.commands import Command
from batchloom_studio.widgets.list_keys import ListKeys
from batchloom_studio.widgets.plain import label, named
from batchloom_studio.widgets.rows import DETAIL, DetailRows
from batchloom_studio.widgets.theme import theme

_WIDTH = 560
_MOST_ROWS = 12


class CommandPalette(QFrame):
    def __init__(self, window: QWidget, registry: Registry) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        named(self, "commandPalette", "Command palette")
        self._window = window
        self._registry = registry
        self._offered: list[tuple[Command, bool]] = []
        self._query = named(QLineEdit(placeholderText="Type a command"), "commandQuery", "Command")
        self._query.textChanged.connect(self._filter)
        self._list = named(QListWidget(), "commandList", "Matching commands")
        ListKeys(self._query, self._list)
        self._list.setItemDelegate(DetailRows(self._list))
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.itemClicked.connect(self._choose)
        self._query.returnPressed.connect(lambda: self._choose(self._list.currentItem()))
        self._nothing = label("No command matches. Try another word.", "muted")
        self._nothing.setMargin(8)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 8, 8, 8)
        for widget in (self._query, self._list, self._nothing):
            layout.addWidget(widget)
        self.setFixedWidth(_WIDTH)

    def open(self) -> None:
        listed = (command for command in self._registry.commands() if command.id != "view.commands")
        self._offered = [(command, self._registry.can_run(command)) for command in in_menu_order(listed)]
        self._query.clear()
        self._filter()
        self.move(self._window.mapToGlobal(QPoint((self._window.width() - _WIDTH) // 2, 28)))
        self.show()
        self._query.setFocus()

    def _filter(self) -> None:
        query = self._query.text().strip().casefold()
        found = [
            (command, possible)
            for command, possible in self._offered
            if all(word in title_of(command).casefold() for word in query.split()) and (possible or query)
        ]
        found.sort(key=lambda offer: (not offer[1], _distance(query, offer[0].text.casefold())))
        self._list.clear()
        for command, possible in found:
            item = QListWidgetItem(title_of(command), self._list)
            item.setData(Qt.ItemDataRole.UserRole, command.id)
            item.setData(DETAIL, command.shown_key)
            if command.icon:
                item.setIcon(theme().icon(command.icon, "muted" if possible else "disabled"))
            if not possible:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
        if found and found[0][1]:
            self._list.setCurrentRow(0)
        self._list.setVisible(bool(found))
        self._nothing.setVisible(not found)
        self._list.setFixedHeight(max(self._list.sizeHintForRow(0), 0) * min(len(found), _MOST_ROWS) + 2)
        self.setFixedHeight(self.sizeHint().height())

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item and item.flags() & Qt.ItemFlag.ItemIsEnabled:
            self.hide()
            self._registry.run(item.data(Qt.ItemDataRole.UserRole))


def title_of(command: Command) -> str:
    return ": ".join(filter(None, [command.menu.rpartition("/")[2], command.text]))


def in_menu_order(commands: Iterable[Command]) -> list[Command]:
    return sorted(commands, key=_menu_rank)


def _menu_rank(command: Command) -> int:
    menu = command.menu.partition("/")[0]
    return MENUS.index(menu) if menu in MENUS else len(MENUS)


def _distance(query: str, text: str) -> int:
    return [text.rstrip("…") == query, text.startswith(query), query in text, True].index(True)

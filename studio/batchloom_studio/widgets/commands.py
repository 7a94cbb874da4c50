"""Actions as data. Menus, the toolbar, shortcuts and the command palette are all made from these."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from batchloom_studio.widgets.plain import caption


@dataclass(frozen=True)
class Command:
    """Panels that share an `id` share one menu entry, and the one that has the focus gets the call."""

    id: str
    text: str
    run: Callable[[], object]
    menu: str = ""
    """File, Edit, View, Task, Run or Help; `Edit/Align` is a submenu."""
    shortcut: str | tuple[str, ...] = ""
    icon: str = ""
    enabled: Callable[[], bool] = lambda: True
    checked: Callable[[], bool] | None = None
    group: str = ""
    """A menu draws a line between groups."""
    scope: QWidget | None = None
    """The shortcut works only while the focus is in this widget: for keys such as Delete and Enter."""

    @property
    def shortcuts(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.shortcut] if isinstance(self.shortcut, str) else self.shortcut))

    @property
    def shown_key(self) -> str:
        key = QKeySequence(self.shortcuts[0] if self.shortcuts else "")
        return key.toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")

    @property
    def menu_text(self) -> str:
        """Qt adds the shortcut by itself, but would call Enter Return."""
        return caption(self.text) + f"\t{self.shown_key}" * ("Enter" in self.shown_key)

"""Edits batchloom.toml."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from batchloom.problems import BatchloomError
from batchloom.project.editing import ENVIRONMENTS, Configuration
from batchloom_studio.document import Document
from batchloom_studio.properties.editors import ValueEdit
from batchloom_studio.properties.project_options import AlertsPage, ClusterPage, ManagerPage, TracePage
from batchloom_studio.properties.project_pages import (
    CalendarsPage,
    DatabasesPage,
    DirectoriesPage,
    SettingsPage,
    TypesPage,
)
from batchloom_studio.widgets.banner import Banner
from batchloom_studio.widgets.plain import label, named, push_button

_PAGES = (
    DatabasesPage,
    DirectoriesPage,
    SettingsPage,
    TypesPage,
    CalendarsPage,
    AlertsPage,
    TracePage,
    ManagerPage,
    ClusterPage,
)


class ProjectDialog(QDialog):
    """Nothing reaches the file before Save."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        configuration = Configuration(document.project.root)
        super().__init__(parent)
        named(self, "projectDialog", "Project settings")
        self.setWindowTitle(f"Project settings – {configuration.file}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document = document
        self._configuration = configuration
        self._active = document.project.environment
        """The document's environment, followed through renaming."""
        self._renaming: str | None = None
        self.banner = Banner()
        self._pages = [page(configuration) for page in _PAGES]
        self._tabs = named(QTabWidget(), "projectTabs", "Tables of the project")
        for page in self._pages:
            self._tabs.addTab(page, page.accessibleName())
        self._environments = named(QComboBox(minimumWidth=200), "environment", "Environment")
        self._name = named(ValueEdit(), "environmentName", "Name of the environment")
        self._name.setPlaceholderText("Type a name and press Enter")
        self._name.setFixedWidth(200)
        self._name.hide()
        self._rename = push_button("renameEnvironment", "Rename", lambda: self._ask_name(self._environment))
        self._remove = push_button("removeEnvironment", "Delete", self._remove_environment)
        self._protected = named(QCheckBox("&Protected"), "protected", "Protected")
        self._protected.setToolTip("The environment shows in a warning colour, and a repair in it needs a reason.")
        self._lay_out()
        self._protected.clicked.connect(self._protect)
        self._name.finished.connect(self._take_name)
        self._name.cancelled.connect(self._stop_asking)
        self._environments.currentIndexChanged.connect(self._show_environment)
        self._list_environments(self._active)

    def accept(self) -> None:
        self._take_name()
        for page in self._pages:
            page.table.finish_editing()
        if self._name.isVisible() or any(page.refused for page in self._pages):
            return
        try:
            self._configuration.save()
            self._document.set_environment(self._active)
        except BatchloomError as error:
            self.banner.show_message(str(error))
        else:
            super().accept()

    def reject(self) -> None:
        """Escape is also how one leaves a cell, so one too many must not cost the changes."""
        for page in self._pages:
            page.table.finish_editing()
        if self._configuration.modified:
            actions = {"Discard them": super().reject}
            self.banner.show_message("The changes are not saved.", "warning", actions)
        else:
            super().reject()

    @property
    def _environment(self) -> str | None:
        return self._environments.currentText() if self._environments.currentIndex() > 0 else None

    def _lay_out(self) -> None:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel)
        named(buttons, "buttons", "Keep or discard the changes")
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(lambda: self.done(self.DialogCode.Rejected))
        # A click must not move the focus first: a cell that refuses its text would take it back.
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        top = QHBoxLayout()
        add = push_button("addEnvironment", "New", lambda: self._ask_name(None))
        for widget in (label("Environment"), self._environments, self._name, add, self._rename, self._remove):
            top.addWidget(widget)
        top.addSpacing(12)
        top.addWidget(self._protected)
        top.addStretch()
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addLayout(top)
        layout.addWidget(self._tabs)
        layout.addWidget(self.banner)
        layout.addWidget(buttons)
        self.resize(900, 500)

    def _list_environments(self, chosen: str | None) -> None:
        names = self._configuration.names(ENVIRONMENTS)
        with QSignalBlocker(self._environments):
            self._environments.clear()
            self._environments.addItems(["All environments", *names])
            self._environments.setCurrentIndex(names.index(chosen) + 1 if chosen in names else 0)
        self._show_environment()

    def _show_environment(self) -> None:
        for page in self._pages:
            page.table.finish_editing()
            page.show_environment(self._environment)
        for button in (self._rename, self._remove, self._protected):
            button.setEnabled(self._environment is not None)
        self._protected.setChecked(self._configuration.project(self._environment).protected)

    def _protect(self) -> None:
        protected = self._protected.isChecked()
        try:
            self._configuration.set_protected(self._environments.currentText(), protected)
        except BatchloomError as error:
            self._protected.setChecked(not protected)
            self.banner.show_message(error.problem.message)

    def _ask_name(self, old: str | None) -> None:
        self._renaming = old
        self._environments.hide()
        self._name.setText(old or "")
        self._name.show()
        self._name.setFocus()
        self._name.selectAll()

    def _stop_asking(self) -> None:
        self._name.clear()
        self._name.hide()
        self._environments.show()
        self._environments.setFocus()
        self.banner.hide()

    def _take_name(self) -> None:
        name = self._name.text().strip()
        if self._name.isHidden():
            return
        try:
            if name and self._renaming is None:
                self._configuration.add_environment(name)
            elif name and self._renaming is not None:
                self._configuration.rename((*ENVIRONMENTS, self._renaming), name)
                self._active = name if self._active == self._renaming else self._active
        except BatchloomError as error:
            self.banner.show_message(error.problem.message)
            return
        self._stop_asking()
        self._list_environments(name or self._environment)

    def _remove_environment(self) -> None:
        if self._environment is not None:
            self._configuration.remove((*ENVIRONMENTS, self._environment))
            self._active = None if self._active == self._environment else self._active
            self._list_environments(None)

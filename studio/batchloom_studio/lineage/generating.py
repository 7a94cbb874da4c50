"""Proposes the arrows that are missing, and adds those that the user keeps."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from batchloom.hierarchy import edits
from batchloom.lineage import MissingDependency, proposed_arrows
from batchloom.names import counted
from batchloom_studio.document import Document
from batchloom_studio.widgets.background import run_in_background
from batchloom_studio.widgets.plain import label, named, tooltip

_INTRO = "A writer comes before its readers, and two writers in the order of the file. Untick what you do not want."


def generate_dependencies(document: Document, parent: QWidget) -> None:
    def show(gaps: list[MissingDependency]) -> None:
        if gaps:
            ProposalDialog(document, gaps, parent).open()
        else:
            document.told.emit("No arrow is missing between the tasks whose tables and files are known.")

    document.finish_editing()
    design = document.snapshot()
    run_in_background(parent, lambda: proposed_arrows(design), show)


class ProposalDialog(QDialog):
    def __init__(self, document: Document, gaps: list[MissingDependency], parent: QWidget) -> None:
        super().__init__(parent)
        named(self, "proposalDialog", "Generate dependencies")
        self.setWindowTitle("Generate dependencies")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document = document
        self.arrows = named(QTreeWidget(rootIsDecorated=False), "proposedArrows", "Proposed arrows")
        self.arrows.setHeaderLabels(["Arrow", "Why"])
        self._items = [(QTreeWidgetItem(self.arrows, [f"{gap.before} → {gap.task}", gap.message]), gap) for gap in gaps]
        for item, gap in self._items:
            item.setCheckState(0, Qt.CheckState.Checked)
            item.setToolTip(1, tooltip(gap.message))
        self.arrows.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        named(buttons, "buttons", "Add the arrows, or cancel")
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        for widget in (label(_INTRO, "muted", wrap=True), self.arrows, buttons):
            layout.addWidget(widget)
        self.resize(1000, 400)

    def accept(self) -> None:
        document = self._document
        kept = [gap for item, gap in self._items if item.checkState(0) == Qt.CheckState.Checked]
        with document.attempt(f"Add {counted(len(kept), 'arrow')}"):
            for gap in kept:
                document.apply("Connect", edits.connect(document.hierarchy, gap.before, gap.task or ""))
        super().accept()

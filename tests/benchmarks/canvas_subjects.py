"""What the canvas benchmark measures, one subject a process. It prints its figures as JSON."""

import json
import random
import re
import statistics
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, QSettings, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath
from PySide6.QtWidgets import QApplication, QGraphicsScene, QGraphicsView

from batchloom.hierarchy import Param, Position, edits, load_hierarchy, save_hierarchy
from batchloom.hierarchy.edits import Edit
from tests.support.folders import ProjectFolder, task

VIEW = 1200, 700
ZOOMS = {"all in view": None, "at 35%": 0.35, "at 100%": 1.0}
FRAMES = 21


def graph(size):
    """Columns of tasks. Each follows one near it in the column before, and every second one another."""
    chance, rows = random.Random(1), round((size * 1.5) ** 0.5)
    places = {f"Task{at}": Position(at // rows * 260, at % rows * 80) for at in range(size)}
    successors = {name: [] for name in places}
    for at in range(rows, size):
        near = [row for row in range(at % rows - 2, at % rows + 3) if 0 <= row < rows]
        for row in chance.sample(near, 1 + at % 2):
            successors[f"Task{(at // rows - 1) * rows + row}"].append(f"Task{at}")
    return places, successors


def cost(work, *arguments):
    """With the painting that follows. This thread's time alone: Check runs on another, and nothing waits for it."""
    start = time.thread_time()
    work(*arguments)
    QApplication.processEvents()
    QApplication.processEvents()
    return (time.thread_time() - start) * 1000


def frames(look, whole, centre):
    figures = {}
    for label, zoom in ZOOMS.items():
        zoom = zoom or whole
        cost(look, centre, zoom)
        cost(time.sleep, 0.5)  # for what is worked out in the background when first seen
        pans = [cost(look, centre + QPointF(step * 12, step * 5) / zoom, zoom) for step in range(1, FRAMES)]
        zooms = [cost(look, centre, zoom * (1 + step % 10 * 0.02)) for step in range(1, FRAMES)]
        figures |= {f"pan, {label}": statistics.mean(pans), f"zoom, {label}": statistics.mean(zooms)}
    return figures


def bare(places, successors, _folder):
    """Qt's own items, with no Python in their painting: a box, a name and a curve."""
    scene = QGraphicsScene()
    for name, (x, y) in places.items():
        scene.addRect(x, y, 200, 56, brush=QColor("white"))
        scene.addSimpleText(name).setPos(x + 48, y + 10)
        for target in successors[name]:
            path, end = QPainterPath(QPointF(x + 200, y + 28)), QPointF(*places[target]) + QPointF(0, 28)
            path.cubicTo(QPointF(x + 230, y + 28), end - QPointF(30, 0), end)
            scene.addPath(path)
    view, bounds = QGraphicsView(scene), scene.itemsBoundingRect()
    view.setRenderHint(QPainter.RenderHint.Antialiasing)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setFixedSize(*VIEW)
    view.show()

    def look(centre, zoom):
        area = QRectF(0, 0, VIEW[0] / zoom, VIEW[1] / zoom)
        area.moveCenter(centre)
        view.setSceneRect(area)
        view.fitInView(area)
        view.viewport().update()

    return frames(look, min(VIEW[0] / bounds.width(), VIEW[1] / bounds.height()), bounds.center())


def stock(places, successors, _folder):
    from NodeGraphQt import BaseNode, NodeGraph

    class Node(BaseNode):
        __identifier__ = "benchmark"

        def __init__(self):
            super().__init__()
            self.add_input("in", multi_input=True)
            self.add_output("out")

    nodes, stock = {}, NodeGraph()
    stock.register_node(Node)
    stock.set_acyclic(False)  # its check for loops would take for ever

    def build():
        for name, place in places.items():
            nodes[name] = stock.create_node(Node.type_, name, selected=False, pos=place, push_undo=False)
        for name, targets in successors.items():
            for target in targets:
                nodes[name].output(0).connect_to(nodes[target].input(0), push_undo=False)

    def recolour(shade):
        for node in nodes.values():
            node.set_property("color", (shade, 120, 40, 255), push_undo=False)

    built = cost(build)
    stock.widget.resize(*VIEW)
    cost(stock.widget.show)
    cost(stock.viewer().set_scene_rect, stock.scene().itemsBoundingRect().getRect())
    return {"build": built, "recolour": statistics.median(cost(recolour, shade) for shade in range(3))}


def studio(places, successors, root):
    from batchloom_studio.app.appearance import apply_appearance
    from batchloom_studio.app.window import MainWindow

    folder = ProjectFolder(root / "project")
    handed = {name: {"Seconds": "60"} for name, place in places.items() if not place.x}
    folder.draw(
        *(
            task(name, "PackagedSql", then=successors[name], propagate=handed.get(name), Timeout="{Seconds}")
            for name in places
        )
    )
    middle = QPointF(*(statistics.median(axis) for axis in zip(*places.values(), strict=True)))
    by_distance = sorted(places, key=lambda name: (QPointF(*places[name]) - middle).manhattanLength())
    plain, counting = [name for name in by_distance if successors[name]][:2]
    for name in places:
        folder.write(f"tasks/{name}.sql", f"delete from {name}")
    folder.write(f"tasks/{counting}.sql", "#QUERIES\n0: Rows = select count(*) from accounts")
    folder.write(f"tasks/{successors[counting][0]}.sql", f"insert into counts values (#{counting}.Rows)")
    save_hierarchy(replace(load_hierarchy(folder.file), positions=places), folder.file)
    warm = ProjectFolder(root / "warm")
    warm.draw(task("Start", "PackagedSql", "select 1"))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(root / "user"))
    apply_appearance()
    window = MainWindow()
    window.resize(1900, 1100)
    window.show()
    cost(window.open, warm.file)  # imports and fonts, which the peers' figures leave out too
    cost(window.close_hierarchy)

    figures = {"open": cost(window.open, folder.file)}
    document, view = window.workspace.document, window.workspace.canvas.view
    window.workspace.canvas.setFixedSize(*VIEW)
    settle(window)
    view.fit()
    centre = view.centre
    figures |= frames(view.look_at, view.zoom, centre)
    view.look_at(centre, 1.0)
    figures |= edit_costs(window, plain, counting)
    settle(window)
    figures["select all"] = cost(document.select, places)
    document.select([])
    cost(view.fit)
    figures["switch cycle"] = switch_cost(document, folder)
    status = Path("/proc/self/status").read_text()
    return figures | {"peak memory, MB": int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024}


def settle(window):
    while window.workspace.checker.busy:
        QApplication.processEvents()
        time.sleep(0.02)


def edit_costs(window, name, counting):
    """`counting` sets a value, which another task's script refers to by the task's name."""
    document = window.workspace.document
    hierarchy = document.hierarchy
    x, y = hierarchy.positions[name]
    changes = {
        "move": lambda: document.apply("Move", Edit(positions={name: Position(x, y + 20)})),
        "set a value": lambda: document.apply(
            "Set", edits.update_task(hierarchy, hierarchy.tasks[name].with_param("Timeout", "5"))
        ),
        "connect": lambda: document.apply("Connect", edits.connect(hierarchy, name, next(reversed(hierarchy.tasks)))),
        "add": lambda: document.add_task("Empty", Position(x, y + 40)),
        "add, with a script file": lambda: document.add_task("PackagedSql", Position(x, y + 40)),
        "change a script": lambda: document.set_script_text(name, "select 1"),
        "delete": lambda: document.remove_tasks([name]),
        "rename": lambda: document.rename_task(name, "Renamed"),
        "rename, with a reference": lambda: document.rename_task(counting, "Renamed"),
        "set a global value": lambda: document.apply(
            "Set", edits.set_global_params((*hierarchy.params, Param("Bank", "001")))
        ),
    }
    figures = {}
    for label, change in changes.items():
        costs = []
        for _ in range(9):
            document.select([name])
            cost(lambda: None)
            costs.append(cost(change))
            document.undo_stack.undo()
        figures[f"edit: {label}"] = statistics.median(costs)
    return figures


def switch_cost(document, folder):
    """Between two cycles in which every task differs, each with its own copy of the definition."""
    from batchloom.operations import Cycles, TaskView

    with Cycles.of(folder.file) as cycles:
        cycles.launch()
        views = [cycles.view(1), cycles.view(1)]
    predecessors, start = views[0].definition.graph.predecessors, datetime.now(UTC)
    for at, status in enumerate(["OK", "WARNING"]):
        tasks = {
            name: TaskView(name, status, 1, 1000, "", start, start + timedelta(seconds=row), taken_from=(*before,))
            for row, (name, before) in enumerate(predecessors.items())
        }
        views[at] = replace(views[at], tasks=tasks)
    cost(document.show_cycle, views[1])
    return statistics.median(cost(document.show_cycle, views[step % 2]) for step in range(7))


if __name__ == "__main__":
    application = QApplication([])
    subject = {"bare": bare, "stock": stock, "studio": studio}[sys.argv[1]]
    print(json.dumps(subject(*graph(int(sys.argv[2])), Path(sys.argv[3]))))

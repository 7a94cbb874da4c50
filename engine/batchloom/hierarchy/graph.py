"""Who comes before whom. Nothing here recurses, so a chain may be of any length."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TypeVar

from batchloom.caching import cached_property
from batchloom.hierarchy.model import ArrowKind, Hierarchy
from batchloom.hierarchy.ordering import Gate
from batchloom.names import did_you_mean
from batchloom.problems import Problem

T = TypeVar("T")


class Graph:
    """The arrows of a hierarchy as they were when this was made.

    Each gate is one more node, so that a phase of n tasks that m wait for takes n + m arrows and not n times m.
    """

    def __init__(self, hierarchy: Hierarchy, gates: Sequence[Gate] = ()) -> None:
        self._tasks, self._words = dict(hierarchy.tasks), hierarchy.vocabulary
        self.gates = {f"\n{number}": gate for number, gate in enumerate(gates)}  # no task's name has a line break

    @cached_property
    def successors(self) -> dict[str, dict[str, ArrowKind]]:
        successors: dict[str, dict[str, ArrowKind]] = {name: {} for name in self._tasks}
        for name, task in self._tasks.items():
            for arrow in task.arrows:
                if arrow.target in self._tasks:
                    # Arrows of two kinds between one pair cover success and error together.
                    same = successors[name].get(arrow.target, arrow.kind) is arrow.kind
                    successors[name][arrow.target] = arrow.kind if same else ArrowKind.ALWAYS
        for node, gate in self.gates.items():
            successors[node] = dict.fromkeys(gate.after, ArrowKind.SUCCESS)
            for name in gate.before:
                successors[name][node] = ArrowKind.SUCCESS
        return successors

    @cached_property
    def predecessors(self) -> dict[str, dict[str, ArrowKind]]:
        predecessors: dict[str, dict[str, ArrowKind]] = {name: {} for name in self.successors}
        for name, targets in self.successors.items():
            for target, kind in targets.items():
                predecessors[target][name] = kind
        for node, gate in self.gates.items():
            predecessors[node] = dict.fromkeys(gate.before, ArrowKind.SUCCESS)
        return predecessors

    @property
    def roots(self) -> list[str]:
        return [name for name, predecessors in self.predecessors.items() if not predecessors]

    @cached_property
    def order(self) -> dict[str, int]:
        """Each task's place, predecessors first. Tasks in or behind a loop are left out."""
        unplaced = {name: len(predecessors) for name, predecessors in self.predecessors.items()}
        placed = self.roots
        for name in placed:
            for successor in self.successors[name]:
                unplaced[successor] -= 1
                if not unplaced[successor]:
                    placed.append(successor)
        return {name: place for place, name in enumerate(placed)}

    @cached_property
    def only_after_errors(self) -> set[str]:
        """Error handlers, and what only they lead to."""
        found: set[str] = set()
        for name in self.order:
            arrows = self.predecessors[name]
            if ArrowKind.ERROR in arrows.values() or (arrows and found.issuperset(arrows)):
                found.add(name)
        return found

    def ancestors(self, *names: str) -> set[str]:
        return set(reach(names, self.predecessors.__getitem__))

    def descendants(self, *names: str) -> set[str]:
        return set(reach(names, self.successors.__getitem__))

    def precedes(self, ancestor: str, name: str) -> bool:
        if name not in self.order:
            return ancestor != name and ancestor in self.ancestors(name)
        return ancestor in self.order and bool(self._ancestor_bits[name] >> self.order[ancestor] & 1)

    def unordered_with(self, name: str, others: Iterable[str]) -> Iterator[str]:
        """Those that neither precede nor follow it. None may be in or behind a loop."""
        bits, place = self._ancestor_bits, self.order[name]
        own = bits[name] | 1 << place
        return (other for other in others if not (own >> self.order[other] | bits[other] >> place) & 1)

    def problems(self) -> Iterator[Problem]:
        """Faults in the order of the work. No run starts with one of these."""
        for name, task in self._tasks.items():
            for arrow in task.arrows:
                if arrow.target not in self._tasks:
                    hint = did_you_mean(arrow.target, self._tasks)
                    message = f"'{name}' leads to '{arrow.target}', and there is no such {self._words.task}.{hint}"
                    line = arrow.origin.line if arrow.origin else None
                    yield Problem("unknown-successor", message, task=name, line=line)
        if len(self.order) < len(self.predecessors):
            try:
                TopologicalSorter(self.predecessors).prepare()
            except CycleError as error:
                yield self._loop(error.args[1])

    def _loop(self, nodes: list[str]) -> Problem:
        tasks = [node for node in nodes[1:] if node not in self.gates]
        line = self._tasks[tasks[-1]].line
        if len(tasks) == len(nodes) - 1:
            message = f"These {self._words.tasks} wait for each other in a loop: {' → '.join(nodes)}."
            return Problem("loop", message, task=nodes[0], line=line)
        steps = []
        for earlier, task in pairwise(nodes):
            if task not in self.gates:
                gate = self.gates.get(earlier)
                member = tasks[tasks.index(task) - 1]
                steps.append(
                    f"{task} waits for {gate.awaited}, and so for {member}" if gate else f"{task} follows {member}"
                )
        return Problem(
            "deadlock", f"These tasks can never start. {'. '.join(reversed(steps))}.", task=tasks[-1], line=line
        )

    @cached_property
    def _ancestor_bits(self) -> dict[str, int]:
        bits = dict.fromkeys(self.order, 0)
        for name in self.order:
            for predecessor in self.predecessors[name]:
                bits[name] |= bits[predecessor] | 1 << self.order[predecessor]
        return bits


def reach(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> dict[T, T]:
    """All that one or more steps lead to, each with the task it is first reached from."""
    reached: dict[T, T] = {}
    queue = deque(starts)
    while queue:
        name = queue.popleft()
        for neighbour in neighbours(name):
            if neighbour not in reached:
                reached[neighbour] = name
                queue.append(neighbour)
    return reached

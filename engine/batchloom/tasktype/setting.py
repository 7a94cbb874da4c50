"""One parameter of a task type, declared as a class attribute and read as a typed value."""

from dataclasses import KW_ONLY, dataclass
from typing import Generic, Protocol, Self, TypeVar, overload

from batchloom.parameters import Scope
from batchloom.problems import BatchloomError
from batchloom.project import Project
from batchloom.project.passwords import mask
from batchloom.tasktype.kinds import Kind

T = TypeVar("T")

_LONGEST_QUOTED = 80


class _Holder(Protocol):
    scope: Scope
    project: Project


@dataclass(frozen=True)
class Setting(Generic[T]):
    """Resolved when it is read, so one bad or deferred value does not hide the others."""

    key: str
    kind: Kind[T]
    _: KW_ONLY
    label: str
    help: str
    default: str | None = None
    """As a user would type it."""
    group: str = "General"
    once: bool = False
    """A value from `reset --param` holds for that one revision, not for the rest of the cycle."""
    continues_at: str = ""
    """For a `once` value that tells the task where to go on: that place, for a preview, with {} for the value."""

    @overload
    def __get__(self, settings: None, owner: type) -> Self: ...
    @overload
    def __get__(self, settings: _Holder, owner: type) -> T: ...
    def __get__(self, settings: _Holder | None, owner: type) -> Self | T:
        return self if settings is None else self.read(settings.scope, settings.project)

    def read(self, scope: Scope, project: Project) -> T:
        try:
            given = scope.own_value(self.key)
            return self.parse(given.text if given else "", scope, project)
        except BatchloomError as error:
            raise error.located(key=self.key) from None

    def parse(self, written: str, scope: Scope, project: Project) -> T:
        text = self.default if self.kind.is_blank(written) else written
        if text is None:
            return self.kind.absent(self.key, scope, project)
        try:
            return self.kind.parse(text, project)
        except ValueError as expected:
            shown = mask(text)  # before it is cut, which could leave half a password
            shown = shown if len(shown) <= _LONGEST_QUOTED else shown[:_LONGEST_QUOTED] + "…"
            raise BatchloomError("bad-value", f"{self.key} must be {expected}, not '{shown}'.") from None

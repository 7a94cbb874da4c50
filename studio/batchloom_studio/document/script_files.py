"""The script files that a document has touched: what is on disk, and what a save should leave there."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from batchloom import files
from batchloom.problems import BatchloomError
from batchloom_studio.document.content import Content, with_lf
from batchloom_studio.document.stamps import Stamps


@dataclass(eq=False)
class ScriptFile:
    """None stands for no file."""

    path: Path
    saved: Content | None
    """As last read or written."""
    wanted: Content | None

    @property
    def modified(self) -> bool:
        return self.wanted != self.saved


class ScriptFiles:
    def __init__(self, stamps: Stamps) -> None:
        self._stamps = stamps
        self.by_path: dict[Path, ScriptFile] = {}
        self._by_real_name: dict[str, list[ScriptFile]] = {}

    def all(self) -> list[ScriptFile]:
        return list(dict.fromkeys(self.by_path.values()))

    def open(self, path: Path) -> ScriptFile:
        """Two spellings of one file, by letter case or through a link, give the same object."""
        if path not in self.by_path:
            self.by_path[path] = self._same_as(path) or self._read(path)
        return self.by_path[path]

    def exists(self, path: Path) -> bool:
        """Whether the file would be there after a save."""
        return self.by_path[path].wanted is not None if path in self.by_path else os.path.isfile(path)  # noqa: PTH113

    def is_free(self, path: Path) -> bool:
        """Whether a new file may go there, also on a system that ignores letter case."""
        neighbours = [known.name for known in self.by_path if known.parent == path.parent]
        with suppress(OSError):
            neighbours += os.listdir(path.parent)  # noqa: PTH208
        folded = path.name.casefold()
        spellings = {name for name in neighbours if name.casefold() == folded}
        return not spellings or (spellings == {path.name} and path in self.by_path and not self.exists(path))

    def _same_as(self, path: Path) -> ScriptFile | None:
        real = Path(os.path.realpath(path))
        for known in self._by_real_name.setdefault(str(real).casefold(), []):
            with suppress(OSError):
                if Path(os.path.realpath(known.path)) == real or known.path.samefile(path):
                    return known
        return None

    def _read(self, path: Path) -> ScriptFile:
        self._stamps.note(path)
        content = read_content(path)
        file = ScriptFile(path, content, content)
        self._by_real_name[os.path.realpath(path).casefold()].append(file)
        return file


def read_content(path: Path) -> Content | None:
    if not os.path.isfile(path):  # noqa: PTH113
        return None
    data = files.read_bytes(path)
    try:
        return Content(with_lf(data.decode("utf-8-sig")), data)
    except UnicodeDecodeError:
        raise BatchloomError("not-utf-8", "The file is not UTF-8. Save it as UTF-8.", file=str(path)) from None

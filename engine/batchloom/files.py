"""Reading users' files within a limit, and replacing them without ever leaving half of one."""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from batchloom.names import did_you_mean
from batchloom.problems import BatchloomError

MAX_DEFINITION_BYTES = 64 * 2**20
_FILE_IN_USE = (5, 32)  # Windows' access denied, and sharing violation
_ON_WINDOWS = sys.platform == "win32"
_TRIES_WHILE_DENIED = 20
_NO_NAME_ON_WINDOWS = re.compile(r'[<>:"|?*\x00-\x1f]|[. ]\Z')
_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|\Z)", re.IGNORECASE)

T = TypeVar("T")


def read_bytes(path: Path) -> bytes:
    """A hierarchy, script or configuration file, whole."""
    try:
        with path.open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > MAX_DEFINITION_BYTES:
                limit = f"The file is larger than the limit of {MAX_DEFINITION_BYTES // 2**20} MB."
                raise BatchloomError("file-too-large", limit, file=str(path))
            return stream.read()
    except OSError as error:
        raise BatchloomError("unreadable-file", f"Cannot read the file: {error.strerror}.", file=str(path)) from error


def did_you_mean_file(*tried: Path) -> str:
    """A file that differs in its digits is no slip of the pen but another day's, and is never suggested."""
    for path in tried:
        with suppress(OSError, ValueError):
            digits = re.findall(r"\d", path.name)
            alike = [name for name in os.listdir(path.parent) if re.findall(r"\d", name) == digits]  # noqa: PTH208
            if hint := did_you_mean(path.name, (name for name in alike if name != path.name), likeness=0.85):
                return hint
    return ""


def read_text(path: Path) -> str:
    """A script or configuration file, with every line ending turned into LF."""
    data = read_bytes(path)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BatchloomError(
            "not-utf-8", "The file is not UTF-8. Save it as UTF-8.", file=str(path), line=line
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write, which takes the place of `path` only if the block completes."""
    if obstacle := _obstacle_on_windows(path):
        raise BatchloomError("unwritable-file", obstacle)
    target = path.resolve()  # a link keeps pointing at the file
    draft = target.with_name(f".batchloom-{secrets.token_hex(6)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            draft.touch(target.stat().st_mode & 0o777 | 0o600)  # never more open to others than the old file
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        patiently(lambda: draft.replace(target))
    except OSError as error:
        hint = " Is it open in another program?" if getattr(error, "winerror", None) in _FILE_IN_USE else ""
        message = f"Cannot write the file: {error.strerror}.{hint}"
        raise BatchloomError("unwritable-file", message, file=str(path)) from error
    finally:
        with suppress(OSError):  # or it would hide the cause of a failure
            draft.unlink()


def patiently(call: Callable[[], T]) -> T:
    """Windows denies access for a moment while another process, such as a virus scanner, has the file open."""
    for _ in range(_TRIES_WHILE_DENIED if _ON_WINDOWS else 0):
        with suppress(PermissionError):
            return call()
        time.sleep(0.05)
    return call()


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def obstacle_to_writing(path: Path) -> str:
    """Why `path` could not be made or replaced, as far as that can be seen without writing. Empty if nothing is."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where a folder may not be entered)
        return f"{path} is a folder, not a file."
    if obstacle := _obstacle_on_windows(path):
        return obstacle
    nearest = next((folder for folder in path.parents if os.path.lexists(folder)), None)
    if nearest is None:
        return f"{path.anchor} cannot be reached."
    if not nearest.is_dir():
        return f"{path} cannot be written, as {nearest} is not a folder."
    return "" if os.access(nearest, os.W_OK) else f"The folder {nearest} may not be written to."


def is_device_name(name: str) -> bool:
    """Windows takes it for a device, in any folder and with any extension."""
    return _DEVICE.match(name) is not None


def _obstacle_on_windows(path: Path) -> str:
    """There, what is written to `a:b` goes to a hidden stream of `a`, and what is written to `nul.csv` is gone."""
    if not _ON_WINDOWS:
        return ""
    for name in path.parts[bool(path.anchor) :]:
        if name != ".." and (_NO_NAME_ON_WINDOWS.search(name) or is_device_name(name)):
            return f"{path} cannot be written, as Windows allows no file or folder named '{name}'."
    return f"{path} is read-only." if os.path.isfile(path) and not os.access(path, os.W_OK) else ""  # noqa: PTH113


def shown(path: Path, root: Path) -> str:
    """For a message: inside the project, short and the same on every system."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)

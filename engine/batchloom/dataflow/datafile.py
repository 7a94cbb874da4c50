"""A data file as whole lines of UTF-8, whatever its encoding and compression."""

import codecs
import gzip
import hashlib
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from batchloom import files
from batchloom.names import listed
from batchloom.problems import BatchloomError

MAX_RECORD_BYTES = 16 * 2**20
RECORD_LIMIT = f"the limit of {MAX_RECORD_BYTES // 2**20} MB for one record"

Pieces = Generator[tuple[bytes, float], None, None]


def count_lines(data: bytes) -> int:
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


class LineFault(Exception):
    """The line after those given so far cannot be read. Whoever counts the lines makes it an error."""

    def __init__(self, code: str, message: str, key: str) -> None:
        self.code, self.message, self.key = code, message, key
        self.lines_held = 0
        """Those that come before it, and were read but not given."""


@dataclass(frozen=True)
class DataFile:
    path: Path
    encoding: str = "utf-8"
    root: Path | None = None
    """Messages name a file inside it by its relative path."""

    @property
    def shown(self) -> str:
        return files.shown(self.path, self.root) if self.root else str(self.path)

    def lines(self, size: int, is_utf8: Callable[[bytes], bool] = bytes.isascii) -> Pieces:
        """About `size` bytes at a time, each ending a line, with the fraction of the file read so far.

        What `is_utf8` vouches for needs no decoding, if that is the encoding.
        """
        pending = b""
        try:
            for data, fraction in self._decoded(size, is_utf8):
                if len(pending) + len(data) > MAX_RECORD_BYTES and not _ends_a_line(
                    (pending + data)[:MAX_RECORD_BYTES]
                ):
                    pending += data
                    raise LineFault("record-too-large", f"The line is longer than {RECORD_LIMIT}.", "DataFile")
                # A last CR may be half of a CRLF.
                end = data.rfind(b"\n") + 1
                end = max(end, data.rfind(b"\r", end, -1) + 1)
                if end or (data and pending.endswith(b"\r")):
                    yield pending + memoryview(data)[:end], fraction
                    pending = b""
                pending += data[end:]
        except LineFault:
            if pending.endswith(b"\r") and len(pending) <= MAX_RECORD_BYTES:
                yield pending, 0.0
            raise
        if pending:
            yield pending + b"\n", 1.0

    def stamp(self) -> str:
        with self._errors():
            status = self.path.stat()
        return f"stamp {status.st_size} {status.st_mtime_ns}"

    def modified(self) -> int:
        """In milliseconds since 1970."""
        with self._errors():
            return self.path.stat().st_mtime_ns // 1_000_000

    def digest(self) -> str:
        with self._errors(), self.path.open("rb") as stream:
            return f"sha256 {hashlib.file_digest(stream, 'sha256').hexdigest()}"

    def error(self, code: str, message: str, line: int | None = None, key: str = "DataFile") -> BatchloomError:
        return BatchloomError(code, message, file=self.shown, line=line, key=key)

    def _decoded(self, size: int, is_utf8: Callable[[bytes], bool]) -> Iterator[tuple[bytes, float]]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        at_start, data = True, b"-"
        with self._errors(), self.path.open("rb") as raw, self._unpacked(raw) as stream:
            total = max(self.path.stat().st_size, 1)
            while data:
                data, state, fault = _read_whole_characters(stream, size), decoder.getstate(), None
                fraction = min(raw.tell() / total, 1.0)
                if self.encoding == "utf-8" and data and not state[0] and is_utf8(data):
                    yield data.removeprefix(codecs.BOM_UTF8) if at_start else data, fraction
                    at_start = False
                    continue
                try:
                    text = decoder.decode(data, final=not data)
                except UnicodeError as error:
                    decoder.setstate(state)
                    text, fault = _before(error, data, decoder), self._undecodable(error)
                if at_start and text:
                    text, at_start = text.removeprefix("\ufeff"), False
                yield text.encode(), fraction
                if fault:
                    raise fault

    def _undecodable(self, error: UnicodeError) -> LineFault:
        what = "The text"
        if isinstance(error, UnicodeDecodeError):
            what = f"The byte 0x{error.object[error.start]:02X}"
        message = f"{what} is not valid in {self.encoding}. Set Encoding to the file's, such as windows-1250 or UTF-16."
        return LineFault("wrong-encoding", message, "Encoding")

    @contextmanager
    def _unpacked(self, raw: IO[bytes]) -> Iterator[IO[bytes] | BufferedIOBase]:
        with ExitStack() as stack:
            match self.path.suffix.lower():
                case ".gz":
                    yield stack.enter_context(gzip.GzipFile(fileobj=raw))
                case ".zip":
                    archive = stack.enter_context(zipfile.ZipFile(raw))
                    yield stack.enter_context(archive.open(self._only_member(archive)))
                case ".xlsx" | ".xlsm" | ".ods":
                    raise self.error("not-delimited", "This is a workbook. Save its sheet as CSV.")
                case _:
                    yield raw

    def _only_member(self, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
        members = [item for item in archive.infolist() if not (item.is_dir() or item.filename.startswith("__MACOSX/"))]
        if len(members) != 1:
            found = listed(member.filename for member in members) or "none"
            raise self.error("bad-archive", f"The archive must hold one file, and holds {found}.")
        if members[0].flag_bits & 1:
            raise self.error("bad-archive", "The archive is protected by a password.")
        return members[0]

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise self.error("bad-archive", f"The archive cannot be unpacked: {error}.") from error
        except FileNotFoundError as error:
            raise self.error(
                "missing-file", f"The data file does not exist.{files.did_you_mean_file(self.path)}"
            ) from error
        except OSError as error:
            raise self.error("unreadable-file", f"Cannot read the file: {error.strerror or error}.") from error


def _read_whole_characters(stream: IO[bytes] | BufferedIOBase, size: int) -> bytes:
    """Usually: it only spares the next piece of UTF-8 the slow way."""
    data = stream.read(size)
    return data if data[-1:].isascii() else data + stream.readline(2**12)


def _ends_a_line(data: bytes) -> bool:
    return b"\n" in data or b"\r" in data


def _before(error: UnicodeError, data: bytes, decoder: codecs.IncrementalDecoder) -> str:
    """The text up to the bytes that failed, so that their line can be named."""
    if not isinstance(error, UnicodeDecodeError):
        return ""
    try:
        return decoder.decode(data[: max(len(data) - len(error.object) + error.start, 0)])
    except UnicodeError:
        return ""

"""The recorded program's classes: their methods, bytecode and source text."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from jitvm.classfile.disassembly import disassemble
from jitvm.classfile.instructions import decode
from jitvm.classfile.reader import ClassFile, Code, Member
from jitvm.tools.inspect.listings import Line, Scopes
from jitvm.tools.recording import MethodKey

_USUAL_FOLDERS = (".", "src", "src/main/java", "src/test/java")
_LOCAL_ACCESSES = ("load", "store", "inc")


class Program:
    def __init__(self, class_files: Mapping[str, bytes], source_path: Sequence[Path] = ()) -> None:
        self._class_files, self._source_path = class_files, source_path
        self._files: dict[str, ClassFile] = {}
        self._sources: dict[str, list[str]] = {}

    def file(self, holder: str) -> ClassFile:
        if holder not in self._files:
            self._files[holder] = ClassFile(self._class_files[holder])
        return self._files[holder]

    def methods(self) -> Iterator[MethodKey]:
        for holder in self._class_files:
            yield from (MethodKey(holder, m.name, m.descriptor) for m in self.file(holder).methods)

    def member(self, method: MethodKey) -> Member | None:
        """None for a method that the VM made, or whose class was unloaded."""
        members = self.file(method.holder).methods if method.holder in self._class_files else ()
        return next((m for m in members if (m.name, m.descriptor) == method[1:]), None)

    def code(self, method: MethodKey) -> Code | None:
        member = self.member(method)
        return member.code if member else None

    def line_number(self, method: MethodKey, bci: int) -> int:
        code = self.code(method)
        return code.line_at(bci) if code else -1

    def place(self, scopes: Scopes) -> str:
        """Where the innermost scope is, as a programmer would look it up."""
        if not scopes:
            return ""
        method, bci = scopes[0]
        line = self.line_number(method, bci)
        name = line >= 0 and self.file(method.holder).source_file
        return f"{name}:{line}" if name else f"{method.full_name}@{bci}"

    def bytecode(self, method: MethodKey) -> list[Line]:
        code, lines = self.code(method), []
        for instruction in decode(code.bytecode) if code else ():
            assert code
            bci, text = instruction.bci, disassemble(code.pool, instruction)
            if instruction.mnemonic[1:].startswith(_LOCAL_ACCESSES):
                slot = instruction.operands[0]
                # A variable's scope starts after its first store, which has at most four bytes.
                names = (code.local_name(slot, bci + ahead) for ahead in (0, 1, 2, 4))
                text += f" // {name}" if (name := next(filter(None, names), None)) else ""
            lines.append(Line(f"{bci:>4}: {text}", ((method, bci),)))
        return lines

    def source(self, method: MethodKey) -> dict[int, Line]:
        """By number, from the line before the method's first instruction to its last."""
        code, text = self.code(method), self.source_file(method.holder)
        starts = (
            {line: bci for bci, line in reversed(code.rows("LineNumberTable", 2))} if code else {}
        )
        if not starts or max(starts) > len(text):
            return {}
        first = min(starts)
        first -= first > 1 and method.name not in text[first - 1]
        return {
            number: Line(text[number - 1], ((method, starts[number]),) if number in starts else ())
            for number in range(first, max(starts) + 1)
        }

    def source_line(self, scopes: Scopes) -> str:
        method, bci = scopes[0]
        text, number = self.source_file(method.holder), self.line_number(method, bci)
        return text[number - 1].strip() if 0 < number <= len(text) else ""

    def source_file(self, holder: str) -> list[str]:
        """No lines if it is not found."""
        if holder not in self._sources:
            data = self._find_source(self.file(holder)) if holder in self._class_files else b""
            lines = data.splitlines()  # as bytes, since Java ends lines only at CR and LF
            self._sources[holder] = [line.decode("utf-8-sig", "replace") for line in lines]
        return self._sources[holder]

    def _find_source(self, file: ClassFile) -> bytes:
        name = Path(file.source_file or "").name
        if not name.endswith(".java"):
            return b""
        qualified = str(Path(file.name).with_name(name))
        for folder in (*self._source_path, *map(Path, _USUAL_FOLDERS)):
            for path in (folder / qualified, folder / name):
                with suppress(OSError, ValueError):
                    return path.read_bytes()
        if qualified in self._archived:
            archive, entry = self._archived[qualified]
            return archive.read(entry)
        return b""

    @cached_property
    def _archived(self) -> dict[str, tuple[zipfile.ZipFile, str]]:
        """The JDK's src.zip has a folder for each module, and a sources jar has none."""
        found = {}
        for path in filter(zipfile.is_zipfile, reversed(self._source_path)):
            archive = zipfile.ZipFile(path)
            for entry in archive.namelist():
                module, _, rest = entry.partition("/")
                found[rest if "." in module else entry] = archive, entry
        return found

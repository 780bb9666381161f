"""Keeps the classes of `jitvm Foo.java`, so that javac runs only when something has changed.

Each compilation gets a new folder that is never changed afterwards, so running programs and
racing launchers cannot disturb one another. The folder's record is written last. It lists the
files that javac read and wrote, with a digest of their contents; a folder counts only while that
digest holds, which catches edits and damage alike.
"""

from __future__ import annotations

import hashlib
import os
import time

from jitvm.cli.messages import Stop
from jitvm.machine import cache
from jitvm.runtime import jdk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.options import Options

_CLASSES = "classes"
_RECORD = "record"
_USUAL_SIZE = 64 << 10  # of one compilation, in bytes

# Where javac looks for the classes that a program uses: property, and javac's option.
_SEARCH_PATHS = {"java.class.path": "--class-path", "jdk.module.path": "--module-path"}
_MODULE_OPTIONS = ("--add-exports=", "--add-modules=", "--limit-modules=")


def use_compiled_source(options: Options, source_version: str) -> None:
    """Turns options that name a source file into options that name its main class."""
    source = os.path.abspath(options.main)
    if not os.path.exists(source) or os.path.isdir(source):
        raise Stop(f"error: source file not found: {options.main}")
    javac_options = _javac_options(options, source_version)
    key = _digest([source, jdk.find_home(), *javac_options])
    shelf = os.path.join(cache.folder(), "sources", key)
    if os.path.isfile(source):
        entry, main_class, root = _find(shelf) or _compile(shelf, options, javac_options)
    else:
        entry, main_class, root = _compile_stream(options, javac_options)
    options.main = main_class
    # The source root comes last, for the resources that lie beside the sources.
    class_path = [os.path.join(entry, _CLASSES), options.properties["java.class.path"], root]
    options.properties["java.class.path"] = ":".join(class_path)
    options.properties["jdk.launcher.sourcefile"] = source


def _search_path(options: Options, name: str) -> list[str]:
    path = options.properties.get(name)
    return [] if path is None else [os.path.abspath(entry) for entry in path.split(":")]


def _javac_options(options: Options, source_version: str) -> list[str]:
    words = [word for word in options.vm_arguments if word.startswith(_MODULE_OPTIONS)]
    for name, option in _SEARCH_PATHS.items():
        if entries := _search_path(options, name):
            words.append(f"{option}={':'.join(entries)}")
    if options.enable_preview:
        words.append("--enable-preview")
    if source_version or options.enable_preview:
        words.append(f"--release={source_version or jdk.FEATURE_VERSION}")
    return words


def _find(shelf: str) -> tuple[str, str, str] | None:
    """The folder, main class and source root of a compilation that still holds."""
    known: dict[str, str] = {}  # each edit leaves a folder, and they all list the same large jars
    for name in _listing(shelf):
        entry = os.path.join(shelf, name)
        try:
            if not cache.is_private(os.stat(entry)):
                continue
            with open(os.path.join(entry, _RECORD), "rb") as record:
                digest, main_class, root, *files = os.fsdecode(record.read()).split("\0")
        except (OSError, ValueError):
            continue
        if digest == _record_digest(entry, main_class, root, files, known):
            cache.note_use(shelf, os.stat(shelf))
            return entry, main_class, root
    return None


def _compile(shelf: str, options: Options, javac_options: list[str]) -> tuple[str, str, str]:
    # Only a compilation pays for importing subprocess, re and tempfile.
    from jitvm.cli import javac

    cache.note_growth(_USUAL_SIZE)
    entry = javac.new_folder(shelf)
    if os.path.dirname(entry) != shelf:
        options.temporary_folder = entry
    started = time.time()
    result = javac.compile_program(options.main, javac_options, entry, _CLASSES)
    searched = [path for name in _SEARCH_PATHS for path in _search_path(options, name)]
    # A folder is listed too, because a new file in it can hide a class that was used.
    folders = [os.path.dirname(path) for path in result.read]
    files = sorted({*result.read, *folders, *searched, *result.written})
    digest = _record_digest(entry, result.main_class, result.root, files, {})
    try:
        # The digest of a file saved meanwhile would vouch for text that javac did not see.
        if all(os.stat(path).st_ctime < started for path in result.read):
            with open(os.path.join(entry, _RECORD), "wb") as record:
                fields = [digest, result.main_class, result.root, *files]
                record.write(os.fsencode("\0".join(fields)))
    except OSError:
        pass  # the next run compiles again
    return entry, result.main_class, result.root


def _compile_stream(options: Options, javac_options: list[str]) -> tuple[str, str, str]:
    """A pipe can be read only once, so nothing could vouch for its classes later."""
    from jitvm.cli import javac  # as above

    entry = options.temporary_folder = javac.temporary_folder()
    result = javac.compile_program(options.main, javac_options, entry, _CLASSES)
    return entry, result.main_class, result.root


def _record_digest(
    entry: str, main_class: str, root: str, files: list[str], known: dict[str, str]
) -> str:
    """The paths of `files` are absolute, or relative to the entry. `known` gains their digests."""
    paths = [os.path.join(entry, path) for path in files]
    known |= {path: _content_digest(path) for path in paths if path not in known}
    return _digest([main_class, root, *files, *(known[path] for path in paths)])


def _content_digest(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except IsADirectoryError:
        return _digest([n for n in _listing(path) if n.endswith((".java", ".class", ".jar"))])
    except OSError:
        return "unreadable"


def _digest(texts: list[str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(texts))).hexdigest()[:32]


def _listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []

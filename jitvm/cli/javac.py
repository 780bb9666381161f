"""Compiles a source-file program with the installed javac, by the rules of `java Foo.java`.

Other sources are found under the root that the file's package implies. The file may have any
name, and may begin with a `#!` line if its name does not end in `.java`. Annotation processors
are off, so javac runs none of the user's code.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from jitvm.classfile.reader import ClassFile
from jitvm.cli.messages import STDERR, Stop, say
from jitvm.runtime import jdk

_SYSTEM_JDKS = Path("/usr/lib/jvm")
_FIXED_OPTIONS = [
    "-verbose", "-proc:none", "-encoding", "UTF-8", "-Xprefer:source", "-Xdiags:verbose",
    "-Xlint:deprecation,unchecked,overrides,-options", "-J-Duser.language=en",
]  # fmt: skip
# The launcher has already applied and announced these; they are meant for the program.
_PROGRAM_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")

_COMMENT_OR_LITERAL = re.compile(
    r"//[^\r\n]*|/\*.*?(?:\*/|\Z)"
    r'|"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"'
    r"|'(?:\\.|[^'\\\n])*'",
    re.DOTALL,
)
_PACKAGE = re.compile(r"\s*package\s+([^;]+);")
_TYPE = re.compile(r"(?<![.\w$])(?:class|interface|enum|record)\s+([\w$]+)")
_PROGRESS = re.compile(r"^\[(?:parsing|search path|loading|checking|wrote|total) .*\]\n", re.M)
_LOADED = re.compile(r"^\[loading (/.*?)(?:\(/[^()]*\.class\))?\]$", re.M)
_MISNAMED = re.compile(r"is public, should be declared in a file named ([\w$]+\.java)")


@dataclass(frozen=True)
class Compilation:
    main_class: str
    #: The folder that holds the sources' package tree.
    root: str
    #: The absolute paths of the sources, classes and jars that javac read.
    read: list[str]
    #: The class files, relative to the compilation's folder.
    written: list[str]


def new_folder(parent: str) -> str:
    """A new private folder under `parent`, or a temporary one when that cannot be written."""
    try:
        for folder in (os.path.dirname(parent), parent):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        return tempfile.mkdtemp(dir=parent)
    except OSError:
        return temporary_folder()


def temporary_folder() -> str:
    return tempfile.mkdtemp(prefix="jitvm-")


def compile_program(source: str, options: list[str], folder: str, classes: str) -> Compilation:
    """Compiles into `folder/classes`. On any failure the folder is removed."""
    try:
        return _compile(source, options, Path(folder), Path(folder, classes))
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise Stop(f"error: cannot compile {source}: {error}") from None
        raise


def _compile(source: str, options: list[str], folder: Path, classes: Path) -> Compilation:
    path = Path(os.path.abspath(source))
    content = path.read_bytes()
    is_script = path.suffix != ".java"
    if is_script and content.startswith(b"#!"):
        content = b"//" + content.removeprefix(b"#!")
    code = _COMMENT_OR_LITERAL.sub(" ", content.decode(errors="replace"))
    package = re.findall(r"[\w$]+", match[1]) if (match := _PACKAGE.match(code)) else []
    root = path.parent if is_script else _source_root(source, path, package)
    command = [*_find_javac(options), *_FIXED_OPTIONS, *options, "-sourcepath", str(root)]
    command += ["-d", str(classes)]

    def run(file: Path) -> tuple[int, str]:
        if file != path:
            file.write_bytes(content)
        environment = {k: v for k, v in os.environ.items() if k not in _PROGRAM_VARIABLES}
        done = subprocess.run(
            [*command, file], env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
        return done.returncode, os.fsdecode(done.stdout + done.stderr).replace(str(file), source)

    classes.mkdir()
    status, log = run(folder / f"{path.name}.java" if is_script else path)
    if misnamed := _MISNAMED.search(log):
        status, log = run(folder / misnamed[1])
    if diagnostics := _PROGRESS.sub("", log).rstrip():
        say(STDERR, diagnostics)
    if status:
        raise Stop("error: compilation failed")

    names = [*_TYPE.findall(code)[:1], path.name if is_script else path.stem]
    return Compilation(
        main_class=_main_class(classes, [".".join([*package, name]) for name in names]),
        root=str(root),
        read=[str(path), *filter(os.path.exists, _LOADED.findall(log))],
        written=[str(file.relative_to(folder)) for file in classes.rglob("*.class")],
    )


def _source_root(source: str, path: Path, package: list[str]) -> Path:
    if package and list(path.parent.parts[-len(package) :]) != package:
        name = ".".join(package)
        raise Stop(
            f"error: end of path to source file does not match its package name {name}: {source}"
        )
    return path.parents[len(package)]


def _main_class(classes: Path, candidates: list[str]) -> str:
    """The first class that declares `main`; failing that the first, which may inherit one."""
    files = {name: classes / f"{name.replace('.', '/')}.class" for name in candidates}
    compiled = [name for name, file in files.items() if file.exists()]
    if not compiled:
        raise Stop("error: no class declared in source file")
    for name in compiled:
        if any(method.name == "main" for method in ClassFile(files[name].read_bytes()).methods):
            return name
    return compiled[0]


def _find_javac(options: list[str]) -> list[str]:
    """The command of a javac 25, or else of the first javac found."""
    homes = [os.environ.get("JAVA_HOME", "")]
    if on_path := shutil.which("javac"):
        homes.append(str(Path(on_path).resolve().parent.parent))
    homes += sorted(map(str, _SYSTEM_JDKS.glob("*")), reverse=True)
    compilers = [(os.path.join(home, "bin", "javac"), jdk.feature_version(home)) for home in homes]
    compilers = [
        (javac, version) for javac, version in compilers if version and shutil.which(javac)
    ]
    if not compilers:
        raise Stop(
            "error: running a source file needs javac, and none was found.\n"
            f"Install a JDK {jdk.FEATURE_VERSION} (the package openjdk-{jdk.FEATURE_VERSION}-jdk, "
            f"or conda-forge's openjdk={jdk.FEATURE_VERSION}), and set JAVA_HOME to it."
        )
    javac, version = min(compilers, key=lambda compiler: compiler[1] != jdk.FEATURE_VERSION)
    if version > jdk.FEATURE_VERSION and not any(o.startswith("--release=") for o in options):
        return [javac, f"--release={jdk.FEATURE_VERSION}"]
    return [javac]

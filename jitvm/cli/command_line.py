"""Parses a `java` command line, with the variables that add to it, into Options.

As in `java`, there are two levels. The launcher's own options (the class path, what to run,
options whose value is a separate word) are handled here and become one-word VM options. Those
are then applied in rising priority: JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS, the command line,
_JAVA_OPTIONS.
"""

from __future__ import annotations

import os

from jitvm.cli.class_path import check_jar, expand_wildcards
from jitvm.cli.messages import STDERR, Stop, bad_vm_option, say
from jitvm.cli.vm_options import apply_vm_options
from jitvm.cli.words import Words, read_option_file, split_variable
from jitvm.runtime.options import (
    LAUNCH_CLASS,
    LAUNCH_JAR,
    LAUNCH_MODULE,
    LAUNCH_NOTHING,
    Options,
    VersionRequest,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_MODULES = "modules to be specified"

#: Options that take a value, as the next word or after `=`: their long name, and what is missing.
WITH_VALUE = {
    "-cp": ("--class-path", "class path specification"),
    "-classpath": ("--class-path", "class path specification"),
    "--class-path": ("--class-path", "class path specification"),
    "-p": ("--module-path", "module path specification"),
    "--module-path": ("--module-path", "module path specification"),
    "--upgrade-module-path": ("--upgrade-module-path", "module path specification"),
    "-m": ("--module", "module name"),
    "-d": ("--describe-module", "module name"),
    "--describe-module": ("--describe-module", "module name"),
    "--module": ("--module", "module name"),
    "--source": ("--source", "source version"),
    "--add-exports": ("--add-exports", _MODULES),
    "--add-modules": ("--add-modules", _MODULES),
    "--add-opens": ("--add-opens", _MODULES),
    "--add-reads": ("--add-reads", _MODULES),
    "--enable-native-access": ("--enable-native-access", _MODULES),
    "--limit-modules": ("--limit-modules", _MODULES),
    "--patch-module": ("--patch-module", _MODULES),
}

VERSION_REQUESTS = {
    "-version": VersionRequest(to_stderr=True, then_run=False),
    "--version": VersionRequest(to_stderr=False, then_run=False),
    "-showversion": VersionRequest(to_stderr=True, then_run=True),
    "--show-version": VersionRequest(to_stderr=False, then_run=True),
}

#: Words that stand for other VM options, or for none.
ALIASES = {
    "--show-module-resolution": ["-Djdk.module.showModuleResolution=true"],
    "-Xdiag": ["-Dsun.java.launcher.diag=true"],
    "-Xlog": ["-Xlog:all"],
    "-client": [],
    "-noverify": ["-Xverify:none"],
    "-server": [],
    "-verbosegc": ["-verbose:gc"],
}

HELP = ("--help", "--help-extra", "-help", "-h", "-?", "-X")

UNSUPPORTED = (
    "--full-version",
    "--validate-modules",
    "-Xinternalversion",
    "-fullversion",
    "-splash",
)

#: Old spellings, to which a size is joined.
DEPRECATED = {"-ms": "-Xms", "-mx": "-Xmx", "-ss": "-Xss"}

_NOT_IN_VARIABLE = ("-jar", "-m", "--module", "--dry-run", "-version", "--version", *HELP)
_OPTIONS_FILE = "-XX:VMOptionsFile="


class CommandLine:
    """A parsed command line. Parsing raises Stop, and prints notes and warnings as `java` does."""

    def __init__(self, arguments: list[str], environment: Mapping[str, str]) -> None:
        self.options = Options()
        #: Whether `options.main` is a source file, which must be compiled before the VM starts.
        self.runs_source = False
        #: The value of `--source`.
        self.source_version = ""
        self._vm_words: list[str] = []

        if "CLASSPATH" in environment:
            self._set_class_path(environment["CLASSPATH"])
        words = Words(arguments)
        if "JDK_JAVA_OPTIONS" in environment:
            words.expands_files = self._parse_launcher_variable(environment["JDK_JAVA_OPTIONS"])
        self._parse_options(words)
        self._describe_program(words.rest())
        vm_words = [
            *_vm_variable("JAVA_TOOL_OPTIONS", environment),
            *self._vm_words,
            *_vm_variable("_JAVA_OPTIONS", environment),
        ]
        apply_vm_options(self.options, [word for each in vm_words for word in _included(each)])
        if not self.options.launch_mode and not self._only_answers():
            raise Stop(_usage())

    def _parse_launcher_variable(self, text: str) -> bool:
        """Returns whether argument files are still expanded afterwards."""
        where = "in environment variable JDK_JAVA_OPTIONS"
        say(STDERR, f"NOTE: Picked up JDK_JAVA_OPTIONS: {text}")
        split = split_variable(text)
        if split is None:
            raise Stop(f"Error: Unmatched quote {where}")
        words = Words(split)
        while (word := words.take()) is not None:
            if not word.startswith("-"):
                raise Stop(f"Error: Cannot specify main class {where}")
            if word.partition("=")[0] in _NOT_IN_VARIABLE:
                raise Stop(f"Error: Option {word} is not allowed {where}")
            self._parse_option(word, words)
        return words.expands_files

    def _parse_options(self, words: Words) -> None:
        """Consumes the words up to and including the program's name."""
        options = self.options
        while options.launch_mode != LAUNCH_MODULE and not self._only_shows_version():
            word = words.take()
            if word is None:
                if options.launch_mode == LAUNCH_JAR:
                    raise Stop("Error: -jar requires jar file specification")
                return
            if not word.startswith("-"):
                options.main = word
                options.launch_mode = options.launch_mode or LAUNCH_CLASS
                return
            self._parse_option(word, words)

    def _parse_option(self, word: str, words: Words) -> None:
        name, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if name in WITH_VALUE:
            long_name, missing = WITH_VALUE[name]
            if not equals:
                following = words.take()
                if following is None or following.startswith("-"):
                    raise Stop(f"Error: {name} requires {missing}")
                value = following
            if not value and long_name != "--class-path":
                raise Stop(f"Error: {word} requires {missing}")
            self._set_value(long_name, value)
        elif word == "-jar":
            self.options.launch_mode = LAUNCH_JAR
        elif word in VERSION_REQUESTS:
            self.options.show_version = VERSION_REQUESTS[word]
        elif word in HELP:
            usage = _usage()
            raise Stop(stdout=usage, status=0) if word.startswith("--") else Stop(usage, status=0)
        elif word == "--disable-@files":
            words.expands_files = False
        elif word == "--dry-run":
            self.options.dry_run = True
        elif word == "--list-modules":
            self.options.module_query = ["listModules"]
        elif word.partition(":")[0] == "-XshowSettings":
            self.options.show_settings = word
        elif word[:3] in DEPRECATED and word[3:4].isdigit():
            notice = "option is deprecated and may be removed in a future release."
            say(STDERR, f"Warning: {word[:3]} {notice}")
            self._vm_words.append(DEPRECATED[word[:3]] + word[3:])
        elif name.partition(":")[0] in UNSUPPORTED:
            raise Stop(f"Error: jitvm does not support {word}")
        else:
            self._vm_words += ALIASES.get(word, [word])

    def _set_value(self, name: str, value: str) -> None:
        if name == "--class-path":
            self._set_class_path(value)
        elif name == "--describe-module":
            self.options.module_query = ["describeModule", value]
        elif name == "--source":
            self.source_version = value
        elif name == "--module":
            self.options.launch_mode = LAUNCH_MODULE
            self.options.main = value
            self._vm_words.append(f"-Djdk.module.main={value.partition('/')[0]}")
        else:
            self._vm_words.append(f"{name}={value}")

    def _set_class_path(self, path: str) -> None:
        self._vm_words.append(f"-Djava.class.path={expand_wildcards(path)}")

    def _only_shows_version(self) -> bool:
        return self.options.show_version is not None and not self.options.show_version.then_run

    def _only_answers(self) -> bool:
        """Whether the command line asks a question in place of running a program."""
        return self._only_shows_version() or bool(self.options.module_query)

    def _describe_program(self, arguments: list[str]) -> None:
        options = self.options
        options.properties["java.class.path"] = ""
        options.properties["sun.java.launcher"] = "SUN_STANDARD"
        if self._only_answers():
            options.launch_mode = LAUNCH_NOTHING
        if not options.launch_mode:
            return
        options.arguments = arguments
        options.properties["sun.java.command"] = " ".join([options.main, *arguments])
        if options.launch_mode == LAUNCH_CLASS:
            self._vm_words.insert(0, "-Djava.class.path=.")
            is_source = options.main.endswith(".java") and os.path.isfile(options.main)
            self.runs_source = is_source or bool(self.source_version)
        elif self.source_version:
            other = "-jar" if options.launch_mode == LAUNCH_JAR else "--module"
            raise Stop(f"Error: Option {other} is not allowed with --source")
        elif options.launch_mode == LAUNCH_JAR:
            check_jar(options.main)
            self._vm_words.append(f"-Djava.class.path={options.main}")


def _vm_variable(name: str, environment: Mapping[str, str]) -> list[str]:
    if name not in environment:
        return []
    say(STDERR, f"Picked up {name}: {environment[name]}")
    return _split_vm_words(environment[name], name)


def _included(word: str) -> list[str]:
    """The word, or the options in the file that it names. Such files do not nest."""
    if not word.startswith(_OPTIONS_FILE):
        return [word]
    path = word.removeprefix(_OPTIONS_FILE)
    if not os.path.exists(path):
        raise bad_vm_option(f"Could not open options file '{path}'")
    words = _split_vm_words(read_option_file(path), path)
    if any(each.startswith(_OPTIONS_FILE) for each in words):
        raise bad_vm_option(f"The VM options file '{path}' may not refer to a VM options file.")
    return words


def _split_vm_words(text: str, origin: str) -> list[str]:
    words = split_variable(text)
    if words is None:
        raise bad_vm_option(f"Unmatched quote in {origin}")
    return words


def _usage() -> str:
    with open(os.path.join(os.path.dirname(__file__), "usage.txt"), "rb") as file:
        return file.read().decode().rstrip()

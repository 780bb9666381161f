"""`jitvm Foo.java`: end to end, which passes on `java` too, and then the cache of classes."""

import os
from pathlib import Path

import pytest

from jitvm.cli import javac
from jitvm.cli.command_line import CommandLine
from jitvm.cli.messages import Stop
from jitvm.cli.source_cache import use_compiled_source
from tests.support.jars import class_files, jar_bytes
from tests.support.jdk import compile_java, write_files


def main(expression):
    return f"public static void main(String[] args) {{ System.out.println({expression}); }}"


TWO_FILES = {
    "src/a/b/App.java": f"package a.b; class App {{ {main('c.Helper.name()')} }}",
    "src/c/Helper.java": """package c;
        public class Helper { public static String name() { return "one"; } }""",
}

#: Name: the files, the command line, the main class and the output.
PROGRAMS = {
    "single": ({"A.java": f"class A {{ {main('args[0]')} }}"}, "A.java x", "A", "x\n"),
    "several files": (TWO_FILES, "src/a/b/App.java", "a.b.App", "one\n"),
    "compact": (
        {"A.java": "public record R(int x) {}\nvoid main() { IO.println(new R(1).x()); }"},
        "A.java",
        "A",
        "1\n",
    ),
    "misnamed": (
        {"my-tool.java": f"/* class No */ public class Tool {{ {main(2)} }}"},
        "my-tool.java",
        "Tool",
        "2\n",
    ),
    "named class": ({"B.java": f"class A {{}} class B {{ {main(3)} }}"}, "B.java", "B", "3\n"),
    "script": ({"tool": f"#!/bin/java\nclass A {{ {main(4)} }}"}, "--source 21 tool", "A", "4\n"),
    "crlf": (
        {"A.java": "class A {\r\n" + main('"""\r\na\r\n""".length()') + "\r\n}\r\n"},
        "A.java",
        "A",
        "2\n",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_runs(java, tmp_path, name):
    files, line, _, out = PROGRAMS[name]
    write_files(tmp_path, files)
    assert java(*line.split()).expect(out).err == ""


@pytest.mark.parametrize(
    "text",
    [
        'class A { int x = ""; }',
        f"\ufeffpublic class A {{ {main(1)} }}",
        "package a.b; class A {}",
        "",
    ],
    ids=["type error", "byte order mark", "wrong folder", "empty"],
)
def test_same_diagnostics_as_java(java, hotspot, tmp_path, text):
    write_files(tmp_path, {"A.java": text})
    assert java("A.java") == hotspot.run("A.java", cwd=tmp_path).expect("", 1)


@pytest.fixture
def prepare(tmp_path, monkeypatch, jdk_home):
    """Gives the main class and class folder that the launcher would hand to the VM."""
    monkeypatch.setenv("JITVM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("JAVA_HOME", str(jdk_home))
    monkeypatch.chdir(tmp_path)

    def run(line):
        command_line = CommandLine(line.split(), {})
        assert command_line.runs_source
        options = command_line.options
        use_compiled_source(options, command_line.source_version)
        return options.main, Path(options.properties["java.class.path"].split(":")[0])

    return run


@pytest.mark.parametrize("name", ["compact", "misnamed", "named class", "script"])
def test_main_class_is_chosen_and_remembered(prepare, tmp_path, name):
    files, line, main_class, _ = PROGRAMS[name]
    write_files(tmp_path, files)
    first = prepare(line)
    assert first[0] == main_class
    assert prepare(line) == first


def test_an_edit_that_keeps_size_and_time_is_noticed(prepare, tmp_path):
    write_files(tmp_path, TWO_FILES)
    prepare("src/a/b/App.java")
    helper = tmp_path / "src/c/Helper.java"
    before = helper.stat()
    helper.write_text(helper.read_text().replace("one", "two"))
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert b"two" in class_files(prepare("src/a/b/App.java")[1])["c/Helper.class"]


def test_a_changed_jar_is_noticed(prepare, tmp_path):
    write_files(tmp_path, {"A.java": f"class A {{ {main('Lib.NAME')} }}"})
    for value in ("first", "second"):
        source = f'class Lib {{ static final String NAME = "{value}"; }}'
        jar = jar_bytes(class_files(compile_java({"Lib.java": source})))
        write_files(tmp_path, {"lib.jar": jar})
        assert value.encode() in class_files(prepare("-cp lib.jar A.java")[1])["A.class"]


def test_damaged_classes_are_compiled_again(prepare, tmp_path):
    write_files(tmp_path, PROGRAMS["single"][0])
    classes = prepare("A.java")[1]
    whole = class_files(classes)
    (classes / "A.class").write_bytes(whole["A.class"][:-1])
    assert class_files(prepare("A.java")[1]) == whole


def test_source_from_a_pipe(java):
    source = f"class A {{ {main('6 * 7')} }}".encode()
    java("--source", "25", "/dev/stdin", stdin=source).expect("42\n")


def test_classes_that_others_may_write_are_not_used(prepare, tmp_path):
    write_files(tmp_path, PROGRAMS["single"][0])
    classes = prepare("A.java")[1]
    classes.parent.chmod(0o777)
    assert prepare("A.java")[1] != classes


def test_classes_that_cannot_be_cached_are_removed_at_the_end(java, jitvm, tmp_path):
    write_files(tmp_path, {**PROGRAMS["single"][0], "cache/sources": ""})
    (tmp_path / "cache/kernel").symlink_to(Path(jitvm.env["JITVM_CACHE_DIR"], "kernel"))
    (temporary := tmp_path / "temporary").mkdir()
    env = {"JITVM_CACHE_DIR": tmp_path / "cache", "JITVM_CACHE_LIMIT": 1 << 30, "TMPDIR": temporary}
    java("A.java", "x", env=env).expect("x\n")
    assert list(temporary.iterdir()) == []


def test_says_what_to_install(prepare, tmp_path, monkeypatch):
    write_files(tmp_path, PROGRAMS["single"][0])
    monkeypatch.delenv("JAVA_HOME")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(javac, "_SYSTEM_JDKS", tmp_path / "none")
    with pytest.raises(Stop, match=r"needs javac.*\nInstall a JDK 25"):
        prepare("A.java")

"""Command lines that never start the VM."""

import shlex

import pytest

from jitvm.cli.words import MAX_FILE_BYTES


@pytest.mark.parametrize(
    "line",
    [
        "-Xmx512mb Foo",
        "-Xmx1.5g Foo",
        "-Xmx Foo",
        "-Xmx0 Foo",
        "-Xmx99999999999999999999 Foo",
        "-Xmx512 Foo",
        "-Xms512 Foo",
        "-Xms1g -Xmx512m Foo",
        "-Xmn1x Foo",
        "-Xss100k Foo",
        "-Xss2g Foo",
        "-XX:+Nope Foo",
        "-XX:Nope=1 Foo",
        "-XX:SurvivorRatio=x Foo",
        "-XX:SurvivorRatio Foo",
        "-XX:+SurvivorRatio Foo",
        "-XX:PrintCompilation Foo",
        "-XX:UseG1GC=true Foo",
        "-XX:+UseG1GC=true Foo",
        "-XX:+IgnoreUnrecognizedVMOptions -XX:SurvivorRatio=x Foo",
        "-XX:VMOptionsFile=gone Foo",
        "-nope -version",
        "-Xnope Foo",
        "-eax Foo",
        "-Djava.ext.dirs=x Foo",
        "-Djava.endorsed.dirs=x Foo",
        "-Xbootclasspath:x Foo",
        "-Xbootclasspath/p:x Foo",
        "--sun-misc-unsafe-memory-access=x Foo",
        "-cp",
        "-cp -ea Foo",
        "-p",
        "-m ''",
        "--add-modules= Foo",
        "--source= Foo",
        "--finalization=nope Foo",
        "-XX:ActiveProcessorCount=x Foo",
        "-m",
        "--add-opens",
        "--source 21 -jar x",
        "--source 21 gone",
        "@gone",
        "@.",
    ],
)
def test_same_refusal_as_java(java, hotspot, tmp_path, line):
    expected = hotspot.run(*shlex.split(line), cwd=tmp_path).expect(status=1)
    assert java(*shlex.split(line)) == expected


@pytest.mark.parametrize(
    "env",
    [
        {"JDK_JAVA_OPTIONS": "Foo"},
        {"JDK_JAVA_OPTIONS": "-jar"},
        {"JDK_JAVA_OPTIONS": "--dry-run"},
        {"JDK_JAVA_OPTIONS": "--help"},
        {"JDK_JAVA_OPTIONS": '"open'},
        {"JAVA_TOOL_OPTIONS": "-cp ."},
        {"JAVA_TOOL_OPTIONS": '"open'},
    ],
    ids=str,
)
def test_same_refusal_of_a_variable(java, hotspot, tmp_path, env):
    assert java("Foo", env=env) == hotspot.run("Foo", env=env, cwd=tmp_path).expect(status=1)


def test_usage(java):
    assert java("--help").expect().out.startswith("Usage: ")
    assert java("-h").expect("").err.startswith("Usage: ")
    assert java("-ea").expect("", 1).err.startswith("Usage: ")
    assert java("-jar").expect("", 1).err.startswith("Error: -jar requires jar file specification")


@pytest.mark.parametrize("option", ["-javaagent:a.jar", "-agentlib:jdwp=help", "-Xrunjdwp:help"])
def test_agents_are_refused_by_name(java, option):
    message = f"{option}: jitvm does not support agents and debuggers"
    assert java(option, "Foo").expect("", 1).err.startswith(message)


def test_argument_file_past_the_limit(java, tmp_path):
    with open(tmp_path / "args", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    assert java("@args").expect("", 1).err == "Error: Argument file args is larger than 8 MB\n"


def test_argument_file_in_utf16(java, tmp_path):
    (tmp_path / "args").write_text("-ea Foo", "utf-16")
    assert "is not text" in java("@args").expect("", 1).err

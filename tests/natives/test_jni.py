"""A user's JNI library gets the same answers as under HotSpot."""

import re
from pathlib import Path

import pytest

from jitvm.kernel.jni.tables import NAMES
from jitvm.natives.jni.strings import whole_characters
from tests.natives.probe_library import write_library
from tests.support.jdk import compile_java


def test_the_table_is_in_the_order_of_the_header(jdk_home):
    header = (jdk_home / "include/jni.h").read_text()
    table = header.partition("struct JNINativeInterface_ {")[2].partition("};")[0]
    assert re.findall(r"JNICALL \* ?(\w+)", table) == NAMES


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    write_library(folder)
    classes = compile_java([Path(__file__).with_name("Probe.java")], "-encoding", "UTF-8")
    return [f"-Djava.library.path={folder}", "-cp", classes, "Probe", *NAMES]


def test_too_many_local_references_end_the_process_with_the_reason(jitvm, arguments):
    result = jitvm.run("-Xint", "-Dhoard=true", *arguments).expect("[kept]\n", 134)
    assert result.err.endswith("a native method holds more than a million local references\n")


def test_a_request_for_room_that_has_run_out_throws(jitvm, arguments):
    refusal = "[java.lang.OutOfMemoryError: too many local references]\n"
    jitvm.run("-Xint", "-Dfill=true", *arguments).expect(refusal * 2)


@pytest.mark.parametrize(
    "flags",
    [["-Xint"], ["-Xbatch", "-Xmx32m", "-XX:CompileThreshold=2", "-XX:CompileOnly=Probe.?"]],
    ids=["interpreted", "compiled"],
)
def test_every_family_of_functions(jitvm, hotspot, tmp_path, arguments, flags):
    expected = hotspot.run(*arguments, cwd=tmp_path).expect()
    jitvm.run(*flags, *arguments, cwd=tmp_path).expect(expected.out)


def test_a_length_that_does_not_fit_ends_at_a_whole_character():
    assert [whole_characters("aé€".encode(), room) for room in range(8)] == [0, 1, 1, 3, 3, 3, 6, 6]


@pytest.mark.parametrize(
    "flag", ["-Xint", "--enable-native-access=ALL-UNNAMED", "--illegal-native-access=deny"]
)
def test_native_access_is_checked(jitvm, hotspot, arguments, flag):
    source = 'class Loads { void main() { System.loadLibrary("probe"); } }'
    classes = compile_java({"Loads.java": source})
    line = flag, arguments[0], "-cp", f"{arguments[2]}:{classes}", "Loads"
    assert jitvm.run(*line) == hotspot.run(*line)

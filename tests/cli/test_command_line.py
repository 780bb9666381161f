"""What the parser makes of a command line, without starting the VM."""

import os
import shlex
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jitvm.cli import command_line, flags, main, vm_options
from jitvm.cli.command_line import CommandLine
from jitvm.cli.messages import Stop
from jitvm.cli.words import split_argument_file
from jitvm.runtime.options import LAUNCH_MODULE, LAUNCH_NOTHING, Options
from tests.support.vm import REPOSITORY, Vm


def parse(line, **environment):
    return CommandLine(shlex.split(line), environment).options


@pytest.mark.parametrize(
    ("words", "attribute", "value"),
    [
        ("-Xmx512m", "max_heap", 512 << 20),
        ("-Xmx1G", "max_heap", 1 << 30),
        ("-Xmx536870912", "max_heap", 512 << 20),
        ("-Xmx1g -XX:MaxHeapSize=0x4000000", "max_heap", 64 << 20),
        ("-mx64m", "max_heap", 64 << 20),
        ("-XX:+ZGenerational -XX:ActiveProcessorCount=-1", "processor_count", 0),
        ("-XX:-UseContainerSupport", "heeds_containers", False),
        ("-Xms8m", "initial_heap", 8 << 20),
        ("-Xmn2m", "young_size", 2 << 20),
        ("-Xss512k", "stack_size", 512 << 10),
        ("-XX:ThreadStackSize=512", "stack_size", 512 << 10),
        ("-XX:MaxMetaspaceSize=28m", "max_metaspace", 28 << 20),
        ("-XX:MaxTenuringThreshold=16", "max_tenuring_threshold", 15),
        ("-XX:CompileThreshold=1000", "compile_threshold", 1000),
        ("-XX:CompileOnly=Foo::bar*", "compile_only", "Foo.bar*"),
        ("-XX:DisablePass=a,b -XX:DisablePass=c", "disabled_passes", ["a", "b", "c"]),
        ("-XX:-BackgroundCompilation", "batch", True),
        ("-XX:-UseCodeCache", "code_cache", False),
        ("-XX:+Stress -XX:-Stress", "stress", False),
        ("-Xshare:off", "snapshot", False),
        ("-Xint", "interpret_only", True),
        ("-noverify", "verify", False),
        ("-Xlog:gc*", "log_gc", True),
        ("-Xlog:gc:file=gc.log", "log_gc", False),
        ("-Xlog:gc,class+load=info", "verbose_class", True),
        ("-Xbootclasspath/a:a:b -Xbootclasspath/a:c", "boot_class_path", ["a", "b", "c"]),
        ("-ea -da:p... -ea:p.C", "assertions", [("", True), ("p...", False), ("p.C", True)]),
        ("-server -cp x -Da -p y", "vm_arguments", ["-Da", "--module-path=y"]),
    ],
)
def test_option(words, attribute, value):
    assert getattr(parse(f"{words} Foo"), attribute) == value


def test_tables_name_real_attributes():
    named = {row[0] for row in [*flags.SWITCHES.values(), *flags.NUMBERS.values()]}
    named |= {attribute for settings in vm_options.EXACT.values() for attribute in settings}
    assert named <= set(vars(Options()))


def test_docs_list_every_option():
    page = (REPOSITORY / "docs/options.md").read_text()
    words = [*vm_options.EXACT, *vm_options.PREFIXED, *command_line.WITH_VALUE]
    words += [*command_line.VERSION_REQUESTS, *command_line.ALIASES, *command_line.UNSUPPORTED]
    words += [*command_line.HELP, *flags.SWITCHES, *flags.NUMBERS, *flags.VALUES]
    words += [*command_line.DEPRECATED, *flags.OBSOLETE]
    assert [word for word in [*words, *flags.WITHOUT_EFFECT] if word.rstrip("=:") not in page] == []


def test_module_options_become_properties():
    options = parse("-p mods --add-opens a/b=c --add-opens=d/e=f -Djdk.module.path=no -m a/b.C -x")
    assert (options.launch_mode, options.main) == (LAUNCH_MODULE, "a/b.C")
    assert options.arguments == ["-x"]
    assert options.properties == {
        "java.class.path": "",
        "jdk.module.addopens.0": "a/b=c",
        "jdk.module.addopens.1": "d/e=f",
        "jdk.module.main": "a",
        "jdk.module.path": "mods",
        "sun.java.command": "a/b.C -x",
        "sun.java.launcher": "SUN_STANDARD",
    }


def test_version_ends_the_command_line():
    options = parse("-jar -version -nope")
    assert (options.launch_mode, options.show_version.to_stderr) == (LAUNCH_NOTHING, True)


def test_priority_of_variables():
    variables = {
        "JAVA_TOOL_OPTIONS": "-Da=1",
        "JDK_JAVA_OPTIONS": "-Da=2",
        "_JAVA_OPTIONS": "-Da=4",
    }
    assert parse("-Da=3 Foo", **variables).vm_arguments == ["-Da=1", "-Da=2", "-Da=3", "-Da=4"]


@pytest.mark.parametrize("flag", ["+ShowHiddenFrames", "hashCode=2"])
def test_flag_that_would_change_behaviour_is_ignored_with_a_warning(flag, capfd):
    assert parse(f"-XX:{flag} Foo").main == "Foo"
    assert "which jitvm does not support" in capfd.readouterr().err


def test_flag_that_asks_for_output_is_not_ignored_in_silence(capfd):
    parse("-XX:+PrintFlagsFinal -XX:-HeapDumpOnOutOfMemoryError -XX:+UseZGC Foo")
    warning = "jitvm warning: Ignoring option PrintFlagsFinal, which jitvm does not support"
    assert capfd.readouterr().err == warning + "\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a  b\tc\r\nd", ["a", "b", "c", "d"]),
        ('a \'b "c\' "" d', ["a", 'b "c', "", "d"]),
        ('"x\\ty\\q" x\\ty', ["x\tyq", "x\\ty"]),
        ('"a\\\r\n    b" c', ["ab", "c"]),
        ('"open\nnext', ["open", "next"]),
        ("a #b\nc#d\n'#'", ["a", "#"]),
    ],
)
def test_argument_file_syntax(text, words):
    assert split_argument_file(text) == words


def test_argument_files_do_not_nest_and_may_have_a_bom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "args").write_bytes(b"\xef\xbb\xbf-Da=1\r\n@args\r\n")
    options = parse("@args")
    assert (options.properties["a"], options.main) == ("1", "@args")
    assert parse("@@args").main == parse("--disable-@files @args").main == "@args"


STEMS = [*vm_options.PREFIXED, *command_line.WITH_VALUE, "-jar", "-XX:", "-XX:+"]
STEMS += [f"-XX:{name}=" for name in [*flags.NUMBERS, *flags.VALUES]]
TAILS = st.text("019xkG+-_=:,. ²é\udcff", max_size=6)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(STEMS), TAILS).map("".join), max_size=3))
def test_any_command_line_is_parsed_or_refused(words):
    try:
        assert CommandLine([*words, "Foo"], {}).options.launch_mode != LAUNCH_NOTHING
    except Stop as stop:
        assert stop.status == 1
        assert stop.stderr or stop.stdout


def test_other_platforms_get_a_clear_message(monkeypatch, capfd):
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(["Linux", "", "", "", "aarch64"]))
    with pytest.raises(SystemExit) as stopped:
        main.main()
    assert stopped.value.code == 1
    assert "only on Linux x86-64" in capfd.readouterr().err


@pytest.mark.parametrize("given_value", [None, "C", "C.UTF-8"])
def test_locale_coercion_is_undone(given_value):
    script = (
        "import os; from jitvm.cli.environment import undo_locale_coercion as undo; undo();"
        "os.execvp('sh', ['sh', '-c', 'echo ${LC_CTYPE-None}'])"
    )
    env = {"LANG": "C", "LC_ALL": None, "LC_CTYPE": given_value}
    Vm((sys.executable, "-c", script), env).run(cwd=REPOSITORY).expect(f"{given_value}\n")


def test_parsing_imports_nothing_slow():
    script = (
        "import sys, jitvm.cli.main as main; main.CommandLine(['-XX:+UseG1GC', 'Foo'], {});"
        "print(*sys.modules)"
    )
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", script], cwd=REPOSITORY, text=True
    )
    slow = {"argparse", "collections", "enum", "pathlib", "re", "subprocess", "typing"}
    assert slow.isdisjoint(output.split())

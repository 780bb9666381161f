"""The options that `java` hands to the VM. Each is one word, and a later one beats an earlier.

`EXACT` and `PREFIXED` together are the whole list; `flags` has those that begin with `-XX:`.
"""

from __future__ import annotations

from jitvm.cli import flags
from jitvm.cli.messages import bad_vm_option, failed_initialization, warn
from jitvm.runtime.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    #: Takes the options, the prefix that matched, and the rest of the word.
    Handler = Callable[[Options, str, str], None]

_MIN_MAX_HEAP = 2 << 20
_MIN_INITIAL_HEAP = 1 << 20
_MIN_STACK_SIZE = 136 << 10
_MAX_AGE = 15

_LAUNCHER_PROPERTIES = ("-Djava.class.path=", "-Dsun.java.command=", "-Dsun.java.launcher=")

_SIZES = {
    "-Xmx": ("max_heap", "maximum heap size", 1),
    "-Xms": ("initial_heap", "initial heap size", 0),
    "-Xmn": ("young_size", "initial young generation size", 1),
    "-Xss": ("stack_size", "thread stack size", 0),
}

# The library's module system reads these properties. A name that ends in a dot gets a number.
_MODULE_PROPERTIES = {
    "--add-exports=": "jdk.module.addexports.",
    "--add-modules=": "jdk.module.addmods.",
    "--add-opens=": "jdk.module.addopens.",
    "--add-reads=": "jdk.module.addreads.",
    "--enable-native-access=": "jdk.module.enable.native.access.",
    "--illegal-native-access=": "jdk.module.illegal.native.access",
    "--limit-modules=": "jdk.module.limitmods",
    "--module-path=": "jdk.module.path",
    "--patch-module=": "jdk.module.patch.",
    "--upgrade-module-path=": "jdk.module.upgrade.path",
}

_REMOVED_PROPERTIES = {
    "java.ext.dirs": " Use -classpath instead.",
    "java.endorsed.dirs": (
        "Endorsed standards and standalone APIs\n"
        "in modular form will be supported via the concept of upgradeable modules."
    ),
}

_MANAGEMENT_AGENT = ("com.sun.management.jmxremote", "com.sun.management.jmxremote.port")

_LOG_TAGS = {"gc": "log_gc", "gc*": "log_gc", "class+load": "verbose_class"}


def _set_property(options: Options, prefix: str, setting: str) -> None:
    name, _, value = setting.partition("=")
    if name in _REMOVED_PROPERTIES and value not in ("", '""'):
        advice = _REMOVED_PROPERTIES[name]
        raise bad_vm_option(stdout=f"{prefix}{setting} is not supported. {advice}")
    if f"{name}.".startswith(tuple(n.rstrip(".") + "." for n in _MODULE_PROPERTIES.values())):
        warn(f"Ignoring {prefix}{name}: the name is reserved for internal use")
    else:
        options.properties[name] = value
    if name in _MANAGEMENT_AGENT:
        warn(f"{prefix}{name} starts no management agent, which jitvm does not support")


def _set_size(options: Options, prefix: str, text: str) -> None:
    attribute, description, least = _SIZES[prefix]
    size = flags.parse_size(text)
    invalid = f"Invalid {description}: {prefix}{text}"
    if size is None or size < least:
        raise bad_vm_option(invalid)
    if attribute == "stack_size" and size > flags.MAX_STACK_SIZE:
        raise bad_vm_option(
            f"{invalid}\nThe specified size exceeds the maximum representable size."
        )
    setattr(options, attribute, size)


def _set_module_property(options: Options, prefix: str, value: str) -> None:
    name = _MODULE_PROPERTIES[prefix]
    if prefix == "--patch-module=" and value.startswith(("java.", "jdk.")):
        raise bad_vm_option(f"{prefix}{value}: jitvm cannot patch the JDK's own modules")
    if name.endswith("."):
        name += str(sum(key.startswith(name) for key in options.properties))
    options.properties[name] = value


def _set_unsafe_memory_access(options: Options, prefix: str, value: str) -> None:
    if value not in ("allow", "warn", "debug", "deny"):
        raise bad_vm_option(f"Value specified to {prefix[:-1]} not recognized: '{value}'")
    options.properties["sun.misc.unsafe.memory.access"] = value


def _set_finalization(options: Options, prefix: str, value: str) -> None:
    if value not in ("disabled", "enabled"):
        raise bad_vm_option(
            f"Invalid finalization value '{value}', must be 'disabled' or 'enabled'."
        )
    options.finalizes = value == "enabled"


def _append_boot_class_path(options: Options, prefix: str, path: str) -> None:
    options.boot_class_path += filter(None, path.split(":"))
    options.properties["jdk.boot.class.path.append"] = ":".join(options.boot_class_path)


def _add_assertion_rule(options: Options, prefix: str, target: str) -> None:
    options.assertions.append((target, prefix.startswith("-e")))


def _set_logging(options: Options, prefix: str, setting: str) -> None:
    """Takes `tags[=level],...[:output]`. Only standard output is supported."""
    selections, _, rest = setting.partition(":")
    if selections == "disable":
        options.log_gc = options.verbose_class = False
        return
    to_stdout = rest.partition(":")[0] in ("", "stdout")
    for selection in selections.split(","):
        tags, _, level = selection.partition("=")
        is_on = level not in ("off", "error", "warning")
        if tags in _LOG_TAGS and to_stdout:
            setattr(options, _LOG_TAGS[tags], is_on)
        elif is_on:
            warn(f"Ignoring {prefix}{selection}: jitvm logs only gc and class+load, to stdout")


def _tune(options: Options, prefix: str, rest: str) -> None:
    """For what only tunes HotSpot."""


def _ignore(options: Options, prefix: str, rest: str) -> None:
    warn(f"Ignoring option {prefix}{rest}, which jitvm does not support")


def _refuse_removed(options: Options, prefix: str, rest: str) -> None:
    raise bad_vm_option(stdout=f"{prefix[:-1]} is no longer a supported option.")


def _refuse_agent(options: Options, prefix: str, rest: str) -> None:
    raise bad_vm_option(f"{prefix}{rest}: jitvm does not support agents and debuggers")


_ASSERTION_SWITCHES = ("-ea", "-enableassertions", "-da", "-disableassertions")

#: Word: the attributes of Options that it sets. A word that sets none has no meaning here.
EXACT: dict[str, dict[str, object]] = {
    "--enable-preview": {"enable_preview": True},
    "-Xbatch": {"batch": True},
    "-Xcomp": {"interpret_only": False, "batch": True, "compile_threshold": 1},
    "-Xint": {"interpret_only": True},
    "-Xmixed": {"interpret_only": False},
    "-Xnoclassgc": {"unloads_classes": False},
    "-Xrs": {"leaves_signals": True},
    "-Xshare:auto": {"snapshot": True},
    "-Xshare:off": {"snapshot": False},
    "-Xshare:on": {"snapshot": True},
    "-Xverify": {"verify": True},
    "-Xverify:all": {"verify": True},
    "-Xverify:none": {"verify": False},
    "-Xverify:remote": {"verify": True},
    "-disablesystemassertions": {"system_assertions": False},
    "-dsa": {"system_assertions": False},
    "-enablesystemassertions": {"system_assertions": True},
    "-esa": {"system_assertions": True},
    "-verbose": {"verbose_class": True},
    "-verbose:class": {"verbose_class": True},
    "-verbose:gc": {"log_gc": True},
    "-Xcheck:jni": {},
    "-Xdebug": {},
}

#: The first prefix that matches takes the word.
PREFIXED: dict[str, Handler] = {
    "-D": _set_property,
    **dict.fromkeys(_SIZES, _set_size),
    **dict.fromkeys(_MODULE_PROPERTIES, _set_module_property),
    **{f"{switch}:": _add_assertion_rule for switch in _ASSERTION_SWITCHES},
    "--sun-misc-unsafe-memory-access=": _set_unsafe_memory_access,
    "-Xbootclasspath/a:": _append_boot_class_path,
    "-Xlog:": _set_logging,
    "--finalization=": _set_finalization,
    "-Xmaxf": _tune,
    "-Xminf": _tune,
    "--illegal-access=": _ignore,
    "-Xloggc:": _ignore,
    "-verbose:": _ignore,
    "-Xbootclasspath:": _refuse_removed,
    "-Xbootclasspath/p:": _refuse_removed,
    "-Xrun": _refuse_agent,
    "-agentlib:": _refuse_agent,
    "-agentpath:": _refuse_agent,
    "-javaagent:": _refuse_agent,
}


def apply_vm_options(options: Options, words: list[str]) -> None:
    # This one flag also covers the words before it.
    switches = [word for word in words if word[len("-XX:+") :] == flags.IGNORE_UNRECOGNIZED]
    ignore_unknown = bool(switches) and switches[-1].startswith("-XX:+")
    for word in words:
        _apply(options, word, ignore_unknown=ignore_unknown)
    options.vm_arguments = [word for word in words if not word.startswith(_LAUNCHER_PROPERTIES)]
    options.max_tenuring_threshold = min(options.max_tenuring_threshold, _MAX_AGE)
    _check_sizes(options)


def _apply(options: Options, word: str, *, ignore_unknown: bool) -> None:
    if word in EXACT:
        for attribute, value in EXACT[word].items():
            setattr(options, attribute, value)
    elif word in _ASSERTION_SWITCHES:
        _add_assertion_rule(options, word, "")
    elif word.startswith("-XX:"):
        flags.apply_flag(options, word.removeprefix("-XX:"), ignore_unknown=ignore_unknown)
    elif prefix := next(filter(word.startswith, PREFIXED), None):
        PREFIXED[prefix](options, prefix, word.removeprefix(prefix))
    elif not ignore_unknown:
        raise bad_vm_option(f"Unrecognized option: {word}")


def _check_sizes(options: Options) -> None:
    if 0 < options.stack_size < _MIN_STACK_SIZE:
        least = f"Specify at least {_MIN_STACK_SIZE >> 10}k"
        raise bad_vm_option(stdout=f"\nThe Java thread stack size specified is too small. {least}")
    if 0 < options.max_heap < options.initial_heap:
        raise failed_initialization(
            "Initial heap size set to a larger value than the maximum heap size"
        )
    if 0 < options.max_heap < _MIN_MAX_HEAP:
        raise failed_initialization("Too small maximum heap")
    if 0 < options.initial_heap < _MIN_INITIAL_HEAP:
        raise failed_initialization("Too small initial heap")

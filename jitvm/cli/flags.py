"""The `-XX:` flags: those that jitvm obeys, and HotSpot's, which it accepts so that scripts run.

A flag of HotSpot's that asks for output, or changes what a program observes, is obeyed or else
ignored with a warning. One that only tunes is ignored in silence.
"""

from __future__ import annotations

import os

from jitvm.cli.messages import bad_vm_option, warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.options import Options

IGNORE_UNRECOGNIZED = "IgnoreUnrecognizedVMOptions"
MAX_STACK_SIZE = 1 << 30
_MAX_SIZE = (1 << 64) - 1
_MAX_INT = (1 << 31) - 1
_UNITS = {"k": 10, "m": 20, "g": 30, "t": 40}

#: Flag: the attribute of Options, and what `+` sets it to.
SWITCHES = {
    "BackgroundCompilation": ("batch", False),
    "BytecodeVerificationRemote": ("verify", True),
    "ClassUnloading": ("unloads_classes", True),
    "CrashOnOutOfMemoryError": ("crash_on_out_of_memory", True),
    "DisableExplicitGC": ("ignores_gc_requests", True),
    "ExitOnOutOfMemoryError": ("exit_on_out_of_memory", True),
    "MaxFDLimit": ("raises_file_limit", True),
    "PerfMap": ("perf_map", True),
    "PrintAssembly": ("print_assembly", True),
    "PrintCompilation": ("print_compilation", True),
    "PrintGC": ("log_gc", True),
    "PrintGCDetails": ("log_gc", True),
    "PrintIR": ("print_ir", True),
    "RecordCompilations": ("record_compilations", True),
    "ReduceSignalUsage": ("leaves_signals", True),
    "ShowCodeDetailsInExceptionMessages": ("describe_nulls", True),
    "StackTraceInThrowable": ("records_traces", True),
    "Stress": ("stress", True),
    "UseCodeCache": ("code_cache", True),
    "UseCompiler": ("interpret_only", False),
    "UseContainerSupport": ("heeds_containers", True),
}

#: Flag: the attribute of Options, the least and greatest values, and the unit.
NUMBERS = {
    "BatchEffort": ("batch_effort", 1, 3, 1),
    "CompileThreshold": ("compile_threshold", 0, (1 << 30) - 1, 1),
    "InitialHeapSize": ("initial_heap", 0, _MAX_SIZE, 1),
    "MaxHeapSize": ("max_heap", 1, _MAX_SIZE, 1),
    "MaxJavaStackTraceDepth": ("trace_depth", 0, (1 << 30) - 1, 1),
    "MaxMetaspaceSize": ("max_metaspace", 0, _MAX_SIZE, 1),
    "MaxNewSize": ("young_size", 0, _MAX_SIZE, 1),
    "MaxRAM": ("max_ram", 0, _MAX_SIZE, 1),
    "MaxTenuringThreshold": ("max_tenuring_threshold", 0, 16, 1),
    "NewSize": ("young_size", 0, _MAX_SIZE, 1),
    "SoftRefLRUPolicyMSPerMB": ("soft_milliseconds", 0, _MAX_SIZE >> 1, 1),
    "SurvivorRatio": ("survivor_ratio", 1, _MAX_SIZE - 2, 1),
    "ThreadStackSize": ("stack_size", 0, MAX_STACK_SIZE >> 10, 1 << 10),
}


def parse_size(text: str) -> int | None:
    """A decimal or `0x` number with an optional unit k, m, g or t; None if it is malformed."""
    text = text.lower()
    shift = _UNITS.get(text[-1:], 0)
    digits = text[:-1] if shift else text
    base, alphabet = (16, "0123456789abcdef") if digits.startswith("0x") else (10, "0123456789")
    digits = digits.removeprefix("0x")
    if not 0 < len(digits) <= 20 or digits.strip(alphabet):
        return None
    size = int(digits, base) << shift
    return size if size <= _MAX_SIZE else None


def _set_compile_only(options: Options, pattern: str) -> bool:
    options.compile_only = pattern.replace("::", ".")
    return True


def _set_record_file(options: Options, path: str) -> bool:
    options.record_file = path
    return bool(path)


def _disable_passes(options: Options, names: str) -> bool:
    options.disabled_passes += filter(None, names.split(","))
    return True


def _parse_int(text: str) -> int | None:
    size = parse_size(text.removeprefix("-"))
    return None if size is None or size > _MAX_INT else -size if text[0] == "-" else size


def _set_processor_count(options: Options, text: str) -> bool:
    count = _parse_int(text)
    options.processor_count = max(count or 0, 0)
    return count is not None


def _widen_box_cache(options: Options, text: str) -> bool:
    highest = parse_size(text)
    options.properties["java.lang.Integer.IntegerCache.high"] = str(highest)
    return highest is not None and highest <= _MAX_INT


def _add_out_of_memory_command(options: Options, command: str) -> bool:
    options.on_out_of_memory = ";".join(filter(None, [options.on_out_of_memory, command]))
    return True


def _limit_direct_memory(options: Options, text: str) -> bool:
    size = parse_size(text)
    options.properties["sun.nio.MaxDirectMemorySize"] = str(size)
    return size is not None


def _set_ram_percentage(options: Options, text: str) -> bool:
    if not (text.isascii() and text.replace(".", "", 1).isdigit()):
        return False
    options.max_ram_percentage = float(text)
    return options.max_ram_percentage <= 100


#: Flag: a function that applies the value and tells whether it was well formed.
VALUES = {
    "ActiveProcessorCount": _set_processor_count,
    "AutoBoxCacheMax": _widen_box_cache,
    "CompileOnly": _set_compile_only,
    "DisablePass": _disable_passes,
    "MaxDirectMemorySize": _limit_direct_memory,
    "MaxRAMPercentage": _set_ram_percentage,
    "OnOutOfMemoryError": _add_out_of_memory_command,
    "RecordFile": _set_record_file,
}

#: How the names begin of flags that do more than tune, so that silence would mislead.
WITHOUT_EFFECT = (
    "AOTCacheOutput", "AOTConfiguration", "AbortVMOnException", "AllowParallelDefineClass",
    "ArchiveClassesAtExit", "DiagnoseSyncOnValueBasedClasses", "DisplayVMOutputToStderr", "Dump",
    "EnableJVMCI", "HeapDumpAfterFullGC", "HeapDumpBeforeFullGC", "HeapDumpOnOutOfMemoryError",
    "LogCompilation", "LogVMOutput", "ManagementServer", "MaxJNILocalCapacity", "OnError",
    "PauseAt", "Print", "RelaxAccessControlCheck", "RestoreMXCSROnJNICalls", "SelfDestructTimer",
    "ShowHiddenFrames", "StartFlightRecording", "Trace", "UseEpsilonGC", "WhiteBoxAPI", "hashCode",
)  # fmt: skip

#: Flags that HotSpot 25 still takes in any form, with the version that took their meaning away.
OBSOLETE = {
    "DumpSharedSpaces": 19,
    "DynamicDumpSharedSpaces": 19,
    "MetaspaceReclaimPolicy": 21,
    "PerfDataSamplingInterval": 25,
    "RequireSharedSpaces": 19,
    "UseLinuxPosixThreadCPUClocks": 25,
    "UseSharedSpaces": 19,
    "ZGenerational": 24,
    "ZMarkStackSpaceLimit": 25,
}


def apply_flag(options: Options, flag: str, *, ignore_unknown: bool) -> None:
    """Applies `+Name`, `-Name` or `Name=value`."""
    sign = flag[:1] if flag.startswith(("+", "-")) else ""
    setting = flag[len(sign) :]
    name, equals, value = setting.partition("=")
    if name.startswith("StartFlightRecording"):  # its settings may follow a colon, or nothing
        name, sign, equals = "StartFlightRecording", "", "="
    if name in OBSOLETE:
        warn(f"Ignoring option {name}; support was removed in {OBSOLETE[name]}.0")
        return
    is_switch = _is_switch(name)
    if is_switch is None:
        if ignore_unknown:
            return
        raise bad_vm_option(f"Unrecognized VM option '{setting}'")
    if is_switch and not sign:
        raise bad_vm_option(f"Missing +/- setting for VM option '{setting}'")
    if sign and not is_switch:
        raise bad_vm_option(f"Unexpected +/- setting in VM option '{setting}'")

    improper = f"Improperly specified VM option '{setting}'"
    if is_switch == bool(equals):
        raise bad_vm_option(improper)
    if name in SWITCHES:
        attribute, when_on = SWITCHES[name]
        setattr(options, attribute, when_on == (sign == "+"))
    elif name in NUMBERS:
        attribute, least, most, unit = NUMBERS[name]
        number = parse_size(value)
        if number is None:
            raise bad_vm_option(improper)
        if not least <= number <= most:
            allowed = f"is outside the allowed range [ {least} ... {most} ]"
            raise bad_vm_option(f"{name}={number} {allowed}\n{improper}")
        setattr(options, attribute, number * unit)
    elif name in VALUES:
        if not VALUES[name](options, value):
            raise bad_vm_option(improper)
    elif name.startswith(WITHOUT_EFFECT) and sign != "-" and name != "PrintWarnings":
        warn(f"Ignoring option {name}, which jitvm does not support")


def _is_switch(name: str) -> bool | None:
    """Whether the flag takes a sign rather than a value; None if there is no such flag."""
    if name in SWITCHES or name == IGNORE_UNRECOGNIZED:
        return True
    if name in NUMBERS or name in VALUES:
        return False
    with open(os.path.join(os.path.dirname(__file__), "hotspot_flags.txt"), "rb") as file:
        known = file.read().split()
    if b"+" + os.fsencode(name) in known:
        return True
    return False if os.fsencode(name) + b"=" in known else None

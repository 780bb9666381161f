"""What a command line asks of the VM. The launcher fills it in; the VM only reads it.

Sizes are in bytes. Where a comment says so, 0 leaves the choice to the VM.
"""

from __future__ import annotations

# The launch modes of sun.launcher.LauncherHelper.checkAndLoadMain.
LAUNCH_NOTHING = 0
LAUNCH_CLASS = 1
LAUNCH_JAR = 2
LAUNCH_MODULE = 3


class VersionRequest:
    """`-version` and its kin: where the library prints its version, and what happens next."""

    __slots__ = ("to_stderr", "then_run")

    def __init__(self, *, to_stderr: bool, then_run: bool) -> None:
        self.to_stderr = to_stderr
        self.then_run = then_run


class Options:
    """Every setting of one run, with its default."""

    def __init__(self) -> None:
        # -- The program
        #: LAUNCH_NOTHING only with a module query, or a version request that does not go on.
        self.launch_mode = LAUNCH_NOTHING
        #: The class name, jar file or `module[/class]`, as the user wrote it.
        self.main = ""
        #: Arguments for `main`. Like all text here, `os.fsencode` gives back the user's bytes.
        self.arguments: list[str] = []
        #: The system properties that the command line gives: -D, java.class.path,
        #: sun.java.command, sun.java.launcher, jdk.module.* and jdk.boot.class.path.append.
        self.properties: dict[str, str] = {}
        #: The VM's own options, as RuntimeMXBean.getInputArguments reports them.
        self.vm_arguments: list[str] = []
        #: Folders and jars that the bootstrap loader searches after the JDK's image.
        self.boot_class_path: list[str] = []
        self.show_version: VersionRequest | None = None
        #: The whole `-XshowSettings` word, if there is one.
        self.show_settings = ""
        #: In place of a program: a method of the library's launcher, and then its arguments.
        self.module_query: list[str] = []
        #: Load the main class, but do not run it.
        self.dry_run = False
        #: A folder that the launcher made for this run alone, to be removed at its end.
        self.temporary_folder = ""

        # -- The process
        #: What the program is told, or 0 for the truth.
        self.processor_count = 0
        self.heeds_containers = True
        self.raises_file_limit = True
        #: Leave SIGHUP, SIGINT, SIGTERM and SIGQUIT to the system.
        self.leaves_signals = False

        # -- Memory; a size of 0 is the VM's default
        self.initial_heap = 0
        self.max_heap = 0
        self.young_size = 0
        #: The default maximum is this share of `max_ram`, or else of the machine's or container's.
        self.max_ram_percentage = 25.0
        self.max_ram = 0
        #: Eden's size over that of one survivor space.
        self.survivor_ratio = 8
        #: How many young collections an object survives before it is promoted, at most 15.
        self.max_tenuring_threshold = 15
        self.stack_size = 0
        #: 0 is no limit.
        self.max_metaspace = 0
        self.exit_on_out_of_memory = False
        self.crash_on_out_of_memory = False
        #: Shell commands for the first time that memory runs out, separated by semicolons.
        self.on_out_of_memory = ""
        self.ignores_gc_requests = False
        self.unloads_classes = True
        self.finalizes = True
        #: How long a soft reference outlives its last use, for each free megabyte.
        self.soft_milliseconds = 1000

        # -- Compilation
        self.interpret_only = False
        #: Wait for each compilation instead of interpreting meanwhile.
        self.batch = False
        #: Invocations before a method is compiled; 0 is the VM's default.
        self.compile_threshold = 0
        self.batch_effort = 0  # from 1 for hasty to 3 for thorough, if it was chosen
        #: Compile only methods whose `pkg.Class.method` matches this glob; empty is all.
        self.compile_only = ""
        self.disabled_passes: list[str] = []
        #: Reuse and store compiled code across runs.
        self.code_cache = True
        #: Start from the snapshot of the library's linked classes.
        self.snapshot = True

        # -- Classes
        #: Verify all but the JDK's own classes.
        self.verify = True
        self.enable_preview = False
        #: The -ea and -da rules as (target, enabled), in command-line order. A target is a class
        #: name with dots, a package followed by "...", "..." for the unnamed package, or "" for
        #: the default of all non-system classes.
        self.assertions: list[tuple[str, bool]] = []
        self.system_assertions = False

        # -- Diagnostics
        #: A NullPointerException says what was null.
        self.describe_nulls = True
        #: A Throwable records the stack, up to this many frames; 0 is all.
        self.records_traces = True
        self.trace_depth = 1024
        self.print_compilation = False
        self.print_ir = False
        self.print_assembly = False
        self.perf_map = False
        #: Where to write a profile at the exit, and whether it holds enough to repeat compilations.
        self.record_file = ""
        self.record_compilations = False
        #: Collect very often, poison freed space, verify the heap and force deoptimisations.
        self.stress = False
        self.log_gc = False
        self.verbose_class = False

"""The state of the one VM in a process, and the tables that lead from addresses to Python views."""

from __future__ import annotations

import os
import sys
import time
from _thread import RLock, allocate_lock, stack_size, start_new_thread

from jitvm.classfile.access import ACC_NATIVE
from jitvm.classfile.descriptors import PRIMITIVE_NAMES
from jitvm.interp.file_index import PrimitiveClasses
from jitvm.kernel.thread_layouts import MOST_MONITORS, Monitor, MonitorTable
from jitvm.machine import addresses, memory
from jitvm.machine.layouts.metadata import Itable, Method
from jitvm.machine.layouts.shared import Globals
from jitvm.runtime import jdk
from jitvm.runtime.heap import Heap
from jitvm.runtime.jimage import Image
from jitvm.runtime.kernel_image import load_kernel, reserve_address_space
from jitvm.runtime.layout import lay_out_primitive
from jitvm.runtime.loaders import JModule, Loader
from jitvm.runtime.outlines import Linking
from jitvm.runtime.perf_map import PerfMap
from jitvm.runtime.refs import Handles, Ref, read_value
from jitvm.runtime.snapshot.restore import restore
from jitvm.runtime.spaces import ClassGroup, Spaces
from jitvm.runtime.strings import STRING_MAKER, InternedStrings
from jitvm.runtime.thread import NATIVE_HEADROOM, JThread, native_allowance
from jitvm.runtime.traces import REFLECTED_METHOD, forwards_calls, frame_traits
from jitvm.runtime.upcalls import Upcalls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from jitvm.runtime.model import JClass, JMethod
    from jitvm.runtime.options import Options
    from jitvm.runtime.recording import Recorder
    from jitvm.runtime.resolution import DynamicLinker

    T = TypeVar("T")

DEFAULT_STACK_SIZE = 1 << 20
_INTRINSIC = "intrinsic:"


class VM:
    def __init__(self, options: Options) -> None:
        self.started = time.monotonic()
        self.options = options
        self.home = jdk.find_home()
        self.image = Image(jdk.image_path(self.home))
        reserve_address_space()
        self.image.map_at(addresses.IMAGE)
        self.globals = Globals(addresses.GLOBALS)
        self.globals.trace_depth = (options.trace_depth or sys.maxsize) * options.records_traces
        self.kernel = load_kernel()
        self.linking = Linking(self.kernel.symbols)
        self.perf_map = PerfMap(self.kernel.symbols) if options.perf_map else None
        self.heap = Heap(options, self.kernel)
        self.handles = Handles(addresses.HANDLES, addresses.WEAK_HANDLES, "handles_top")
        self.weak_handles = Handles(
            addresses.WEAK_HANDLES, addresses.HANDLES_END, "weak_handles_top"
        )
        self.string_of_bytes = STRING_MAKER(self.kernel.symbols["string_of_bytes"])
        self.interned = InternedStrings(self)

        monitors = MonitorTable(self.kernel.symbols["monitor_table"])
        monitors.start = monitors.top = memory.reserve(MOST_MONITORS * Monitor.SIZE)
        self.threads: dict[int, JThread] = {}
        self.free_thread_ids: list[int] = []
        self._thread_ids = iter(range(1, sys.maxsize))
        self._start_lock = RLock()
        self.upcalls = Upcalls(self)

        self.spaces = Spaces(options.max_metaspace)
        self.classes: dict[int, JClass] = {}  # by the address of their Klass
        self.unloaded_classes = 0
        self.methods: dict[int, JMethod] = {}  # those that have a view, by address
        self.made_methods: dict[int, JMethod] = {}  # those that no class file has, by address
        self.loaders: dict[int, Loader] = {}  # by the address of their Group
        self.loaders_lock = allocate_lock()  # held briefly, never across a safepoint
        self.boot = Loader(self, "boot", ClassGroup(self.spaces, permanent=True))
        self.java_base = JModule(self.boot, "java.base")
        self.early_mirrors: list[int] = []  # the root slots of those made before their module
        self.empty_itable = Itable(self.boot.group.allocate(Itable.SIZE + Itable.entries.size))
        self._primitives = {k: lay_out_primitive(self, name) for k, name in PRIMITIVE_NAMES.items()}
        for letter, cls in self._primitives.items():
            PrimitiveClasses(self.kernel.symbols["primitive_classes"]).by_letter[ord(letter)] = (
                cls.klass
            )
        self.is_assignable = memory.function_at(self.kernel.symbols["is_assignable"], 2)

        self._intrinsic_holders: set[str] | None = None
        self._services: dict[object, Any] = {}
        self.tiering: Any = None
        self.recorder: Recorder | None = None
        self.snapshot = restore(self)

    def service(self, kind: Callable[[VM], T]) -> T:
        """The VM's one instance of a class, made at first use. Its constructor runs no Java."""
        if kind not in self._services:
            with self._start_lock:
                if kind not in self._services:
                    self._services[kind] = kind(self)
        return self._services[kind]  # type: ignore[no-any-return]

    @property
    def dynamic(self) -> DynamicLinker:
        from jitvm.runtime import dynamic  # only method handles need it

        return dynamic

    def log(self, tags: str, text: str) -> None:
        """A line in the format of HotSpot's unified logging."""
        line = f"[{time.monotonic() - self.started:.3f}s][info][{tags}] {text}\n"
        os.write(1, line.encode(errors="replace"))

    # Objects

    def ref(self, address: int) -> Ref | None:
        return Ref(self, address) if address else None

    def root(self, slot: int) -> Ref | None:
        value: Ref | None = read_value(self, "L", slot)
        return value

    # Classes and methods

    def register(self, cls: JClass) -> JClass:
        self.classes[cls.klass] = cls
        cls.group.classes.append(cls)
        return cls

    def class_at(self, klass: int) -> JClass:
        cls = self.classes.get(klass)
        if cls is None and self.snapshot:
            return self.snapshot.class_at(klass)
        return cls or self.classes[klass]

    def method_at(self, address: int) -> JMethod:
        if known := self.methods.get(address) or self.made_methods.get(address):
            return known
        holder = self.class_at(Method(address).holder)
        return holder.method_number((address - holder.klass.methods) // Method.SIZE)

    def primitive(self, letter: str) -> JClass:
        return self._primitives[letter]

    def loaded_library_class(self, name: str) -> JClass | None:
        cls = self.boot.classes.get(name)
        return self.snapshot.find(name) if cls is None and self.snapshot else cls

    def library_class_names(self) -> set[str]:
        """Of the classes that the boot loader has loaded."""
        return {*self.boot.classes, *(self.snapshot.classes if self.snapshot else ())}

    def library_class(self, name: str) -> JClass:
        """A class that the boot loader is known to have loaded."""
        cls = self.loaded_library_class(name)
        if cls is None:
            raise LookupError(f"{name} is not loaded")
        return cls

    def binds_all_methods(self, cls: JClass) -> bool:
        """Whether `bind` may have work for a method of it that has code and no annotation."""
        if self._intrinsic_holders is None:
            names = (name for name in self.kernel.symbols if name.startswith(_INTRINSIC))
            self._intrinsic_holders = {name[len(_INTRINSIC) : name.index(".")] for name in names}
        name = cls.name
        return name in self._intrinsic_holders or name == REFLECTED_METHOD or forwards_calls(cls)

    def bind(self, t: JThread, method: JMethod) -> bool:
        """Readies a method for its first call. Returns whether its entry is now an intrinsic."""
        native, holder, symbols = method.native, method.holder, self.kernel.symbols
        if method.flags & ACC_NATIVE and not native.native:
            native.native = symbols["call_python_native"]
        native.traits |= frame_traits(method)
        intrinsic = holder.loader is self.boot and symbols.get(f"{_INTRINSIC}{method!r}")
        if intrinsic:
            native.entry = intrinsic
        return bool(intrinsic)

    # Threads

    def new_thread_id(self) -> int:
        try:
            return self.free_thread_ids.pop()
        except IndexError:
            return next(self._thread_ids)

    def new_thread(self, size: int = 0) -> JThread:
        return JThread(
            self, memory.aligned(size or self.options.stack_size or DEFAULT_STACK_SIZE, 4096)
        )

    def start_thread(self, t: JThread, body: Callable[[JThread], None]) -> None:
        """Runs the body on a new OS thread, attached and running, or raises OSError."""

        def run() -> None:
            t.attach()
            try:
                body(t)
            finally:
                t.detach()

        with self._start_lock:
            stack_size(native_allowance(t.stack_size) + NATIVE_HEADROOM)
            try:
                start_new_thread(run, ())
            except RuntimeError as error:
                raise OSError(error) from None

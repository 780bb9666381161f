"""A thread of the VM as Python sees it: the way to call Java, allocate, throw and block."""

from __future__ import annotations

from _thread import get_native_id

from jitvm.classfile.descriptors import parse_method
from jitvm.machine import memory
from jitvm.machine.layouts.objects import ELEMENTS, TYPE_SIZES
from jitvm.machine.layouts.threads import Thread
from jitvm.runtime import slots
from jitvm.runtime.errors import JavaError
from jitvm.runtime.initialization import initialize
from jitvm.runtime.loading import array_class, load_class
from jitvm.runtime.members import lookup_method, select
from jitvm.runtime.mirrors import mirror_of
from jitvm.runtime.refs import Ref, write_value
from jitvm.runtime.strings import new_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from collections.abc import Iterable, Sequence
    from typing import Any

    from jitvm.runtime.loaders import Loader
    from jitvm.runtime.model import JClass, JMethod
    from jitvm.runtime.vm import VM

# Beyond each stack's limit: room for Python, JNI code, local references and a deoptimisation.
NATIVE_HEADROOM = 2 << 20
_INTERPRETER_HEADROOM = 16 << 20
_SIGNAL_STACK = 1 << 20  # the end of that headroom, where a crash is reported
# How far the limits are moved while a StackOverflowError is constructed.
_OVERFLOW_ROOM = 256 << 10


def native_allowance(stack_size: int) -> int:
    """The native stack that Java may fill. A nested load or <clinit> has Python's frames too."""
    return 2 * stack_size + (256 << 10)


class Blocked:
    """While inside, the thread must touch no Ref, and collections do not wait for it."""

    def __init__(self, vm: VM) -> None:
        self._call = vm.kernel.call

    def __enter__(self) -> None:
        self._call("enter_blocked")

    def __exit__(self, *_: object) -> None:
        self._call("leave_blocked")


class JThread:
    def __init__(self, vm: VM, stack_size: int) -> None:
        """Makes the record. The OS thread that will use it then calls `attach`."""
        self.vm = vm
        self.stack_size = stack_size
        self.deriving: set[tuple[Loader, str]] = set()  # the classes whose supertypes it is loading
        self.notes: dict[str, Any] = {}  # what other modules keep for this thread
        self.task_id = 0  # the OS's name for it, once it is attached
        self._is_overflowing = False
        self._mapped = Thread.SIZE + stack_size + _INTERPRETER_HEADROOM
        self.native = native = Thread(memory.reserve(self._mapped))
        native.sp = native.interpreter_base = native + Thread.SIZE
        native.interpreter_limit = native.interpreter_base + stack_size
        self.id = native.id = vm.new_thread_id()
        native.hash_seed = (self.id * 0x9E37_79B9 + 0x7F4A_7C15) & 0xFFFF_FFFF or 1

    def attach(self, native_stack: int = 0) -> None:
        self.task_id = get_native_id()
        self.vm.threads[self.native] = self
        size = native_stack or native_allowance(self.stack_size)
        self.vm.kernel.call("attach_thread", self.native, size)
        end = self.native + self._mapped
        self.vm.kernel.call("use_signal_stack", end - _SIGNAL_STACK, _SIGNAL_STACK)

    def detach(self) -> None:
        vm = self.vm
        vm.kernel.call("detach_thread", self.native)
        vm.kernel.call("use_signal_stack", 0, 0)
        del vm.threads[self.native]
        self.release()

    def release(self) -> None:
        """Frees a record that is not attached."""
        memory.release(self.native, self._mapped)
        self.vm.free_thread_ids.append(self.id)

    @property
    def java_thread(self) -> Ref | None:
        return self.vm.ref(self.native.java_thread)

    # Waiting

    def blocked(self) -> Blocked:
        return Blocked(self.vm)

    def acquire(self, lock: LockType) -> None:
        """Takes a lock whose holder may reach a safepoint."""
        if not lock.acquire(False):
            with self.blocked():
                lock.acquire()

    # Exceptions

    def check(self) -> None:
        """Raises the exception that native code has left pending, if any."""
        if pending := self.native.pending:
            exception = Ref(self.vm, pending)
            self.native.pending = 0
            # In a variable, the error would form a cycle with this frame and keep its Refs alive.
            raise JavaError(exception)

    def error(
        self, cls: JClass | str, message: str | None = None, cause: Ref | None = None
    ) -> JavaError:
        """A new exception, to be raised."""
        if message is None:
            exception = self.new(cls, "()V")
        else:
            exception = self.new(cls, "(Ljava/lang/String;)V", self.string(message))
        if cause:
            exception["cause"] = cause
        return JavaError(exception)

    def stack_overflow(self) -> JavaError:
        if self._is_overflowing:
            return JavaError(self.allocate(self.load("java/lang/StackOverflowError")))
        self._is_overflowing = True
        self._move_limits(_OVERFLOW_ROOM)
        try:
            return self.error("java/lang/StackOverflowError")
        except JavaError as error:
            return error
        finally:
            self._move_limits(-_OVERFLOW_ROOM)
            self._is_overflowing = False

    def _move_limits(self, distance: int) -> None:
        native = self.native
        native.interpreter_limit += distance
        native.stack_limit = native.native_limit = native.native_limit - distance
        if native.poll:  # a safepoint request had raised the limit
            self.vm.kernel.call("reach_safepoint")

    # Classes

    def load(self, name: str, loader: Loader | None = None) -> JClass:
        """A class or array class by its internal name, from the boot loader unless one is given."""
        return load_class(self, loader or self.vm.boot, name)

    def initialized(self, cls: JClass | str) -> JClass:
        cls = self.load(cls) if isinstance(cls, str) else cls
        initialize(self, cls)
        return cls

    def mirror(self, cls: JClass) -> Ref:
        return mirror_of(self, cls)

    # Calls

    def call(self, method: JMethod, *arguments: Any) -> Any:
        """Runs exactly this method. A receiver comes first."""
        parameters, result = parse_method(method.descriptor)
        native = self.native
        types = parameters if method.is_static else ("L", *parameters)
        native.sp = slots.write_slots(native.sp, types, arguments)
        bits = self.vm.kernel.call("call_java", method.native)
        self.check()
        return slots.from_bits(self.vm, result[0], bits)

    def call_static(self, cls: JClass | str, name: str, descriptor: str, *arguments: Any) -> Any:
        return self.call(self.initialized(cls).method(name, descriptor), *arguments)

    def call_virtual(self, receiver: Ref, name: str, descriptor: str, *arguments: Any) -> Any:
        """Calls a method of the library, or what overrides it."""
        cls, key = receiver.cls, name + descriptor
        if key not in cls.notes:
            declared = (c.declared_method(name, descriptor) for c in reversed(list(cls.ancestry())))
            method = next(filter(None, declared), None) or lookup_method(cls, name, descriptor)
            if method is None:
                raise LookupError(f"{cls.name} has no method {key}")
            cls.notes[key] = select(self, cls, method)
        return self.call(cls.notes[key], receiver, *arguments)

    # Allocation

    def allocate(self, cls: JClass) -> Ref:
        """An object of zeros. Neither the class's initialiser nor a constructor runs."""
        address = self.vm.kernel.call("allocate_object", cls.klass)
        if not address:
            self.check()
        return Ref(self.vm, address)

    def new(self, cls: JClass | str, descriptor: str, *arguments: Any) -> Ref:
        cls = self.initialized(cls)
        instance = self.allocate(cls)
        self.call(cls.method("<init>", descriptor), instance, *arguments)
        return instance

    def new_array(self, component: JClass | str, length: int) -> Ref:
        """A string is a class's internal name, or a primitive type's letter."""
        if isinstance(component, str):
            component = (
                self.vm.primitive(component) if len(component) == 1 else self.load(component)
            )
        klass = component.klass.array_class or array_class(component).klass
        address = self.vm.kernel.call("allocate_array", klass, length)
        if not address:
            self.check()
        return Ref(self.vm, address)

    def array_of(self, component: JClass | str, items: Sequence[Any]) -> Ref:
        array = self.new_array(component, len(items))
        type_, start = array.cls.name[1], array.address + ELEMENTS
        for index, item in enumerate(items):
            write_value(type_, start + index * TYPE_SIZES[type_], item)
        return array

    def byte_array(self, data: bytes) -> Ref:
        array = self.new_array("B", len(data))
        memory.write(array.address + ELEMENTS, data)
        return array

    def string(self, text: str) -> Ref:
        return new_string(self, text)

    def string_array(self, texts: Iterable[str]) -> Ref:
        return self.array_of("java/lang/String", [self.string(text) for text in texts])

    def intern(self, text: str) -> Ref:
        interned = self.vm.interned
        return interned.find(text) or interned.add(text, self.string(text))

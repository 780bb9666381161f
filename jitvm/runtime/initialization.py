"""Linking and initialising classes (JVMS 5.4.1 and 5.5)."""

from __future__ import annotations

from jitvm.classfile.access import ACC_ABSTRACT, ACC_STATIC
from jitvm.machine.layouts.metadata import (
    FAILED,
    INITIALIZED,
    INITIALIZING,
    LINKED,
    LOADED,
    Klass,
    Method,
)
from jitvm.runtime.constraints import check_overrides
from jitvm.runtime.errors import JavaError
from jitvm.runtime.refs import write_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitvm.runtime.model import JClass, JField
    from jitvm.runtime.thread import JThread

_INITIALIZER_ERROR = "java/lang/ExceptionInInitializerError"
# A constant's bits are stored through the integer type of the same size.
_RAW_TYPES = {"F": "I", "D": "J"}
_NARROWED = {
    "Z": lambda bits: bits & 1,
    "B": lambda bits: (bits + 0x80 & 0xFF) - 0x80,
    "C": lambda bits: bits & 0xFFFF,
    "S": lambda bits: (bits + 0x8000 & 0xFFFF) - 0x8000,
}


def link(t: JThread, cls: JClass) -> None:
    """Racing threads may both verify a class, to the same end."""
    if cls.klass.state != LOADED:
        return
    for supertype in filter(None, (cls.super, *cls.interfaces)):
        link(t, supertype)
    if t.vm.options.verify and not cls.is_trusted:
        from jitvm.runtime.verification import verify_class  # not needed by the boot

        verify_class(t, cls)
    if not cls.is_trusted:
        check_overrides(t, cls)
    with t.vm.loaders_lock:
        cls.klass.state = max(cls.klass.state, LINKED)


def initialize(t: JThread, cls: JClass) -> None:
    klass = cls.klass
    if klass.state == INITIALIZED or (klass.state == INITIALIZING and klass.initializer == t.id):
        return
    link(t, cls)
    t.acquire(cls.lock)
    try:
        if klass.state == FAILED:
            raise _failed_before(t, cls)
        if klass.state != INITIALIZED:
            klass.initializer, klass.state = t.id, INITIALIZING
            _run_initializers(t, cls)
            klass.state = INITIALIZED
    finally:
        if klass.state == INITIALIZING:
            klass.state = FAILED
        cls.lock.release()


def initialize_class(t: JThread, klass: int) -> None:
    """The upcall."""
    initialize(t, t.vm.class_at(klass))


def plan(t: JThread, cls: JClass) -> tuple[list[int], int]:
    """Sets the class's constants. Returns the classes to initialise first, and its <clinit> or 0.

    A class of the snapshot has this done ahead, and is initialised without reading its file.
    """
    if "plan" not in cls.notes:
        if cls.index.outline.has_constants:
            _set_constants(t, cls)
        first = []
        if not cls.is_interface:
            first = list(filter(None, (cls.super, *_interfaces_with_bodies(cls, set()))))
        initializer = cls.declared_method("<clinit>", "()V")
        cls.notes["plan"] = (
            [int(c.klass) for c in first],
            int(initializer.native) if initializer else 0,
        )
    made: tuple[list[int], int] = cls.notes["plan"]
    return made


def readable_offset(t: JThread, field: JField) -> int:
    """A static field's address. If it is a constant, it has its value before any initialisation."""
    if field.holder.klass.state < INITIALIZING:
        plan(t, field.holder)
    return field.offset


def _run_initializers(t: JThread, cls: JClass) -> None:
    first, initializer = plan(t, cls)
    try:
        for klass in first:
            if Klass(klass).state != INITIALIZED:
                initialize_class(t, klass)
    except JavaError as error:
        _remember_failure(t, cls, error)
        raise
    try:
        if initializer:
            t.vm.kernel.call("call_java", initializer)
            t.check()
    except JavaError as error:
        _remember_failure(t, cls, error)
        if error.is_a("java/lang/Error"):
            raise
        wrapped = t.new(_INITIALIZER_ERROR, "(Ljava/lang/Throwable;)V", error.exception)
        raise JavaError(wrapped) from None


def _has_bodies(klass: Klass) -> bool:
    methods = range(klass.methods, klass.methods + klass.method_count * Method.SIZE, Method.SIZE)
    return any(not Method(at).access & (ACC_ABSTRACT | ACC_STATIC) for at in methods)


def _interfaces_with_bodies(cls: JClass, seen: set[JClass]) -> Iterator[JClass]:
    for interface in cls.interfaces:
        if interface not in seen and (interface.klass.state != INITIALIZED or interface.interfaces):
            seen.add(interface)
            yield from _interfaces_with_bodies(interface, seen)
            if _has_bodies(interface.klass):
                yield interface


def _set_constants(t: JThread, cls: JClass) -> None:
    pool = cls.file.pool
    for field in cls.fields:
        if index := field.member.constant_value_index:
            type_ = field.descriptor[0]
            if type_ == "L":
                write_value(type_, field.offset, t.intern(pool.string(index)))
            else:
                bits = _NARROWED.get(type_, int)(pool.bits(index))
                write_value(_RAW_TYPES.get(type_, type_), field.offset, bits)


def _remember_failure(t: JThread, cls: JClass, error: JavaError) -> None:
    thread = t.java_thread
    name = thread["name"].text() if thread and thread["name"] else "main"
    cls.notes["failure"] = (
        f'Exception {error} [in thread "{name}"]',
        cls.group.hold(error.exception),
    )


def _failed_before(t: JThread, cls: JClass) -> JavaError:
    """The cause describes the first failure, and has its stack trace."""
    cause = None
    if "failure" in cls.notes:
        message, slot = cls.notes["failure"]
        cause, first = t.error(_INITIALIZER_ERROR, message).exception, t.vm.root(slot)
        assert first is not None
        # `getStackTrace` initialises classes too, and the one that failed may be among them.
        for name in ("backtrace", "depth", "stackTrace"):
            cause[name] = first[name]
    message = f"Could not initialize class {cls.external_name}"
    return t.error("java/lang/NoClassDefFoundError", message, cause)

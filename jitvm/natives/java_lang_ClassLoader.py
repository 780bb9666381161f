"""java.lang.ClassLoader: defining classes, and finding those that are loaded."""

from __future__ import annotations

from jitvm.machine.layouts.objects import ELEMENTS
from jitvm.natives.binding import native
from jitvm.runtime import access
from jitvm.runtime.initialization import link
from jitvm.runtime.loaders import loader_of
from jitvm.runtime.loading import (
    define_class,
    derive_class,
    file_at,
    find_class,
    find_loaded,
    publish_class,
)
from jitvm.runtime.spaces import ClassGroup
from jitvm.runtime.traces import walk_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.runtime.refs import Ref
    from jitvm.runtime.thread import JThread

# The flags of defineClass0.
_NESTMATE, _HIDDEN, _STRONG = 1, 2, 4
# The source that java.lang.reflect.Proxy gives. That of any other caller is a URL.
_PROXY_SOURCE = "__dynamic_proxy__"
# The classes through which every call of defineClass0 passes.
_DEFINERS = (
    "java/lang/ClassLoader",
    "java/lang/System$",
    "java/lang/invoke/MethodHandles$Lookup$ClassDefiner",
)


def _internal(name: Ref | None) -> str | None:
    return name.text().replace(".", "/") if name else None


def _bytes(t: JThread, array: Ref | None, offset: int, length: int) -> bytes:
    if array is None:
        raise t.error("java/lang/NullPointerException")
    if length < 0:
        raise t.error("java/lang/ArrayIndexOutOfBoundsException")
    if offset < 0 or offset + length > array.length:
        region = f"Array region {offset}..{offset + length} out of bounds for length {array.length}"
        raise t.error("java/lang/ArrayIndexOutOfBoundsException", region)
    return file_at(array.address + ELEMENTS + offset, length)


def _define(
    t: JThread, ref: Ref | None, name: Ref | None, data: bytes, domain: Ref | None, source: str
) -> Ref:
    loader = loader_of(t.vm, ref)
    trusted = source == _PROXY_SOURCE or (bool(loader.role) and source.startswith("jrt:/"))
    cls = define_class(t, loader, _internal(name), data, domain, source=source, trusted=trusted)
    return t.mirror(cls)


@native("java/lang/ClassLoader.defineClass1")
def define_from_array(
    t: JThread, loader: Ref | None, name: Ref | None, array: Ref | None, offset: int, length: int,
    domain: Ref | None, source: Ref | None,
) -> Ref:  # fmt: skip
    data = _bytes(t, array, offset, length)
    return _define(t, loader, name, data, domain, source.text() if source else "")


@native("java/lang/ClassLoader.defineClass2")
def define_from_buffer(
    t: JThread, loader: Ref | None, name: Ref | None, buffer: Ref, offset: int, length: int,
    domain: Ref | None, source: Ref | None,
) -> Ref:  # fmt: skip
    data = file_at(buffer["address"] + offset, length)
    return _define(t, loader, name, data, domain, source.text() if source else "")


def _is_for_lambda(t: JThread) -> bool:
    """Whether the library's metafactory has written the class, and not a user of a Lookup."""
    callers = (
        method.holder.name for method, _ in walk_frames(t.vm, t.native.frame, t.native.anchor)
    )
    author = next((name for name in callers if not name.startswith(_DEFINERS)), None)
    return author == "java/lang/invoke/InnerClassLambdaMetafactory"


@native("java/lang/ClassLoader.defineClass0")
def define_through_lookup(
    t: JThread, ref: Ref | None, lookup: Ref, name: Ref | None, array: Ref | None, offset: int,
    length: int, domain: Ref | None, initialize: int, flags: int, class_data: Ref | None,
) -> Ref:  # fmt: skip
    vm, host, data = t.vm, lookup.mirrored(), _bytes(t, array, offset, length)
    loader, source = loader_of(vm, ref), host.external_name
    trusted = (host.is_trusted and bool(loader.role)) or _is_for_lambda(t)
    if flags & _HIDDEN:
        # Until the class has a mirror, nothing would keep a group of its own alive.
        group = loader.group if flags & _STRONG else ClassGroup(vm.spaces, permanent=True)
        try:
            cls = derive_class(t, loader, _internal(name), data, trusted=trusted, hidden_in=group)
            mirror = t.mirror(cls)
        finally:
            if group is not loader.group:
                group.native.permanent = False
        mirror["protectionDomain"] = domain
        if flags & _NESTMATE:
            nest_host = access.nest_host(t, host)
            access.join_nest(cls, nest_host)
            group.depend_on(nest_host.group, t.mirror(nest_host))
        publish_class(t, cls, source)
    else:
        cls = define_class(t, loader, _internal(name), data, domain, source=source, trusted=trusted)
        mirror = t.mirror(cls)
    mirror["classData"] = class_data
    if initialize:
        t.initialized(cls)
    else:
        link(t, cls)
    return mirror


@native("java/lang/ClassLoader.findBootstrapClass")
def find_bootstrap_class(t: JThread, name: Ref | None) -> Ref | None:
    cls = find_class(t, t.vm.boot, _internal(name) or "")
    return t.mirror(cls) if cls else None


@native("java/lang/ClassLoader.findLoadedClass0")
def find_loaded_class(t: JThread, loader: Ref, name: Ref | None) -> Ref | None:
    cls = find_loaded(loader_of(t.vm, loader), _internal(name) or "")
    return t.mirror(cls) if cls else None


@native("java/lang/ClassLoader.retrieveDirectives")
def retrieve_directives(t: JThread) -> Ref:
    rules = dict(t.vm.options.assertions)
    directives = t.new("java/lang/AssertionStatusDirectives", "()V")
    directives["deflt"] = rules.pop("", False)
    packages = {name[:-3]: on for name, on in rules.items() if name.endswith("...")}
    classes = {name: on for name, on in rules.items() if not name.endswith("...")}
    for names, switches, table in (
        ("classes", "classEnabled", classes),
        ("packages", "packageEnabled", packages),
    ):
        directives[names] = t.string_array(table)
        directives[switches] = t.array_of("Z", list(table.values()))
    return directives

"""How JNI's and libjvm's functions are written in Python.

Such a function takes the thread and its arguments, converted as its signature's letters say: L is
a Ref or None, O a Ref, K a class, S a string of modified UTF-8, I an int, Z a boolean, P any word,
and _ is skipped. It returns a word or a Ref, and throws by raising a JavaError.
"""

from __future__ import annotations

import os

from jitvm.classfile.errors import ClassFileError
from jitvm.classfile.text import decode_modified_utf8
from jitvm.machine import memory
from jitvm.machine.layouts.metadata import MIRROR
from jitvm.machine.memory import I32, U8, U64
from jitvm.runtime.refs import Ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn, TypeVar

    from jitvm.runtime.model import JClass
    from jitvm.runtime.thread import JThread
    from jitvm.runtime.vm import VM

    F = TypeVar("F", bound=Callable[..., Any])

# In the order in which they are searched, so that a boot imports only the first.
_MODULES = ("functions", "strings", "failures", "rare_functions", "attaching")
_WORD_MASK = (1 << 64) - 1


def jni(name: str, signature: str, *, failure: int = 0) -> Callable[[F], F]:
    """`failure` is what the caller gets when the function throws."""

    def mark(function: F) -> F:
        function.jni = name, signature, failure  # type: ignore[attr-defined]
        return function

    return mark


def resolve(t: JThread, handle: int) -> Ref | None:
    return t.vm.ref(U64[handle >> 3]) if handle else None


def text_at(address: int) -> str | None:
    """Libraries often pass true UTF-8, and now and then bytes of no encoding."""
    if not address:
        return None
    raw = memory.c_string(address)
    try:
        return decode_modified_utf8(raw)
    except ClassFileError:
        return raw.decode("latin-1")


def _object_at(t: JThread, word: int) -> Ref:
    ref = resolve(t, U64[word >> 3])
    if ref is None:
        raise t.error("java/lang/NullPointerException")
    return ref


def _class_at(t: JThread, word: int) -> JClass:
    mirror = _object_at(t, word)
    if mirror.cls.klass.kind != MIRROR:
        raise t.error("java/lang/IllegalArgumentException", "Invalid class")
    return mirror.mirrored()


_READERS: dict[str, Callable[[JThread, int], Any]] = {
    "L": lambda t, word: resolve(t, U64[word >> 3]),
    "O": _object_at,
    "K": _class_at,
    "S": lambda _, word: text_at(U64[word >> 3]),
    "I": lambda _, word: I32[word >> 2],
    "Z": lambda _, word: U8[word] != 0,
    "P": lambda _, word: U64[word >> 3],
}


class Functions:
    def __init__(self, _vm: VM) -> None:
        self._by_name: dict[str, Any] = {}
        self._by_label: dict[int, Any] = {}

    def find(self, t: JThread, label: int) -> Any:
        if function := self._by_label.get(label):
            return function
        name = memory.c_string(label).decode()
        for module in _MODULES:
            if name not in self._by_name:
                items = vars(__import__(f"jitvm.natives.jni.{module}", fromlist=["*"])).values()
                self._by_name |= {item.jni[0]: item for item in items if hasattr(item, "jni")}
        if name not in self._by_name:
            raise t.error("java/lang/UnsatisfiedLinkError", f"jitvm does not implement {name}")
        return self._by_label.setdefault(label, self._by_name[name])


def call_jni_function(t: JThread, label: int, words: int) -> bool:
    """The upcall. It leaves the result in the first word, and says whether that is a reference."""
    result = failure = 0
    try:
        function = t.vm.service(Functions).find(t, label)
        _, signature, failure = function.jni
        result = failure
        readers = [(_READERS[c], words + 8 * i) for i, c in enumerate(signature) if c != "_"]
        result = function(t, *[read(t, word) for read, word in readers]) or 0
    finally:
        U64[words >> 3] = result.address if isinstance(result, Ref) else result & _WORD_MASK
    return isinstance(result, Ref)


def end_fatally(message: str) -> NoReturn:
    os.write(2, f"FATAL ERROR in native method: {message}\n".encode(errors="replace"))
    os._exit(134)


def refuse_local_reference(_t: JThread) -> None:
    """The upcall."""
    end_fatally("a native method holds more than a million local references")

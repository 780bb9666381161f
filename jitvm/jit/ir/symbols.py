"""Classes, methods, fields and objects as the compiler knows them.

`Queries` makes one of these for each key, so they compare by identity. None holds an address:
`symbol` is plain data that the VM turns into one when it installs the code.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jitvm.classfile.descriptors import kind_of, parse_method
from jitvm.jit.protocol import MUTABLE

Symbol = tuple[str, Any]
MemberKey = tuple[str, str, str]  # the holder's key, a name and a descriptor

_STATIC, _FINAL, _SYNCHRONIZED, _VOLATILE = 0x8, 0x10, 0x20, 0x40


class ClassRef:
    """All but the key and the name is fetched from the VM when it is first read."""

    supertypes: frozenset[ClassRef]  # classes and interfaces, itself included
    component: ClassRef | None  # of an array of references
    fields: tuple[FieldRef, ...]  # of an instance, inherited ones included
    instance_size: int
    display_offset: int  # as in Klass
    is_interface: bool
    is_leaf: bool  # it can have no subtype
    is_plain: bool  # instances are only their fields: no finalizer, referent or word of the VM
    is_cloneable: bool

    def __init__(self, key: str, describe: Callable[[ClassRef], None]) -> None:
        self.key, self._describe = key, describe
        self.name = key[key.index(":") + 1 : key.rindex("#")]
        self.symbol: Symbol = ("class", key)
        self.is_in_library = key.startswith("boot:")
        # The letter of an array's elements, L for references; empty if this is no array.
        self.element_type = self.name[1].replace("[", "L") if self.name[0] == "[" else ""

    def __getattr__(self, name: str) -> Any:
        if name not in ClassRef.__annotations__:
            raise AttributeError(name)
        self._describe(self)
        return self.__dict__[name]

    @property
    def declares_final_fields(self) -> bool:
        return any(field.is_final and field.holder is self for field in self.fields)

    def is_subtype_of(self, other: ClassRef) -> bool:
        if self is other:
            return True
        if other.element_type == "L" and self.element_type == "L":
            assert self.component is not None and other.component is not None
            return self.component.is_subtype_of(other.component)
        return other in self.supertypes

    def __repr__(self) -> str:
        return self.name.replace("/", ".")


class MethodRef:
    __slots__ = (
        "access",
        "descriptor",
        "holder",
        "key",
        "kinds",
        "name",
        "return_type",
        "symbol",
        "weight",
    )

    def __init__(self, key: MemberKey, holder: ClassRef, access: int, weight: int = 0) -> None:
        self.key, self.holder, self.access = key, holder, access
        self.weight = weight  # its bytes of bytecode, or 0 if the library wants it inlined
        _, self.name, self.descriptor = key
        self.symbol: Symbol = ("method", key)
        parameters, result = parse_method(self.descriptor)
        # One kind for each argument, the receiver included.
        self.kinds = ("" if access & _STATIC else "L") + "".join(map(kind_of, parameters))
        self.return_type = result[0].replace("[", "L")

    @property
    def is_static(self) -> bool:
        return bool(self.access & _STATIC)

    @property
    def is_synchronized(self) -> bool:
        return bool(self.access & _SYNCHRONIZED)

    @property
    def full_name(self) -> str:
        """As `kernel.intrinsic` names it."""
        return f"{self.holder.name}.{self.name}{self.descriptor}"

    def __repr__(self) -> str:
        return f"{self.holder}.{self.name}"


class FieldRef:
    """A static field lies at its symbol's address, and any other at `offset` in its object."""

    __slots__ = ("access", "alias", "holder", "key", "name", "offset", "symbol", "trust", "type")

    def __init__(self, key: MemberKey, holder: ClassRef, access: int, offset: int, trust: int):
        self.key, self.holder, self.access, self.offset = key, holder, access, offset
        self.name, self.type = key[1], key[2][0].replace("[", "L")
        self.symbol: Symbol = ("static", key)
        self.alias = f"{holder.name}.{self.name}"
        self.trust = trust  # MUTABLE, TRUSTED or STABLE

    @property
    def is_static(self) -> bool:
        return bool(self.access & _STATIC)

    @property
    def is_final(self) -> bool:
        return bool(self.access & _FINAL)

    @property
    def is_fixed(self) -> bool:
        """Whether no call can change it, in an object that has been constructed."""
        return self.trust != MUTABLE and self.access & (_FINAL | _STATIC) == _FINAL

    @property
    def is_volatile(self) -> bool:
        return bool(self.access & _VOLATILE)

    def __repr__(self) -> str:
        return f"{self.holder}.{self.name}"


class Box:
    """How `valueOf` boxes a number: from `lowest` on, as far as it reaches, out of the cache."""

    __slots__ = ("cache", "field", "lowest")

    def __init__(self, field: FieldRef, cache: ObjectRef, lowest: int) -> None:
        self.field, self.cache, self.lowest = field, cache, lowest

    def __repr__(self) -> str:
        return repr(self.field.holder)


class ObjectRef:
    """An object that exists at compile time. Its symbol's address is that of a root slot."""

    __slots__ = ("key", "klass", "length", "mirrored", "stable_depth", "symbol")

    def __init__(self, key: str, klass: ClassRef, length: int, mirrored: ClassRef | None) -> None:
        self.key, self.klass = key, klass
        self.length = length  # of an array
        self.mirrored = mirrored  # the class that a Class object stands for
        self.stable_depth = 0  # how many dimensions of this array are stable
        self.symbol: Symbol = ("object", key)

    def __repr__(self) -> str:
        return f"{self.mirrored}.class" if self.mirrored else f"<{self.klass}>"

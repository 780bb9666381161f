"""The VM's side of `jit.queries`. It loads no class, runs no Java code and allocates no object.

Its thread must be running, as it reads the heap.
"""

from __future__ import annotations

from jitvm.bytecode.analysis import notable_instructions, stack_kinds
from jitvm.classfile.access import ACC_ABSTRACT, ACC_FINAL
from jitvm.classfile.descriptors import MAX_DIMENSIONS
from jitvm.classfile.instructions import decode_at
from jitvm.interp.profiles import read_profile
from jitvm.jit.protocol import STABLE
from jitvm.machine.layouts import metadata
from jitvm.runtime.answers import resolved, sites
from jitvm.runtime.answers.earlier import add_earlier
from jitvm.runtime.answers.names import (
    LAMBDA_FORM,
    Names,
    is_forced_inline,
    library_annotations,
    trust_in,
)
from jitvm.runtime.loading import array_class
from jitvm.runtime.members import selected_quietly
from jitvm.runtime.model import INJECTED_FIELDS
from jitvm.runtime.refs import read_value
from jitvm.runtime.resolution import DIRECT, INTERFACE, VIRTUAL, Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable
    from typing import Any

    from jitvm.jit.ir.symbols import MemberKey, Symbol
    from jitvm.jit.queries import Question
    from jitvm.runtime.model import JMethod
    from jitvm.runtime.spaces import ClassGroup
    from jitvm.runtime.vm import VM

_DONT_INLINE = "Ljdk/internal/vm/annotation/DontInline;"


def failures_of(method: JMethod) -> set[tuple[int, str]]:
    """The bci and reason of each speculation that has failed. Deoptimisation adds to it."""
    failures: set[tuple[int, str]] = method.holder.notes.setdefault("failures", {}).setdefault(
        method.index, set()
    )
    return failures


class Answers:
    """For one compilation. It keeps alive the objects that it has named."""

    def __init__(self, vm: VM, method: JMethod) -> None:
        self.vm, self.method, self.names = vm, method, Names(vm)
        self.root = self.names.of_method(method)
        self.variables: Container[Question] = ()  # constants that differ from run to run
        self.earlier_profiles: dict[MemberKey, dict[str, Any]] = {}
        # What the compiler was asked for and has been told, from which it could do the same again.
        self.request: dict[str, Any] = {}
        self.given: dict[Question, Any] = {}
        self._slots: dict[str, tuple[ClassGroup, int]] = {}

    def answer(self, questions: Iterable[Question]) -> list[Any]:
        return [getattr(self, "_" + topic)(*details) for topic, *details in questions]

    def answer_again(self, question: Question, earlier: Any) -> Any:
        """Calls an object as an earlier run's answer did, whichever path led to it first there."""
        value = earlier[0] if isinstance(earlier, list) else earlier
        value = earlier.get("value") if isinstance(earlier, dict) else value
        self.names.expected = value if isinstance(value, tuple) and len(value) == 4 else None
        return getattr(self, "_" + question[0])(*question[1:])

    def address_of(self, symbol: Symbol) -> int:
        kind, key = symbol
        if kind == "class":
            return self.names.klass(key).klass
        if kind == "method":
            return self.names.method(key).native
        if kind == "static":
            return self.names.field(key).offset
        if key not in self._slots:
            # The class where the object's path begins keeps it alive anyway, so nothing is pinned.
            sources = (c for k, c in self.names.classes.items() if _is_start_of(k, key))
            group = next(sources, self.method.holder).group
            self._slots[key] = group, group.hold(self.names.object(key))
        return self._slots[key][1]

    def roots(self) -> list[tuple[ClassGroup, int]]:
        """The slots that `address_of` has taken."""
        return list(self._slots.values())

    def groups(self) -> set[ClassGroup]:
        """Of the classes that were named."""
        return {cls.group for cls in self.names.classes.values()}

    def is_valid(self) -> bool:
        return all(group.is_alive for group in self.groups())

    # Methods

    def _body(self, key: MemberKey) -> dict[str, Any]:
        method = self.names.method(key)
        code, holder = method.member.code, method.holder
        annotations, is_forced = library_annotations(method), is_forced_inline(method)
        handlers = tuple(code.handlers) if code else ()
        caught = {row[3]: holder.file.pool.class_name(row[3]) for row in handlers if row[3]}
        return {
            "bytecode": code.bytecode if code else b"",
            "handlers": handlers,
            "caught_names": caught | {0: "java/lang/Throwable"},
            "max_locals": code.max_locals if code else 0,
            "always_inlined": is_forced,
            "never_inlined": _DONT_INLINE in annotations,
            "shared_glue": LAMBDA_FORM in annotations
            or (is_forced and holder.package == "java/lang/invoke"),
        }

    def _profile(self, key: MemberKey) -> dict[str, Any]:
        method = self.names.method(key)
        code = method.member.code
        profile = read_profile(method.native, code.bytecode) if code else None
        answer: dict[str, Any] = {**(profile or {}), "failures": set(failures_of(method))}
        if profile:
            answer["code_size"] = self.vm.tiering.code_size(method) if self.vm.tiering else 0
            name, class_at = self.names.of_class, self.vm.class_at
            answer["receivers"] = {
                bci: (
                    [(name(class_at(k)), n) for k, n in seen if not metadata.Klass(k).group.dead],
                    *rest,
                )
                for bci, (seen, *rest) in profile["receivers"].items()
            }
        if earlier := self.earlier_profiles.get(key):
            add_earlier(answer, earlier, self.names)
        return answer

    def _sites(self, key: MemberKey) -> dict[Question, Any]:
        """The answers to the questions that parsing the method is likely to raise."""
        method = self.names.method(key)
        code = method.member.code
        found: dict[Question, Any] = {}
        earlier = self.earlier_profiles.get(key)
        for instruction in filter(
            sites.has_site, notable_instructions(code.bytecode) if code else ()
        ):
            ran = earlier is not None and instruction.bci not in earlier["unresolved"]
            site = sites.describe_site(self.names, method, instruction, ran_earlier=ran)
            found["site", key, instruction.bci] = site
            # An object would take its key from a question that may never become an assumption.
            is_number = site is not None and site.get("type", "L") != "L"
            if site and is_number and instruction.mnemonic == "getstatic" and site["field"][3]:
                found["field", None, site["field"][0]] = self._field(None, site["field"][0])
        return found

    def _site(self, key: MemberKey, bci: int) -> dict[str, Any] | None:
        """Only the code cache asks for one site, of code that an earlier run has compiled."""
        method = self.names.method(key)
        assert method.member.code is not None
        return sites.describe_site(
            self.names, method, decode_at(method.member.code.bytecode, bci), ran_earlier=True
        )

    def _caught(self, key: MemberKey, index: int) -> str | None:
        cls = resolved.class_at(self.names.method(key).holder, index)
        return self.names.of_class(cls) if cls else None

    def _stack_kinds(self, key: MemberKey, bci: int) -> str:
        code = self.names.method(key).member.code
        assert code is not None
        return stack_kinds(code, bci)

    def _select(self, klass: str, key: MemberKey, interface: str | None) -> Any:
        cls, resolved = self.names.klass(klass), self.names.method(key)
        if interface and not cls.is_subtype_of(self.names.klass(interface)):
            return None
        target = selected_quietly(cls, resolved)
        return self.names.of_method(target) if target else None

    def _linked_call(self, source: str, linker: str) -> dict[str, Any] | None:
        member: Any = self.names.object(source)
        if linker == "invokeBasic":
            member = member["form"]["vmentry"]
        if member is None or not member["vm$target"]:
            return None
        target, dispatch = self.vm.method_at(member["vm$target"]), DIRECT
        if linker in ("linkToVirtual", "linkToInterface"):
            if target.native.vtable_offset:
                dispatch = VIRTUAL
            elif target.holder.is_interface:
                dispatch = INTERFACE
        return sites.describe_call(self.names, Call(target, dispatch), source)

    # Classes

    def _class(self, key: str) -> dict[str, Any]:
        names = self.names
        cls = names.klass(key)
        klass, component, ancestry = cls.klass, cls.component, list(cls.ancestry())
        supertypes = ancestry + [self.vm.class_at(address) for address in cls.secondaries()]
        fields = [field for c in reversed(ancestry) for field in c.fields if not field.is_static]
        return {
            "supertypes": list(map(names.of_class, supertypes)),
            "component": names.of_class(component) if component and cls.name[1] in "L[" else None,
            "fields": list(map(names.of_field, fields)),
            "instance_size": klass.instance_size,
            "display_offset": klass.display_offset,
            "is_interface": cls.is_interface,
            "is_leaf": bool(cls.element.is_primitive or cls.element.flags & ACC_FINAL),
            "is_plain": klass.kind == metadata.INSTANCE
            and not klass.traits & metadata.HAS_FINALIZER
            and not any(ancestor.name in INJECTED_FIELDS for ancestor in ancestry),
            "is_cloneable": bool(klass.traits & metadata.CLONEABLE),
        }

    def _mirror(self, key: str) -> Any:
        return self.names.of_value(self.names.klass(key).existing_mirror, key)

    def _array_class(self, key: str) -> str | None:
        cls = self.names.klass(key)
        is_possible = cls.name != "void" and cls.name.count("[") < MAX_DIMENSIONS
        return self.names.of_class(array_class(cls)) if is_possible else None

    def _can_instantiate(self, key: str) -> bool | None:
        cls = self.names.klass(key)
        is_concrete = (
            cls.has_file and not cls.flags & ACC_ABSTRACT and cls.name != "java/lang/Class"
        )
        return (is_concrete and cls.klass.state == metadata.INITIALIZED) or None

    # Constants

    def _field(self, holder: str | None, key: MemberKey) -> list[Any] | None:
        if ("field", holder, key) in self.variables:
            return None
        field, address = self.names.field(key), 0
        if holder is not None:
            instance = self.names.object(holder)
            if not instance.cls.is_subtype_of(field.holder):
                return None
            address = instance.address
        elif field.holder.klass.state != metadata.INITIALIZED:
            return None
        value = read_value(self.vm, field.descriptor[0], address + field.offset)
        is_final = holder is None and field.flags & ACC_FINAL
        if not value and trust_in(field) == STABLE and not is_final:
            return None
        return self._constant(value, f"{holder or key[0]}/{field.name}")

    def _element(self, array: str, index: int) -> list[Any] | None:
        if ("element", array, index) in self.variables:
            return None
        elements = self.names.object(array)
        value = elements[index] if 0 <= index < elements.length else None
        return self._constant(value, f"{array}[{index}]") if value else None

    def _constant(self, value: Any, path: str) -> list[Any] | None:
        """A NaN stays in memory, since Python would not keep its bits."""
        return None if value != value else [self.names.of_value(value, path)]

    def _box_cache(self, name: str) -> Any:
        holder = self.vm.loaded_library_class(f"java/lang/{name}${name}Cache")
        if holder is None or holder.klass.state != metadata.INITIALIZED:
            return None
        return self.names.of_value(holder.static("cache"), f"{self.names.of_class(holder)}/cache")

    def _call_site_target(self, key: str) -> Any:
        return self.names.of_value(self.names.object(key)["target"], f"{key}/target")


def _is_start_of(class_key: str, path: str) -> bool:
    return path.startswith(class_key) and path[len(class_key)] in "./@"

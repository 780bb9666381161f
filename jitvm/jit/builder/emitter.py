"""The emitter that turns each opcode's meaning into nodes."""

from __future__ import annotations

from typing import Any

from jitvm.bytecode.forms import FORMS
from jitvm.classfile.descriptors import kind_of
from jitvm.jit.builder import calls, type_tests
from jitvm.jit.builder.assembler import DeadEnd
from jitvm.jit.builder.frame import Frame
from jitvm.jit.ir.graph import Facts, Node, origin
from jitvm.jit.ir.symbols import FieldRef
from jitvm.jit.simplify.types import range_of

_ERRATIC = 0.05  # a branch that is mispredicted this often keeps a state for `passes.branches`
_SPECIAL_LOADS = {
    # Closing a shared Arena waits only for the accesses that have begun, so each checks for itself.
    "jdk/internal/foreign/MemorySessionImpl.state": "load_polled",
    # `MutableCallSite.syncAll` does nothing, and counts on the VM to make a new target seen.
    "java/lang/invoke/CallSite.target": "load_opaque",
}


class GraphEmitter:
    """Implements `bytecode.emitter.Emitter`. An instruction that ends its path raises DeadEnd."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.asm, self.graph = frame, frame.asm, frame.asm.graph

    def _site(self) -> Any:
        frame = self.frame
        site = self.asm.queries.site(frame.method, frame.bci)
        if site is None:
            raise frame.give_up("unresolved")
        return site

    @property
    def operand_type(self) -> str:
        if self.frame.instruction.mnemonic.endswith("return"):
            return self.frame.method.return_type
        type_: str = self._site().type
        return type_

    # The operand stack and the locals

    def pop(self, kind: str) -> Node:
        return self.frame.pop(kind)

    def push(self, kind: str, value: Node) -> None:
        self.frame.push(value)

    def shuffle(self, taken: int, order: tuple[int, ...]) -> None:
        slots = self.frame.slots
        start = len(slots) - taken
        slots[start:] = [slots[start + index] for index in order]

    def load_local(self, kind: str) -> Node:
        value = self.frame.slots[self.frame.instruction.operands[0]]
        assert value is not None
        return value

    def store_local(self, kind: str, value: Node) -> None:
        index = self.frame.instruction.operands[0]
        self.frame.slots[index] = value
        if kind in ("J", "D"):
            self.frame.slots[index + 1] = None

    # Values

    def zero(self, kind: str) -> Node:
        return self.graph.zero(kind)

    def immediate(self, kind: str) -> Node:
        instruction = self.frame.instruction
        value = instruction.operands[-1] if instruction.operands else FORMS[instruction.opcode][1]
        assert value is not None
        return self.graph.const(kind, float(value) if kind in ("F", "D") else value)

    def pool_constant(self, kind: str) -> Node:
        site = self._site()
        if site.klass is not None:
            return self.frame.emit_throwing("mirror", "L", [self.graph.symbol(site.klass)])
        is_object = kind == "L" and site.value is not None
        return self.graph.object(site.value) if is_object else self.graph.const(kind, site.value)

    def operate(self, operation: str, kind: str, *operands: Node) -> Node:
        return self.asm.emit(operation, "I" if operation[:3] == "cmp" else kind, list(operands))

    def convert(self, kind: str, target_type: str, value: Node) -> Node:
        return self.asm.convert(value, target_type)

    # Checks

    def check_null(self, value: Node) -> Node:
        return self.frame.check_null(value)

    def check_index(self, array: Node, index: Node) -> Node:
        length = self.array_length(array)
        in_range = self.asm.compare("ult", index, length)
        return self.frame.check(in_range, "index", index, None, index, length)

    def check_divisor(self, kind: str, divisor: Node) -> Node:
        is_usable = self.asm.compare("ne", divisor, self.zero(kind))
        return self.frame.check(is_usable, "divide", divisor, None)

    def check_size(self, size: Node) -> Node:
        self._site()
        is_usable = self.asm.compare("ge", size, self.zero("I"))
        return self.frame.check(is_usable, "size", size, None, size)

    def check_store(self, array: Node, value: Node) -> Node:
        return type_tests.check_store(self.frame, array, value)

    def check_cast(self, value: Node) -> Node:
        site = self.asm.queries.site(self.frame.method, self.frame.bci)
        if site is None or site.klass is None:
            return type_tests.expect_null(self.frame, value)
        return type_tests.check_cast(self.frame, value, site.klass)

    def instance_of(self, value: Node) -> Node:
        site = self.asm.queries.site(self.frame.method, self.frame.bci)
        if site is None or site.klass is None:
            type_tests.expect_null(self.frame, value)
            return self.zero("I")
        value = type_tests.apply_profile(self.frame, value, site.klass)
        return self.asm.as_int(self.asm.instance_of(value, site.klass))

    def initialize_class(self) -> None:
        site = self._site()
        if site.uninitialized is not None:
            calls.initialize(self.frame, site.uninitialized)

    # Objects

    def array_length(self, array: Node) -> Node:
        return self.asm.emit("array_length", "I", [array])

    def load_element(self, type_: str, array: Node, index: Node) -> Node:
        return self.asm.emit("load_element", kind_of(type_), [array, index], type_)

    def store_element(self, type_: str, array: Node, index: Node, value: Node) -> None:
        self.asm.emit("store_element", "V", [array, index, value], type_)

    def mask_if_boolean(self, array: Node, value: Node) -> Node:
        asm = self.asm
        low, high = range_of(value)
        if low >= 0 and high <= 1:
            return value
        booleans = self.graph.symbol(asm.queries.library_class("[Z"))
        holds_booleans = asm.compare("eq", asm.class_of(array), booleans)
        mask = [self.graph.const("I", 1), self.graph.const("I", -1)]
        return asm.operate("and", value, asm.emit("select", "I", [holds_booleans, *mask]))

    def load_field(self, holder: Node | None) -> Node:
        site = self._site()
        field: FieldRef = site.field
        op = "load_volatile" if field.is_volatile else _SPECIAL_LOADS.get(field.alias, "load_field")
        node = Node(op, kind_of(field.type), [holder] if holder else [], field, self.asm.position)
        if site.klass is not None:
            node.facts = Facts(site.klass, False, False)
        value = self.asm.add(node)
        if holder is not None and value is node and node.type == "L":
            return self.frame.parser.hints.loaded(self.frame, holder, node)
        return value

    def store_field(self, holder: Node | None, value: Node) -> None:
        field: FieldRef = self._site().field
        op = "store_volatile" if field.is_volatile else "store_field"
        self.asm.emit(op, "V", [holder, value] if holder else [value], field)
        if holder is not None and value.type == "L":
            self.frame.parser.hints.stored(holder, field, self.asm.known.best(value))

    def new_object(self) -> Node:
        return self.frame.emit_throwing("new", "L", [], self._site().klass)

    def new_array(self, length: Node) -> Node:
        return self._new("new_array", [length])

    def new_multi_array(self) -> Node:
        lengths = [self.pop("I") for _ in range(self.frame.instruction.operands[1])]
        return self._new("new_multi_array", lengths[::-1])

    def _new(self, op: str, lengths: list[Node]) -> Node:
        klass = self._site().klass
        array = self.frame.emit_throwing(op, "L", lengths, klass)
        array.facts = Facts(klass, True, True)
        return array

    def lock(self, value: Node) -> None:
        self.asm.emit("lock", "V", [value])

    def unlock(self, value: Node) -> None:
        # It throws only in hand-written bytecode, so never into javac's catch-all.
        if self.frame.block.handlers and self.frame.block.handlers[0][3]:
            self.frame.emit_throwing("unlock", "V", [value])
        else:
            self.asm.emit("unlock", "V", [value])

    # Control

    def branch(self, relation: str, kind: str, left: Node, right: Node) -> None:
        frame, asm = self.frame, self.asm
        targets = frame.instruction.target, frame.block.next_bci
        condition = asm.compare(relation, left, right)
        odds = frame.code.odds(frame.block)
        if len(odds) == 2 and 0 in odds.values() and asm.known.decide(condition) is None:
            likely, unreached = targets if odds[targets[0]] else targets[::-1]
            expected = condition if likely == targets[0] else asm.negate(condition)
            asm.guard(expected, "unreached", lambda: frame.state_at(unreached, frame.slots))
            frame.jump(likely)
            raise DeadEnd
        share = odds[targets[0]] / (3 - len(odds))
        mispredictions = frame.code.mispredictions(frame.instruction)
        may_speculate = (mispredictions or 0) > _ERRATIC and not frame.has_failed("speculation")
        paths = asm.fork(condition, share, mispredictions, frame.state() if may_speculate else None)
        for path, target in zip(paths, targets, strict=True):
            if path is not None:
                asm.resume(path)
                frame.jump(target)
        raise DeadEnd

    def goto(self) -> None:
        self.frame.jump(self.frame.instruction.target)
        raise DeadEnd

    def switch(self, key: Node) -> None:
        frame, asm, key = self.frame, self.asm, origin(key)
        default, (low, high) = frame.instruction.target, asm.known.range(key)
        odds = frame.code.odds(frame.block)
        keys: dict[int, list[int]] = {}
        for case, target in frame.instruction.cases:
            if target != default and low <= case <= high:
                keys.setdefault(target, []).append(case)
        if not keys or low == high:
            frame.jump(next(iter(keys), default))
            raise DeadEnd
        targets = [*keys, default]
        end = Node("switch", "V", [key], tuple(map(tuple, keys.values())), asm.position)
        paths = asm.split(end, [odds[target] for target in targets])
        for path, target in zip(paths, targets, strict=True):
            asm.resume(path)
            if not odds[target]:
                asm.deoptimize("unreached", frame.state_at(target, frame.slots))
                continue
            if target != default:
                asm.known.limit(key, min(keys[target]), max(keys[target]))
            frame.jump(target)
        raise DeadEnd

    def return_address(self) -> Node:
        raise AssertionError("a method with subroutines is refused before it is parsed")

    def goto_address(self, address: Node) -> None:
        self.return_address()

    def invoke(self, how: str) -> None:
        calls.invoke(self.frame, how, self._site())

    def leave(self, kind: str, value: Node | None) -> None:
        self.frame.parser.leave(self.frame, value)
        raise DeadEnd

    def throw(self, exception: Node) -> None:
        self.frame.throw(exception)
        raise DeadEnd

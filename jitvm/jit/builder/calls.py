"""Calls: finding their targets from types, hints and profiles, and inlining or making them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from jitvm.classfile.descriptors import kind_of, parse_method
from jitvm.jit.builder import intrinsics
from jitvm.jit.builder.assembler import DeadEnd, Path, Slots
from jitvm.jit.builder.frame import Frame, Outcome
from jitvm.jit.builder.methods import ProfiledMethod
from jitvm.jit.builder.type_tests import guard_class
from jitvm.jit.ir.graph import Facts, Node, origin
from jitvm.jit.ir.symbols import ClassRef, MethodRef
from jitvm.jit.queries import DIRECT, VIRTUAL, Site
from jitvm.jit.simplify.types import exact_class, is_instance
from jitvm.kernel.intrinsic import Effect, all_intrinsics

_INLINE_OPS = {
    Effect.PURE: "intrinsic",
    Effect.READS: "intrinsic_read",
    Effect.WRITES: "intrinsic_write",
}
_LINKERS = ("invokeBasic", "linkToStatic", "linkToSpecial", "linkToVirtual", "linkToInterface")
_LEAST_SHARE = 0.03  # of a receiver that gets a test of its own
_WORTH_A_DIRECT_CALL = 0.3
_LEAST_BASE_SHARE = 0.25


def initialize(frame: Frame, klass: ClassRef) -> None:
    """A method of a class only runs once its initialisation has begun."""
    scope: Frame | None = frame
    while scope is not None:
        if scope.method.holder is klass and scope.method.is_static:
            return
        scope = scope.caller
    frame.emit_throwing("initialize", "V", [], klass)


def invoke(frame: Frame, how: str, site: Site) -> None:
    asm = frame.asm
    kinds = site.method.kinds[:-1] if site.value else site.method.kinds
    arguments = [frame.pop(kind) for kind in reversed(kinds)][::-1]
    if how not in ("static", "dynamic"):
        arguments[0] = frame.check_null(arguments[0])
    if site.value:
        arguments.append(asm.graph.object(site.value))
    outcomes = _dispatch(frame, site, arguments)
    if not outcomes:
        raise DeadEnd
    if frame.instruction is not frame.block.instructions[-1]:
        rows: list[Slots] = [[value] for _, value in outcomes]
        (result,) = asm.merge([path for path, _ in outcomes], rows)
        if result is not None:
            frame.push(result)
        return
    # The next block decides whether to merge them.
    slots = frame.slots
    for path, result in outcomes:
        asm.resume(path)
        frame.slots = slots.copy()
        if result is not None:
            frame.push(result)
        frame.jump(frame.block.next_bci)
    raise DeadEnd


def _dispatch(frame: Frame, site: Site, arguments: list[Node]) -> list[Outcome]:
    asm = frame.asm
    if site.dispatch == DIRECT:
        if site.klass is not None and not is_instance(arguments[0].facts, site.klass):
            belongs, facts = (
                asm.instance_of(arguments[0], site.klass),
                Facts(site.klass, False, True),
            )
            arguments[0] = frame.guard(belongs, "interface", arguments[0], facts)
        return _call_directly(frame, site.method, arguments)
    receiver = arguments[0] = frame.parser.hints.apply(frame, asm.known.best(arguments[0]))
    klass = exact_class(receiver.facts)
    if klass is not None:
        target = _targets(frame, site, [klass]).get(klass)
        return (
            _call_directly(frame, target, arguments) if target else _look_up(frame, site, arguments)
        )
    seen, others, _ = frame.code.profile.types.get(frame.bci, ([], 0, False))
    counts = {asm.queries.klass(key): count for key, count in seen}
    targets = _targets(frame, site, list(counts))
    if receiver.facts.klass is not None and len(targets) > 1:
        targets = {k: m for k, m in targets.items() if k.is_subtype_of(receiver.facts.klass)}
    if not targets or frame.code.body.is_shared_glue:
        return _look_up(frame, site, arguments)
    is_closed = not (others or frame.has_failed("receiver") or asm.compilation.is_hasty)
    # Library code that has met three classes will meet more.
    is_closed &= len(targets) <= 2 or not frame.method.holder.is_in_library
    distinct = set(targets.values())
    if len(distinct) == 1 and site.dispatch == VIRTUAL and (len(targets) > 1 or not is_closed):
        return _switch_on_method(frame, site, distinct.pop(), arguments)
    total = others + sum(counts[klass] for klass in targets)
    cases = [(klass, target, counts[klass] / total) for klass, target in targets.items()]
    return _switch_on_class(frame, site, cases, arguments, is_closed)


def _targets(frame: Frame, site: Site, classes: list[ClassRef]) -> dict[ClassRef, MethodRef]:
    """For those of the classes on which the call succeeds."""
    selected = frame.asm.queries.select(classes, site.method, site.klass)
    return {klass: target for klass, target in zip(classes, selected, strict=True) if target}


def _attempt(frame: Frame, path: Path | None, call: Callable[[], list[Outcome]]) -> list[Outcome]:
    if path is None:
        return []
    frame.asm.resume(path)
    try:
        return call()
    except DeadEnd:
        return []


def _switch_on_method(
    frame: Frame, site: Site, target: MethodRef, arguments: list[Node]
) -> list[Outcome]:
    """All classes so far inherit one method, so the test is on the entry of the vtable."""
    asm, receiver, facts = frame.asm, arguments[0], Facts(target.holder, False, True)
    if not _would_inline(frame, target, arguments, asm.block.frequency):
        return _look_up(frame, site, arguments)
    entry = asm.emit("virtual_method", "P", [asm.class_of(receiver)], (site.method, site.offset))
    is_expected = asm.compare("eq", entry, asm.graph.symbol(target))
    if not frame.has_failed("method") and not asm.compilation.is_hasty:
        arguments[0] = frame.guard(is_expected, "method", receiver, facts)
        return _call_directly(frame, target, arguments)
    hit, miss = asm.fork(is_expected, 0.9)
    outcomes = _attempt(
        frame,
        hit,
        lambda: _call_directly(frame, target, [asm.pin(receiver, facts), *arguments[1:]]),
    )
    return outcomes + _attempt(frame, miss, partial(_look_up, frame, site, arguments))


def _switch_on_class(
    frame: Frame,
    site: Site,
    cases: list[tuple[ClassRef, MethodRef, float]],
    arguments: list[Node],
    is_closed: bool,
) -> list[Outcome]:
    """Tests for the likeliest classes in turn. If the site `is_closed`, any other deoptimises."""
    asm, receiver, frequency = frame.asm, arguments[0], frame.asm.block.frequency
    if not is_closed or len(cases) > 2:
        chosen = [
            (klass, target, share)
            for klass, target, share in cases
            if share >= _WORTH_A_DIRECT_CALL
            or (
                share >= _LEAST_SHARE and _would_inline(frame, target, arguments, frequency * share)
            )
        ]
        if len(chosen) < len(cases) - 1 or not is_closed:
            cases, is_closed = chosen, False

    def call(klass: ClassRef, target: MethodRef) -> list[Outcome]:
        exact = guard_class(frame, receiver, klass, "receiver")
        return _call_directly(frame, target, [exact, *arguments[1:]])

    outcomes: list[Outcome] = []
    rest: Path | None = asm.suspend()
    remaining = 1.0
    for klass, target, share in cases:
        if rest is None:
            break
        asm.resume(rest)
        if is_closed and klass is cases[-1][0]:
            return outcomes + _attempt(frame, rest, partial(call, klass, target))
        is_it = asm.compare("eq", asm.class_of(receiver), asm.graph.symbol(klass))
        hit, rest = asm.fork(is_it, min(0.99, share / remaining))
        remaining = max(remaining - share, 1e-3)
        outcomes += _attempt(frame, hit, partial(call, klass, target))
    return outcomes + _attempt(frame, rest, partial(_look_up, frame, site, arguments))


def _look_up(frame: Frame, site: Site, arguments: list[Node]) -> list[Outcome]:
    method = site.method
    frame.parser.policy.explain(frame, False, f"{method}: the receiver's class is not predictable")
    if site.dispatch == VIRTUAL:
        return _emit(frame, "call_virtual", method, arguments, (method, site.offset))
    return _emit(frame, "call_interface", method, arguments, method)


def _emit(
    frame: Frame, op: str, method: MethodRef, arguments: list[Node], attr: object
) -> list[Outcome]:
    value = frame.emit_throwing(op, kind_of(method.return_type), arguments, attr)
    value.facts = (
        frame.asm.queries.declared_facts(parse_method(method.descriptor)[1]) or value.facts
    )
    return [(frame.asm.suspend(), None if value.type == "V" else value)]


def _code_of(frame: Frame, method: MethodRef) -> ProfiledMethod:
    methods = frame.parser.policy.methods
    if method not in methods:
        methods[method] = ProfiledMethod(frame.asm.queries, method)
    return methods[method]


def _would_inline(frame: Frame, method: MethodRef, arguments: list[Node], frequency: float) -> bool:
    if method.holder.is_in_library and method.full_name in all_intrinsics():
        return True
    if frame.parser.policy.is_hopeless(method, arguments, frequency):
        return False
    return not frame.parser.policy.judge(frame, _code_of(frame, method), arguments, frequency)[0]


def _call_directly(frame: Frame, method: MethodRef, arguments: list[Node]) -> list[Outcome]:
    asm, parser = frame.asm, frame.parser
    arguments = [asm.known.best(argument) for argument in arguments]
    if method.holder.is_in_library:
        outcomes = _call_built_in(frame, method, arguments)
        if outcomes is not None:
            return outcomes
    if method is not frame.method and parser.policy.is_hopeless(
        method, arguments, asm.block.frequency
    ):
        parser.policy.explain(frame, False, f"{method}: it is called too seldom")
        return _emit(frame, "call", method, arguments, method)
    code = _code_of(frame, method)
    if parser.policy.allows(frame, code, arguments):
        outcomes, _ = parser.inline(frame, code, arguments)
        parser.policy.finish(asm.size)
        return outcomes
    if code.refusal or code.method is not frame.method or not asm.block.frequency:
        return _emit(frame, "call", method, arguments, method)
    recursive_bci, base_share = code.base_case
    if base_share < _LEAST_BASE_SHARE or asm.size > 2 * parser.policy.budget:
        return _emit(frame, "call", method, arguments, method)
    # The test has no effects, so the call can begin with it again.
    parser.policy.explain(frame, True, f"{method}: only the base case of the recursion")
    outcomes, left_out = parser.inline(frame, code, arguments, recursive_bci)
    for path, _ in left_out:
        outcomes += _attempt(frame, path, partial(_emit, frame, "call", method, arguments, method))
    return outcomes


def _call_built_in(frame: Frame, method: MethodRef, arguments: list[Node]) -> list[Outcome] | None:
    if method.holder.name == "java/lang/invoke/MethodHandle" and method.name in _LINKERS:
        return _call_through_handle(frame, method, arguments)
    name = method.full_name
    value = intrinsics.expand(frame, method, arguments)
    if value is None:
        if name not in all_intrinsics():
            return None
        op = _INLINE_OPS.get(all_intrinsics()[name].effect)
        if op is None:
            return _emit(frame, "call", method, arguments, method)
        value = frame.asm.emit(op, kind_of(method.return_type), arguments, name)
    frame.parser.policy.explain(frame, True, f"{method}: an intrinsic")
    return [(frame.asm.suspend(), None if method.return_type == "V" else value)]


def _call_through_handle(frame: Frame, linker: MethodRef, arguments: list[Node]) -> list[Outcome]:
    """invokeBasic takes a handle first, and linkTo* a MemberName last."""
    is_basic = linker.name == "invokeBasic"
    named, passed = (arguments[0], arguments) if is_basic else (arguments[-1], arguments[:-1])
    source = origin(named)
    site = (
        frame.asm.queries.linked_call(source.attr, linker.name) if source.op == "object" else None
    )
    if site is None:
        frame.parser.policy.explain(frame, False, f"{linker}: the method handle is not a constant")
        if linker.name != "linkToStatic":
            passed[0] = frame.check_null(passed[0])
        target = frame.asm.emit("method_of", "P", [named], "handle" if is_basic else "member")
        selects = linker.name in ("linkToVirtual", "linkToInterface")
        op = "call_selected" if selects else "call_method"
        return _emit(frame, op, linker, [target, *passed], None)
    if not site.method.is_static:
        passed[0] = frame.check_null(passed[0])
    return _dispatch(frame, site, passed)

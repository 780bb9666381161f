"""Decides which calls are inlined.

A call's worth is how often it runs for each instruction that inlining adds. It is inlined if that
reaches the price. When a graph outgrows its budget, it is built again at the price that would have
kept it within, so the budget goes to the best calls and not to the first.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jitvm.jit.builder.methods import ProfiledMethod
from jitvm.jit.ir.graph import Node, Position, origin
from jitvm.jit.ir.symbols import MethodRef

if TYPE_CHECKING:
    from jitvm.jit.builder.frame import Frame

_FIRST_PRICE = 1 / 250
_USUAL_BUDGET = 900
_TRIVIAL_SIZE = 12  # instructions; no larger than the call
_FORMULA_SIZE = 20
_LEAST_RUN_SIZE = 2
_LIGHT_SIZE = 40  # no larger than the call, with the spills or allocations that it forces
_FREE = float("inf")
_LARGEST = 700
_BYTES_FOR_AN_INSTRUCTION, _SMALL_CODE = 8, 500  # of machine code, with all that it has inlined
_DEEPEST, _DEEPEST_SMALL = 24, 60
_MOST_COPIES = 3  # of one method in a chain of calls
_LARGEST_COPIED = 160  # beside so many instructions, a recursive call costs little
_FOLDS_MORE = 3  # the gain in worth from a new object as an argument, which may then vanish
_DEPTH_DISCOUNT = 0.95
_TIE_BREAK = 0.99999  # for each byte before the call, so that a price can part equal calls
_NEW = ("new", "new_array", "box")


class InliningPolicy:
    def __init__(self, root: ProfiledMethod, budget: int) -> None:
        self.budget = budget
        self.price = (
            _FIRST_PRICE * _USUAL_BUDGET / max(1, budget) * max(1.0, root.hottest_frequency / 64)
        )
        self.methods = {root.method: root}
        self.decisions: list[tuple[str, Position | None, bool, str]] = []
        self.slack = 2.0  # a graph that will be built again may grow this much, to show the choice
        self._offers: list[tuple[float, int]] = []  # the worth and the nodes of each call
        self._bought = 0  # nodes
        self._open: list[list[float]] = []  # for each call being inlined, its worth and first node

    def is_hopeless(self, method: MethodRef, arguments: list[Node], frequency: float) -> bool:
        """Judged without asking the VM for the method. Much of its code may never run."""
        has_new_argument = frequency and any(origin(value).op in _NEW for value in arguments)
        is_light = has_new_argument or (frequency and self._is_formula(method))
        free = 2 * (_LIGHT_SIZE if is_light else _TRIVIAL_SIZE)  # bytes
        may_be_light = method.weight <= 2 * _LIGHT_SIZE and frequency >= self._light_price
        return (
            method.weight > free and frequency < self.price * _LEAST_RUN_SIZE and not may_be_light
        )

    @property
    def _light_price(self) -> float:
        return self.price / (64 if self.budget > _USUAL_BUDGET else 8)

    def _is_formula(self, method: MethodRef) -> bool:
        """Even a rare call, as for an array's next size, makes a loop read all memory again."""
        is_numeric = "L" not in method.kinds and method.return_type not in "LV"
        return is_numeric and self.budget > _USUAL_BUDGET

    def allows(self, frame: Frame, code: ProfiledMethod, arguments: list[Node]) -> bool:
        refusal, worth = self.judge(frame, code, arguments, frame.asm.block.frequency)
        self.explain(frame, not refusal, f"{code.method}{refusal and ': '}{refusal}")
        if not refusal:
            self._open.append([worth, frame.asm.size])
        elif worth >= self.price:
            self._offer(worth, code.size)
        return not refusal

    def finish(self, size: int) -> None:
        """After the call that was last allowed. What comes free with it counts as its own cost."""
        worth, start = self._open.pop()
        if worth < _FREE:
            self._offer(worth, int(size - start))
            self._bought += int(size - start)
            for outer in self._open:
                outer[1] += size - start

    def _offer(self, worth: float, cost: int) -> None:
        """A call is only reached if the price lets in those around it."""
        self._offers.append((min([worth, *(outer for outer, _ in self._open)]), cost))

    def explain(self, frame: Frame, done: bool, text: str, topic: str = "inline") -> None:
        """It counts only if this attempt at the graph is the last."""
        self.decisions.append((topic, frame.asm.position, done, text))

    def judge(
        self, frame: Frame, code: ProfiledMethod, arguments: list[Node], frequency: float
    ) -> tuple[str, float]:
        """Why the call is not inlined, if it is not, and its worth."""
        if refusal := _obstacle(frame, code, frequency):
            return refusal, 0
        sources = [origin(frame.parser.hints.likely(argument)).op for argument in arguments]
        has_known_receiver = bool(sources) and sources[0] in ("new", "object")
        copies, size = _copies(frame, code), frame.asm.size
        most_copies = _MOST_COPIES if code.size <= _LARGEST_COPIED else 1
        if copies >= most_copies and not has_known_receiver:
            return "the recursion is inlined deeply enough", 0
        has_new_argument = any(op in _NEW for op in sources)
        saves_objects = has_new_argument or code.returns_new_object
        is_forced = code.body.is_always_inlined
        affordable = _BYTES_FOR_AN_INSTRUCTION * min(_LARGEST, frequency / self.price)
        is_large = code.profile.code_size > max(_SMALL_CODE, affordable)
        if is_large and not (copies or saves_objects or has_known_receiver or is_forced):
            return f"it is compiled already, into {code.profile.code_size} bytes", 0
        is_cheap = saves_objects or (code.is_straight_leaf and frequency >= self._light_price)
        is_light = (
            is_cheap
            and code.size <= _LIGHT_SIZE
            and (has_new_argument or frequency >= self._light_price)
        )
        may_fan_out = copies or (code.has_polymorphic_calls and not has_known_receiver)
        trivial_size = _FORMULA_SIZE if self._is_formula(code.method) else _TRIVIAL_SIZE
        is_free = is_forced or ((is_light or code.size <= trivial_size) and not may_fan_out)
        if is_free and size < 4 * self.budget:
            return "", _FREE
        if code.size > _LARGEST:
            return f"it runs {code.size} instructions, and the limit is {_LARGEST}", 0
        worth = frequency * _DEPTH_DISCOUNT**frame.depth / code.size
        # The bonus covers the callee's own calls, or one call could turn into several.
        worth *= _FOLDS_MORE if saves_objects or frame.saves_objects else 1
        assert frame.asm.position is not None
        worth *= _TIE_BREAK ** sum(scope.bci for scope in frame.asm.position.scopes())
        if worth < self.price:
            return f"it is called too seldom for its size ({code.size} instructions)", worth
        return "" if size < self.slack * self.budget else "the method has used up its budget", worth

    def can_shrink(self, size: int) -> bool:
        return size > 1.25 * self.budget and self._bought > 0

    def raise_price(self, size: int, *, is_last: bool) -> None:
        """After a graph of this size was built."""
        affordable = self.budget - (size - self._bought)
        for worth, cost in sorted(self._offers, reverse=True):
            affordable -= cost
            if affordable < 0:
                self.price = worth / _TIE_BREAK**0.5
                break
        self.slack = 1.25 if is_last else self.slack
        self._offers, self._bought, self.decisions = [], 0, []


def _obstacle(frame: Frame, code: ProfiledMethod, frequency: float) -> str:
    body = code.body
    if code.refusal:
        return code.refusal
    if body.is_never_inlined:
        return "the library forbids it"
    is_small = body.is_always_inlined or code.size <= _FORMULA_SIZE
    if frame.depth >= (_DEEPEST_SMALL if is_small else _DEEPEST):
        return "the chain of calls is too deep"
    if code.size > _TRIVIAL_SIZE and not frequency:
        return "this path has never run"
    if code.size > _TRIVIAL_SIZE and not code.profile.has_run and not body.is_always_inlined:
        return "it has never run"
    return ""


def _copies(frame: Frame | None, code: ProfiledMethod) -> int:
    count = 0
    while frame is not None:
        count += frame.code is code
        frame = frame.caller
    return count

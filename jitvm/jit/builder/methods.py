"""A method's code with what its profile says about it: odds, trip counts and the size that runs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from jitvm.classfile.instructions import Instruction
from jitvm.jit.builder.flow import CodeBlock, Loop, Region, flow_of
from jitvm.jit.ir.symbols import MethodRef
from jitvm.jit.queries import Queries

MOST_BYTES = 8000
UNPROFILED = "unprofiled"
_HOT_LOOP_SAMPLES = 1000
_ENOUGH_SAMPLES = 30  # before a path that was never taken is left out
_LEAST_ODDS = 1e-4
_FIRST_RUN_TRIPS = 100
_HISTORY = 32
_MOST_BASE_BLOCKS = 4
_HARMLESS = (
    "if",
    "iconst",
    "lconst",
    "bipush",
    "sipush",
    "getfield",
    "arraylength",
    "lcmp",
    "isub",
)
_LONGEST_PATTERN = 12


class ProfiledMethod:
    def __init__(self, queries: Queries, method: MethodRef) -> None:
        self.method, self._queries = method, queries
        self.body, self.profile = queries.body(method), queries.profile(method)
        self.refusal = self._refusal()
        if not self.refusal:
            self.flow = flow_of(self.body.bytecode, self.body.handlers)
            self._odds: dict[int, dict[int, float]] = {}
            self._flows = self._estimate_flows()
            reached = {0, *(target for (_, target), count in self._flows.items() if count)}
            blocks = [self.flow.blocks[bci] for bci in reached | self.profile.entered]
            self.size = sum(len(block.instructions) for block in blocks)

    def _refusal(self) -> str:
        body = self.body
        if not body.bytecode:
            return "it has no bytecode"
        if len(body.bytecode) > MOST_BYTES:
            return f"it has more than {MOST_BYTES} bytes of bytecode"
        if flow_of(body.bytecode, body.handlers).uses_subroutines:
            return "it uses jsr, which compilers have not emitted since Java 6"
        return ""

    def has_failed(self, bci: int, reason: str) -> bool:
        return (bci, reason) in self.profile.failures

    def ignores_exception(self, handler: int) -> bool:
        first = self.flow.blocks[handler].instructions[0]
        if first.mnemonic.startswith("astore"):
            return not self.flow.live[handler + first.length] >> first.operands[0] & 1
        return first.mnemonic == "pop"

    def _counts(self, block: CodeBlock) -> dict[int, int] | None:
        """How often the interpreter went to each target, if it counts that."""
        last = block.instructions[-1]
        if last.bci in self.profile.switches:
            counts = dict.fromkeys(block.targets, 0)
            targets = [*(target for _, target in last.cases), last.target]
            for target, count in zip(targets, self.profile.switches[last.bci], strict=True):
                counts[target] += count
            return counts
        if last.bci in self.profile.branches:
            taken, not_taken, _ = self.profile.branches[last.bci]
            counts = dict.fromkeys(block.targets, not_taken)
            counts[last.target] = taken
            return counts
        return None

    def odds(self, block: CodeBlock) -> dict[int, float]:
        """For each target. It is zero for those that the compiled code may leave out."""
        if block.bci not in self._odds:
            self._odds[block.bci] = self._estimate_odds(block)
        return self._odds[block.bci]

    def _estimate_odds(self, block: CodeBlock) -> dict[int, float]:
        counts = self._counts(block) or dict.fromkeys(block.targets, 0)
        total = sum(counts.values())
        ends = [bci for bci in counts if self._ends_counting(block, bci)]
        if ends and counts[ends[0]] < total and not self.body.is_shared_glue:
            # One that is still in its first run is longer than the profile can show.
            trips = total if self._has_got_past(ends[0]) else total * total
            leaves = counts[ends[0]] / total or 1 / max(_FIRST_RUN_TRIPS, trips)
            return {bci: leaves if bci in ends else 1 - leaves for bci in counts}
        if total < _ENOUGH_SAMPLES or self.body.is_shared_glue:
            return {bci: (count + 1) / (total + len(counts)) for bci, count in counts.items()}
        return {
            bci: max(count / total, _LEAST_ODDS) if count or self._may_be_reached(bci) else 0
            for bci, count in counts.items()
        }

    def _has_got_past(self, bci: int) -> bool:
        """A loop that has ended only in compiled code must not make what follows it look cold."""
        branches = self.profile.branches.items()
        later = (at >= bci and taken + not_taken for at, (taken, not_taken, _) in branches)
        return self.profile.invocations > 1 or any(later)

    def _may_be_reached(self, bci: int) -> bool:
        """In a method whose habits have changed twice, only paths that throw are still left out."""
        surprises = [at for at, reason in self.profile.failures if reason == "unreached"]
        return bci in surprises or (len(surprises) >= 2 and self._last_of_run(bci) != "athrow")

    def _last_of_run(self, bci: int) -> str:
        block = self.flow.blocks[bci]
        while block.targets == [block.next_bci]:
            block = self.flow.blocks[block.next_bci]
        return block.instructions[-1].mnemonic

    def _ends_counting(self, block: CodeBlock, target: int) -> bool:
        """A loop that is still in its first run needs its exit, or its trips cannot be counted."""
        names = [instruction.mnemonic for instruction in block.instructions[-2:]]
        compares = names[-1].startswith(("if_icmp", "ifl", "ifg")) and names[0][1:4] != "cmp"
        if not compares and names[0] != "lcmp":
            return False
        return any(target not in loop.members for loop in self.flow.loops if loop.header is block)

    def awaits_profile(self, loop: Loop) -> bool:
        """Whether the method got hot in an earlier loop, before it ever came to this one."""
        tests = [block for bci in loop.members if len((block := self.flow.blocks[bci]).targets) > 1]
        if not tests or any(sum((self._counts(block) or {}).values()) for block in tests):
            return False
        is_hot = max(self._flows.values()) > _HOT_LOOP_SAMPLES * max(1, self.profile.invocations)
        return is_hot and not self.has_failed(loop.header.bci, UNPROFILED)

    def mispredictions(self, branch: Instruction) -> float | None:
        """The share of a branch's outcomes that neither its bias nor a short pattern explains."""
        taken, not_taken, history = self.profile.branches.get(branch.bci, (0, 0, 0))
        if taken + not_taken < _HISTORY:
            return None
        share = min(taken, not_taken) / (taken + not_taken)
        if branch.target > branch.bci:
            for period in range(1, _LONGEST_PATTERN + 1):
                compared = _HISTORY - period
                misses = ((history ^ history >> period) & (1 << compared) - 1).bit_count()
                # The best of a dozen tries flatters a random history, so a miss counts for more.
                share = min(share, 1.5 * misses / compared)
        return share

    def _estimate_flows(self) -> dict[tuple[int, int], float]:
        flows: dict[tuple[int, int], float] = {}
        counts = {0: float(max(1, self.profile.invocations))}
        counts |= dict.fromkeys(self.profile.entered, 1.0)
        for block in _blocks_of(self.flow.region):
            counted = self._counts(block)
            share = counts.get(block.bci, 0.0) / max(1, len(block.targets))
            for target in block.targets:
                count = flows[block.bci, target] = counted[target] if counted else share
                counts[target] = counts.get(target, 0.0) + count
        return flows

    @property
    def hottest_frequency(self) -> float:
        counted = max(self._flows.values(), default=1.0) / max(1, self.profile.invocations)
        return min(counted, self._most_trips(self.flow.region))

    def _most_trips(self, region: Region) -> float:
        loops = (item for item in region if isinstance(item, Loop))
        return max((self.trips(loop) * self._most_trips(loop.body) for loop in loops), default=1.0)

    @cached_property
    def has_polymorphic_calls(self) -> bool:
        return any(len(seen) > 2 for seen, _, _ in self.profile.types.values())

    @cached_property
    def is_straight_leaf(self) -> bool:
        names = (instruction.mnemonic for instruction in self.flow.blocks[0].instructions)
        return len(self.flow.blocks) == 1 and not any(name.startswith("invoke") for name in names)

    @cached_property
    def returns_new_object(self) -> bool:
        blocks = self.flow.blocks.values()
        makes_one = any(i.mnemonic == "new" for block in blocks for i in block.instructions)
        return makes_one and self.method.return_type == "L"

    @cached_property
    def base_case(self) -> tuple[int, float]:
        """Where the opening test leads if the method recurses, and how often it does not."""
        first = self.flow.blocks[0]
        is_test = len(first.targets) == 2 and not first.handlers and not self.flow.loops_to(0)
        names = (instruction.mnemonic for instruction in first.instructions)
        is_harmless = all(name.startswith(_HARMLESS) or "load" in name for name in names)
        if is_test and is_harmless and not self.method.is_synchronized:
            for base, other in (first.targets, first.targets[::-1]):
                if self._returns_soon(base):
                    return other, self.odds(first)[base]
        return -1, 0.0

    def _returns_soon(self, bci: int) -> bool:
        for _ in range(_MOST_BASE_BLOCKS):
            block = self.flow.blocks[bci]
            calls = (i.bci for i in block.instructions if i.mnemonic.startswith("invoke"))
            sites = (self._queries.site(self.method, call) for call in calls)
            if len(block.targets) > 1 or any(
                s and s.method.name == self.method.name for s in sites
            ):
                return False
            if not block.targets:
                return True
            (bci,) = block.targets
        return False

    def trips(self, loop: Loop) -> float:
        """How often the header runs each time the loop is entered."""
        again = exits = 0.0
        for bci in loop.members:
            for target in self.flow.blocks[bci].targets:
                if target == loop.header.bci:
                    again += self._flows[bci, target]
                elif target not in loop.members:
                    exits += self._flows[bci, target]
        return 1 + again / max(exits, 1.0)


def _blocks_of(region: Region) -> Iterator[CodeBlock]:
    for item in region:
        if isinstance(item, Loop):
            yield item.header
            yield from _blocks_of(item.body)
        else:
            yield item

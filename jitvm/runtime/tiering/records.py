"""What tiering remembers of each warm method."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitvm.interp.cells import LoopCell
    from jitvm.runtime.model import JMethod
    from jitvm.runtime.tiering.code_cache import Version
    from jitvm.runtime.tiering.code_space import CompiledCode

HOT = 3  # samples of a task before it is compiled
MOST_ATTEMPTS = 24  # at one task; each failed speculation is avoided, so few are ever needed
_WORTH_IMPROVING = 30  # samples
_BYTES_COMPILED_IN_A_SAMPLE = 8  # of a loop's hasty code, when that is compiled thoroughly
_HALF_LIFE = 1.0  # of heat, in seconds
_COLD = 0.5**10  # the heat of one sample after ten half-lives
_WORTH_A_COMPILATION = 200  # samples, which take about as long as one


class Task:
    """One way into a method that may be compiled: its start, or the header of a loop."""

    __slots__ = (
        "record", "osr_bci", "code", "samples", "attempts", "is_compiling", "is_refused",
        "_heat", "_heat_time",
    )  # fmt: skip

    def __init__(self, record: Record, osr_bci: int | None) -> None:
        self.record, self.osr_bci = record, osr_bci
        self.code: CompiledCode | None = None
        self.samples = 0  # since it last had code
        self.attempts = 0
        self.is_compiling = self.is_refused = False
        self._heat = self._heat_time = 0.0

    @property
    def counts(self) -> bool:
        """Whether it has code that counts calls or turns, in order to be improved."""
        code = self.code
        return code is not None and code.counter != 0 and not self.is_refused

    @property
    def has_sound_code(self) -> bool:
        code = self.code
        return code is not None and code.deoptimizations < 2

    @property
    def has_lasted(self) -> bool:
        """Whether its code is the best already, or has run long enough to be worth improving."""
        code = self.code
        if code is None or not code.counter:
            return code is not None
        # A loop may never run again, so it first takes about as long as its compilation would.
        cost = 0 if self.osr_bci is None else code.code_size / _BYTES_COMPILED_IN_A_SAMPLE
        return code.samples >= max(_WORTH_IMPROVING, cost)

    def heat_at(self, now: float) -> float:
        """Its samples, each of which counts for less as it ages."""
        heat: float = self._heat * 0.5 ** ((now - self._heat_time) / _HALF_LIFE)
        return heat

    def warm(self, now: float, samples: float = 1) -> None:
        self._heat, self._heat_time = self.heat_at(now) + samples, now

    def count_sample(self, now: float) -> bool:
        """Whether it is now worth compiling.

        One that is rarely sampled must first cost as much as its compilation would. Otherwise a
        process that lives long would go on compiling, and growing, for no gain.
        """
        needed = HOT if self.heat_at(now) > _COLD else _WORTH_A_COMPILATION
        self.samples += 1
        self.warm(now)
        return self.samples >= needed


class Record:
    __slots__ = (
        "method",
        "tasks",
        "calls_in_a_sample",
        "last_calls",
        "samples",
        "versions",
        "loops",
    )

    def __init__(self, method: JMethod, calls_in_a_sample: int) -> None:
        self.method = method
        self.tasks: dict[int | None, Task] = {}
        self.calls_in_a_sample = calls_in_a_sample
        self.last_calls = 1  # the count of calls when a loop was last sampled
        self.samples = 0
        self.versions: list[Version] = []  # from the code cache, not usable so far
        self.loops: list[tuple[int, int, LoopCell]] = []  # once one has been sampled

    @property
    def has_code(self) -> bool:
        return any(task.code for task in list(self.tasks.values()))

    @property
    def has_loop_code(self) -> bool:
        return any(task.code and task.osr_bci is not None for task in list(self.tasks.values()))

    @property
    def can_improve(self) -> bool:
        """Whether any of its code counts, or the cache holds better."""
        if any(task.counts for task in list(self.tasks.values())):
            return True
        return any(self.task(version.osr_bci).code for version in list(self.versions))

    def awaits(self, task: Task) -> bool:
        """Whether this program has had code for the task, which may yet become usable."""
        return any(v.is_own and v.osr_bci in (None, task.osr_bci) for v in list(self.versions))

    def task(self, osr_bci: int | None) -> Task:
        return self.tasks.get(osr_bci) or self.tasks.setdefault(osr_bci, Task(self, osr_bci))

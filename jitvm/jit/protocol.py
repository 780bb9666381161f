"""The messages between the VM and a compiler process, which are marshalled tuples on two pipes.

The VM sends a Request. The compiler sends ASK any number of times, and gets a list of answers each
time, or None if the VM has lost interest. It ends with COMPILED or REFUSED.
"""

from __future__ import annotations

import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Followed by questions; by an artifact's fields and a report; by a reason and a report.
ASK, COMPILED, REFUSED = range(3)
# A hasty compilation inlines little and guesses less, so that a long queue moves. The usual one
# runs LLVM's standard pipeline only on tight loops, and a thorough one on everything.
HASTY, USUAL, THOROUGH = range(3)
# FieldRef.trust. A trusted field never changes after its constructor or class initialiser; a stable
# one never changes once it is not zero, and neither do the elements of an array that it holds.
MUTABLE, TRUSTED, STABLE = range(3)
_LENGTH = 4
_CHUNK = 1 << 16


class Request:
    def __init__(self, root: Any, osr_bci: int | None = None, **settings: Any) -> None:
        self.root, self.osr_bci = root, osr_bci
        self.disabled: list[str] = []  # names of passes
        self.effort = USUAL
        self.stress = False  # verify the graph, and make guards fail now and then
        self.stages = False  # report the LLVM IR and the assembly
        self.locations = False  # give those debug locations
        vars(self).update(settings)


class Channel:
    """The two sides take turns, so a read never holds the start of a later message."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: Any) -> None:
        data = marshal.dumps(message)
        rest = memoryview(len(data).to_bytes(_LENGTH, "little") + data)
        while rest:
            rest = rest[os.write(self._outgoing, rest) :]

    def receive(self) -> Any:
        """Raises EOFError if the other side has gone."""
        data = bytearray()
        while len(data) < _LENGTH + int.from_bytes(data[:_LENGTH], "little"):
            if not (chunk := os.read(self._incoming, _CHUNK)):
                raise EOFError
            data += chunk
        return marshal.loads(memoryview(data)[_LENGTH:])

    def close(self) -> None:
        os.close(self._incoming)
        os.close(self._outgoing)

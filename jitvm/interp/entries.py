"""Which handler the interpreter jumps to when it calls a method."""

from __future__ import annotations

from jitvm.machine import memory
from jitvm.machine.layouts.metadata import Method

# In a shape, S is an int or a reference: one slot, passed in an integer register.
_ARGUMENT_SHAPES = bytes.maketrans(b"IL", b"SS")
_RESULT_SHAPES = dict(zip(b"ZBCSIJFDLV", "IIIIIJFDLV", strict=True))


def compiled_entry(symbols: dict[str, int], method: Method) -> int:
    """The handler that calls `Method.entry`, made for the method's shape if there is one."""
    arguments = memory.c_string(method.argument_kinds).translate(_ARGUMENT_SHAPES).decode()
    shape = f"{arguments}>{_RESULT_SHAPES[method.return_type]}"
    return symbols.get(f"enter_compiled:{shape}") or symbols["enter_compiled"]


def install_code(symbols: dict[str, int], method: Method, code: int) -> None:
    """Makes both tiers call this compiled code or intrinsic; with 0, the body again."""
    if code:
        method.entry = code
        method.interpreter_entry = compiled_entry(symbols, method)
    else:
        method.interpreter_entry = method.body_entry
        method.entry = symbols["enter_interpreter"]

"""Constant tables in the interpreter's part, and the numbers by which native code knows forms."""

from __future__ import annotations

from collections.abc import Sequence

from jitvm.interp.cells import handler_symbol
from jitvm.interp.forms import all_forms
from jitvm.interp.generator.handler import handler_address
from jitvm.machine.kit import I32, PTR, Kit, Value

FORM_BITS = 8
_LETTERS = [chr(code) for code in range(ord("A"), ord("[") + 1)]
NUMBERED_FORMS = dict(enumerate(all_forms(), 1))


class Table:
    """32-bit words. A string is a handler's symbol, and stands for its address."""

    def __init__(self, k: Kit, name: str, items: Sequence[int | str]) -> None:
        self._k, self._start = k, Value(k, PTR, f"@{name}")
        words = ", ".join(
            f"i32 ptrtoint ({handler_address(k, item)} to i32)"
            if isinstance(item, str)
            else str(k.typed(I32, item))
            for item in items
        )
        k.module.definitions[f"@{name}"] = (
            f"@{name} = private constant [{len(items)} x i32] [{words}]"
        )

    def __getitem__(self, index: Value) -> Value:
        return self._k.load(I32, self._start + index * 4)


def by_letter(name: str, rows: list[dict[str, str]], letter: Value, row: Value | int = 0) -> Value:
    """The handler that a row has for the first letter of a descriptor."""
    items = [handlers.get(letter, 0) for handlers in rows for letter in _LETTERS]
    return Table(letter.k, name, items)[letter - ord(_LETTERS[0]) + row * len(_LETTERS)]


def form_number(k: Kit, handler: Value) -> Value:
    """0 if this is no form's own handler."""
    handlers = Table(k, "form_handlers", [0, *map(handler_symbol, NUMBERED_FORMS.values())])
    number = k.variable(len(NUMBERED_FORMS), I32)
    with k.while_(lambda: (number.value != 0) & (handlers[number.value] != handler.to(I32))):
        number.value -= 1
    return number.value

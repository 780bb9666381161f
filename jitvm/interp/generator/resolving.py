"""The handlers of cells that are not resolved yet. linking/quickening.py rewrites them."""

from __future__ import annotations

from jitvm.interp.cells import Cell
from jitvm.interp.generator.handler import Handler, handler
from jitvm.machine import objects
from jitvm.machine.kit import I64, PTR, VOID, external

_quicken = external("quicken", VOID, PTR, PTR, I64, safepoint=True)


@handler
def resolve(h: Handler) -> None:
    """A cell whose root is null comes here too, with its operand resolved."""
    _quicken(h, h.frame.method, h.pc, h.bci_at(h.pc))
    h.dispatch(h.pc)


@handler
def resolve_reference(h: Handler) -> None:
    """Finishes an ldc itself, since a dynamic constant may be null even when it is resolved."""
    _quicken(h, h.frame.method, h.pc, h.bci_at(h.pc))
    h.stack.push("L", objects.load_value("L", h.pc.view(Cell).operand.to(PTR)))
    h.dispatch(h.pc + Cell.SIZE)

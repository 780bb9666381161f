"""Builds the linking part of the kernel."""

from __future__ import annotations

from jitvm.interp.linking import (
    fields,
    files,
    methods,
    preparation,
    quickening,
    resolution,
    translator,
)
from jitvm.machine.kit import Module
from jitvm.machine.linker import Blob
from jitvm.machine.parts import compile_part, define_routines


def build() -> Blob:
    module = Module()
    define_routines(
        module, (fields, files, methods, preparation, quickening, resolution, translator)
    )
    return compile_part(module)

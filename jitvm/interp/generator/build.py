"""Builds the interpreter's part of the kernel."""

from __future__ import annotations

from jitvm.interp.forms import all_forms
from jitvm.interp.generator import (
    activations,
    arrays,
    bridges,
    entries,
    exceptions,
    fusing,
    receivers,
    resolving,
    slow_paths,
)
from jitvm.interp.generator.emitter import emit_run
from jitvm.interp.generator.handler import Handler, NamedHandler
from jitvm.interp.generator.superinstructions import SUPERINSTRUCTIONS
from jitvm.machine.kit import Module
from jitvm.machine.linker import Blob
from jitvm.machine.parts import compile_part, define_routines

_SOURCES = (
    resolving,
    activations,
    arrays,
    bridges,
    entries,
    exceptions,
    fusing,
    receivers,
    slow_paths,
)


def interpreter_module() -> Module:
    module = Module()
    for run in (*((form,) for form in all_forms()), *SUPERINSTRUCTIONS):
        h = Handler(module, fusing.run_symbol(run))
        emit_run(h, run)
        h.finish()
    items = [item for source in _SOURCES for item in vars(source).values()]
    for item in (
        *items,
        *entries.ACCESSOR_ENTRIES,
        *bridges.SHAPED_ENTRIES,
    ):
        if isinstance(item, NamedHandler):
            item.define(module)
    define_routines(module, _SOURCES)
    receivers.define_recorder(module)
    activations.define_activations(module)
    return module


def build() -> Blob:
    return compile_part(interpreter_module())

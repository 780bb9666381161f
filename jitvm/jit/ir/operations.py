"""Every operation of the graph: its inputs, its attribute and its effects.

A value's type is I, J, F, D or L as in bytecode, Z for a condition, P for the address of a Klass or
a Method, or V for none. A vector's type is its element's letter and its lanes, such as D8 or Z8.
Arithmetic has Java's meaning: it wraps, masks shift distances and saturates conversions.

Memory is split into alias classes: one for each field (`FieldRef.alias`) and one for each type of
element (`[I`, `[L`; booleans count as bytes).

An operation that is unsafe for some inputs takes them from the `guard` or `refine` that makes them
safe. So a PURE node may stand wherever its inputs are available, and a READS node too if nothing
writes its alias class in between.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jitvm.jit.ir.graph import Node

FLOATING = 1  # belongs to no block; it is made anew wherever it is used
PURE = 2
READS = 4  # its alias class
WRITES = 8  # its alias class
BARRIER = 16  # reads and writes all memory
SAFEPOINT = 32  # objects may move, and the stack may be walked: `position` gives the scopes
THROWS = 64  # the exception leaves the method, unless this is the last node before a `try`
DEOPTIMIZES = 128  # has a `state`
REMOVABLE = 256  # may be dropped if its value is unused
ENDS = 512  # is a block's `end`

_VALUE = PURE | REMOVABLE
_ALLOCATES = SAFEPOINT | THROWS | REMOVABLE
_CALLS = SAFEPOINT | THROWS | BARRIER

# The name; inputs -> type; the attribute; the effects.
_TABLE: tuple[tuple[str, str, str, int], ...] = (
    ("const", "-> any", "an int, a float, a bool; None for null", FLOATING),
    ("symbol", "-> P", "a ClassRef or a MethodRef", FLOATING),
    ("object", "-> L", "an ObjectRef, loaded from its root slot", FLOATING),
    ("virtual", "fields or elements -> L; only in states; may be cyclic", "a Shape", FLOATING),
    ("parameter", "-> any; in the entry block", "the argument's number", REMOVABLE),
    ("osr_local", "-> any; in the entry block", "a slot of the Frame, or OSR_LOCK", REMOVABLE),
    ("osr_operand", "-> any; in the entry block", "a slot of the Frame's stack", REMOVABLE),
    (
        "phi",
        "one value for each predecessor -> any",
        "if it is what a fixed place holds, a loop's stores to that place",
        REMOVABLE,
    ),
    # Arithmetic. On conditions, `and`, `or` and `xor` are the logical ones. An `add` whose
    # attribute is EXACT does not wrap.
    *((name, "a, b -> same", "", _VALUE) for name in ("add", "sub", "mul", "and", "or", "xor")),
    *((name, "a, b -> same; any integer if b is 0", "", _VALUE) for name in ("div", "rem")),
    *((name, "a, I -> same", "", _VALUE) for name in ("shl", "shr", "ushr")),
    *((name, "a, b -> same; integers only", "", _VALUE) for name in ("min", "max")),
    *((name, "a, b -> I: -1, 0 or 1", "", _VALUE) for name in ("cmp", "cmpl", "cmpg")),
    ("neg", "a -> same", "", _VALUE),
    ("convert", "a -> the target's kind", "the target type; Z keeps the lowest bit", _VALUE),
    ("compare", "a, b -> Z", "a relation: a key of NEGATED", _VALUE),
    ("not", "Z -> Z", "", _VALUE),
    ("select", "Z, a, b -> same", "True if it must not become a branch", _VALUE),
    ("reciprocal", "an integer -> J", "", _VALUE),
    ("divide_by", "a, b, the reciprocal of b -> as a", "div or rem", _VALUE),
    ("are_distinct", "array, count -> Z; whether its first references all differ", "L", READS),
    # Vectors. Arithmetic applies to each lane, and an element's load or store to as many elements
    # as there are lanes. Such a store may have a mask as its fourth input.
    ("splat", "a -> a vector of copies", "", _VALUE),
    ("pack", "one value for each lane -> vector", "", _VALUE),
    ("join", "vectors of one type, a power of two of them -> all their lanes", "", _VALUE),
    ("extract", "vector -> its element's type", "the lane", _VALUE),
    ("shuffle", "a, b -> same", "for each lane, a lane of a and b laid end to end", _VALUE),
    ("reduce", "vector -> its element's type", "the operation that combines the lanes", _VALUE),
    # These two are atoms of the loop passes' polynomials, and never in a graph.
    ("quotient", "-> J", "a dividend and a divisor", FLOATING),
    ("trip", "-> I; the number of a loop's current iteration", "", 0),
    # Checks. The value of either is its last input, with `facts` that hold from here on.
    ("guard", "Z that must hold[, value] -> same or V", "the reason", DEOPTIMIZES),
    ("refine", "value -> same; never moves up", "", REMOVABLE),
    # Classes
    ("class_of", "object, not null -> P", "", _VALUE),
    ("component_of", "array of references, not null -> P", "", _VALUE),
    ("class_of_mirror", "Class object, not null -> P", "", _VALUE),
    ("virtual_method", "P -> P, an entry of its vtable", "as for call_virtual", _VALUE),
    ("has_finalizer", "P -> Z", "", _VALUE),
    ("is_subtype", "P, P -> Z", "", _VALUE),
    ("instance_of", "object -> Z, false for null", "a ClassRef", _VALUE),
    ("mirror", "P -> L", "", _ALLOCATES),
    ("initialize", "-> V", "a ClassRef", _CALLS),
    # Memory. A static field has no holder. Stored values are cut to the field's width.
    ("array_length", "array, not null -> I", "", _VALUE),
    ("load_field", "[holder] -> any", "a FieldRef", READS | REMOVABLE),
    ("store_field", "[holder,] value -> V", "a FieldRef", WRITES),
    ("load_polled", "holder -> any; read anew after each safepoint", "a FieldRef", REMOVABLE),
    ("load_opaque", "holder -> any; read anew each time", "a FieldRef", REMOVABLE),
    ("load_volatile", "[holder] -> any", "a FieldRef", BARRIER),
    ("store_volatile", "[holder,] value -> V", "a FieldRef", BARRIER),
    ("load_element", "array, index -> any", "the element's type", READS | REMOVABLE),
    ("store_element", "array, index, value -> V", "the element's type", WRITES),
    # These two touch nothing unless the condition holds, and only then must the place exist.
    ("store_field_if", "Z, [holder,] value -> V", "a FieldRef", WRITES),
    ("store_element_if", "Z, array, index, value -> V", "the element's type", WRITES),
    (
        "array_copy",
        "source, start, target, start, count -> V; all checked; may overlap; count may be 0",
        "the element's type",
        READS | WRITES,
    ),
    ("prefetch_element", "array, any index -> V", "the element's type", 0),
    ("prefetch", "object, another to take if that is null -> V", "", 0),
    ("publish", "object -> V; no earlier store may be moved below a later one", "", 0),
    # Objects. New ones are zeroed, and their class is initialised.
    ("new", "-> L", "a ClassRef", _ALLOCATES),
    ("new_array", "length, not negative -> L", "the array's ClassRef", _ALLOCATES),
    ("new_array_of", "P of a class of reference arrays, length -> L", "", _ALLOCATES),
    ("new_multi_array", "lengths, unchecked -> L", "the array's ClassRef", SAFEPOINT | THROWS),
    ("room", "-> L; zeroed bytes, which no safepoint may see", "their number", SAFEPOINT | THROWS),
    ("new_in_room", "room[, length] -> L", "a ClassRef and the offset", 0),
    ("box", "number -> L; gone after the pass `boxes`", "a Box", _ALLOCATES),
    ("lock", "object, not null -> V", "", _CALLS),
    ("unlock", "object, not null -> V", "", _CALLS),
    # Calls. A receiver is not null. They need no state, as no frame is deoptimised from outside.
    ("call", "arguments -> any", "the MethodRef", _CALLS),
    ("call_virtual", "arguments -> any", "the MethodRef and its vtable offset", _CALLS),
    ("call_interface", "arguments -> any", "the interface's MethodRef", _CALLS),
    ("call_method", "P of a Method, arguments -> any", "", _CALLS),
    ("call_selected", "P of a Method, arguments -> any; of the receiver's own method", "", _CALLS),
    ("method_of", "not null -> P, what it calls", "member or handle: what it is", REMOVABLE),
    ("intrinsic", "arguments -> any; of Effect.PURE", "its name", _VALUE),
    ("intrinsic_read", "arguments -> any; of Effect.READS, any memory", "its name", REMOVABLE),
    ("intrinsic_write", "arguments -> any; of Effect.WRITES", "its name", BARRIER),
    ("count_turn", "-> I; 0 until the code is replaced", "", 0),
    ("poll", "-> V", "", SAFEPOINT),
    # Exceptions
    ("catch", "-> L; takes the pending exception; first in the second successor of a try", "", 0),
    (
        "new_exception",
        "by attribute: null; divide; index: index, length; size: length; cast: object, P; "
        "store: value -> L, the exception of that failed check, with its message and trace",
        "the check",
        SAFEPOINT | BARRIER,
    ),
    # The ends of blocks
    ("goto", "", "", ENDS),
    ("branch", "Z; to the first successor if it holds", "the share mispredicted, or None", ENDS),
    ("switch", "I; the last successor is the default", "the keys of each other successor", ENDS),
    ("try", "to the second successor if the block's last node threw", "", ENDS),
    ("return", "[value]", "", ENDS),
    ("throw", "exception, not null; it leaves the method", "", ENDS | SAFEPOINT),
    (
        "deoptimize",
        "[exception]; the interpreter runs the state's instruction, or throws the exception there",
        "the reason",
        ENDS | DEOPTIMIZES,
    ),
    ("unreachable", "", "", ENDS),
)

EFFECTS: dict[str, int] = {name: effects for name, _, _, effects in _TABLE}
EXACT = "exact"
OSR_LOCK = -1  # the attribute of the `osr_local` that reads Frame.lock

# On integers, u means unsigned. On floats it means "or unordered", and of the rest only ne holds
# for a NaN.
NEGATED = {"eq": "ne", "lt": "ge", "le": "gt", "ult": "uge", "ule": "ugt"}
NEGATED |= {opposite: relation for relation, opposite in NEGATED.items()}
NEGATED_FLOATING = {"eq": "ne", "lt": "uge", "le": "ugt", "gt": "ule", "ge": "ult"}
NEGATED_FLOATING |= {opposite: relation for relation, opposite in NEGATED_FLOATING.items()}
SWAPPED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "ult": "ugt", "ule": "uge"}
SWAPPED |= {mirrored: relation for relation, mirrored in SWAPPED.items()}


def alias_of(node: Node) -> str:
    """The alias class of a node that READS or WRITES."""
    attr = node.attr
    return "[" + attr.replace("Z", "B") if isinstance(attr, str) else str(attr.alias)


def vector_type(element: str, lanes: int) -> str:
    return f"{element}{lanes}"


def lanes_of(type_: str) -> int:
    return int(type_[1:] or 1)

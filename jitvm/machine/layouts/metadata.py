"""Classes and methods in the metaspace.

These hold no reference and no state of static fields: those lie in the root space and the statics
space, so that the metaspace can be saved and mapped back in.
"""

from jitvm.machine.struct import Array, Field, Pointer, Struct

# Klass.kind. Those from REFERENCE_ARRAY on have a length.
INSTANCE, MIRROR, LOADER, SOFT, WEAK, FINAL, PHANTOM, PRIMITIVE = range(8)
REFERENCE_ARRAY, PRIMITIVE_ARRAY = 8, 9

# Klass.state
LOADED, LINKED, FAILED, INITIALIZING, INITIALIZED = range(5)

# Klass.traits
HAS_FINALIZER, CLONEABLE, HIDDEN_CLASS = 1, 2, 4

DISPLAY_DEPTH = 8


class RootRange(Struct):
    """Consecutive narrow references in the root space."""

    next = Pointer("RootRange")
    start = Field("ptr32")
    length = Field("u32")


class Group(Struct):
    """Classes that are unloaded together: those of one loader, or one weak hidden class.

    A group is alive if it is permanent, or if one of its instances, mirrors, running methods or
    its loader is reachable. Its roots are strong only while it is alive.
    """

    next = Pointer("Group")
    roots = Pointer("RootRange", shared=True)
    classes = Pointer("Itable", shared=True)  # a loader's, by the hashes of their names; or 0
    room = Field("ptr32")  # free metadata, for the cells of methods
    room_end = Field("ptr32")
    permanent = Field("u8")
    marked = Field("u8")
    dead = Field("u8")  # set by a full collection, which has then cleared its roots


class Klass(Struct):
    instance_size = Field("u32")  # header included, aligned; 0 for arrays
    kind = Field("u8")
    element_shift = Field("u8")
    state = Field("u8", shared=True)
    traits = Field("u8")
    # The reference fields, a Reference's referent excepted, as ascending u32 offsets.
    reference_count = Field("u32")
    reference_offsets = Field("ptr32")
    # The same as a bit for each 4 bytes, if they all lie in the first 256 bytes; else all ones.
    reference_bits = Field("i64")
    group = Pointer("Group")
    # Where a subclass's display holds this class; 0 for interfaces, arrays and deep classes.
    display_offset = Field("u32")
    display = Array("ptr32", DISPLAY_DEPTH)
    # The supertypes that are not in the display.
    secondary_count = Field("u32")
    secondaries = Field("ptr32")
    superclass = Pointer("Klass")
    component = Pointer("Klass")  # of an array class
    array_class = Pointer("Klass", shared=True)  # 0 until it is first needed
    mirror = Field("ptr32")  # a slot in the root space, which is null until first needed
    access = Field("u32")
    initializer = Field("u32", shared=True)  # the id of the thread that runs <clinit>
    itable = Pointer("Itable", shared=True)
    methods = Pointer("Method")  # in the order of the class file
    method_count = Field("u32")
    field_offsets = Field("ptr32")  # u32s in the order of the class file; a static's address
    fields_end = Field("u32")  # instance_size before alignment
    name = Field("ptr32")  # modified UTF-8, ending in a zero byte
    index = Field("ptr32")  # its FileIndex; 0 for arrays and primitive types
    vtable_length = Field("u32")
    vtable = Array("ptr32")


class Itable(Struct):
    """An open-addressed table from an interface method to the method that a class selects for it.

    An entry has the key in its low half and the target in its high half. It is filled at the first
    call; a table is never full, and grows by being replaced.
    """

    mask = Field("u32")
    used = Field("u32")
    entries = Array("i64", shared=True)


ITABLE_HASH_SHIFT = 4  # a key's first entry is `(method >> ITABLE_HASH_SHIFT) & mask`

# Method.traits
HIDDEN_FRAME = 1  # left out of stack traces


class Method(Struct):
    holder = Pointer("Klass")
    entry = Field("ptr32", shared=True)  # where compiled code calls
    interpreter_entry = Field("ptr32", shared=True)  # the handler that the interpreter jumps to
    body_entry = Field("ptr32", shared=True)  # the same, were there no compiled code or intrinsic
    # A zero-ended string of kinds (I, J, F, D, L), one for each argument, the receiver included.
    argument_kinds = Field("ptr32")
    argument_slots = Field("u16")
    return_type = Field("u8")  # the descriptor's letter, L for arrays
    traits = Field("u8")
    access = Field("u16")
    max_locals = Field("u16")
    # From the start of a Klass; 0 if the method is never overridden or belongs to an interface.
    vtable_offset = Field("u32")
    frame_size = Field("u32")  # bytes of locals, header and operand stack
    cells = Field("ptr32", shared=True)  # the threaded code; 0 until the first call
    bci_map = Field("ptr32")  # a u16 for each 8 bytes of cells
    code_info = Field("ptr32")  # the interpreter's other tables
    countdown = Field("i32")
    invocations = Field("u32")
    threshold = Field("u32")
    native = Field("ptr32", shared=True)  # the routine that runs a native method
    native_function = Field("ptr", shared=True)  # and what that routine calls
    spare = Array("u32", 2)

"""A thread, its interpreter stack, and the call sites of compiled code.

The interpreter stack grows upwards in 64-bit slots that describe themselves: an int or a float is
zero-extended, a long or a double is split into a low and then a high half in two slots, and a
reference is a full pointer. So a slot is a root exactly if it points into the heap's range, and no
method needs a map. Whatever else is put on this stack must keep that rule.

Interpreter frames are chained through `caller`. Wherever the interpreter is entered, the chain has
an entry frame, which has no method and lies on the native stack. Compiled frames are chained
through rbp, from an anchor: the frame pointer of the stub that compiled code has called.
"""

from jitvm.machine.struct import Array, Field, Pointer, Struct

SLOT = 8
CELL = 8

# Thread.state. A blocked thread touches no reference, and its stack can be walked.
BLOCKED, RUNNING = 0, 1

# Compiled code passes this many integer or reference arguments in registers, and as many
# floating-point ones. The rest go through Thread.spill, in order, as 64 bits each.
REGISTER_ARGUMENTS = 8
SPILL_WORDS = 4096


class Thread(Struct):
    """Native code finds the current thread through the GS segment."""

    self = Pointer("Thread", "ptr")
    # A compiled method takes its slow path if rsp is below this. A safepoint request raises it.
    stack_limit = Field("ptr", shared=True)
    tlab_top = Field("ref")
    tlab_end = Field("ref")
    poll = Field("u32", shared=True)  # not zero while a safepoint is requested
    id = Field("u32")  # from 1, reused once the thread has ended
    # These three are valid whenever the thread is outside the interpreter's handlers.
    sp = Field("ptr")
    frame = Pointer("Frame", "ptr")
    anchor = Field("ptr")  # 0 if `frame` is the newest Java frame
    interpreter_limit = Field("ptr")
    interpreter_base = Field("ptr")
    native_limit = Field("ptr")  # the true value of stack_limit
    state = Field("u32", shared=True)
    hash_seed = Field("u32")
    next = Pointer("Thread", "ptr")
    # Roots.
    pending = Field("ref")  # the exception being thrown
    java_thread = Field("ref")
    scoped_value_cache = Field("ref")
    relocked = Field("ref")  # an object that it has locked once more than the lock itself says
    # Words that belong to one package each.
    collector = Array("i64", 8)
    synchronizer = Array("i64", 16)
    jni = Array("i64", 8)
    discarded = Field("i64")  # takes the stores of paths that compiled code runs in vain
    spill = Array("i64", SPILL_WORDS)  # never live across a safepoint


class Frame(Struct):
    """It lies between a method's locals and its operand stack."""

    method = Pointer("Method", "ptr")  # 0 in an entry frame
    caller = Pointer("Frame", "ptr")
    pc = Field("ptr")  # the cell that is running, saved before anything that may walk the stack
    locals = Field("ptr")  # in an entry frame, the anchor of the compiled frames beneath it
    return_pc = Field("ptr")
    lock = Field("ref")  # what a synchronized method has locked


class Site(Struct):
    """A call in compiled code, found from its return address through the site map."""

    code = Field("ptr32")  # the owner's record of the compiled method
    # Pairs of u32, a Method and a bytecode index, the innermost inlined method first.
    scopes = Field("ptr32")
    scope_count = Field("u16")
    # If set, the code tests Thread.pending after the call; if not, an exception skips the frame.
    catches = Field("u16")
    root_count = Field("u32")
    roots = Array("i32")  # offsets from the frame's rbp of distinct words that hold references


class Cursor(Struct):
    """A position in a walk over a thread's Java frames, newest first."""

    next_frame = Pointer("Frame", "ptr")
    anchor = Field("ptr")
    # The frame that was found: `frame` if it is interpreted, else `site` and its `base` (rbp).
    frame = Pointer("Frame", "ptr")
    base = Field("ptr")
    site = Pointer("Site")
    scope = Field("u32")  # 0 for a compiled frame's innermost method
    method = Pointer("Method")
    bci = Field("i32")

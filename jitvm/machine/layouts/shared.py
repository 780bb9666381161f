"""The VM's global words, at addresses.GLOBALS."""

from jitvm.machine.struct import Field, Pointer, Struct


class Globals(Struct):
    upcall = Field("ptr")  # the one callback into Python
    threads = Pointer("Thread", "ptr")  # changes only under the world lock
    world_lock = Field("u32", shared=True)
    stopping = Field("u32", shared=True)
    groups = Pointer("Group", shared=True)
    roots_top = Field("ptr32", shared=True)
    handles_top = Field("ptr", shared=True)
    weak_handles_top = Field("ptr", shared=True)
    trace_depth = Field("i64")  # the most frames that a Throwable records, which may be none
    object_class = Pointer("Klass")
    boolean_array_class = Pointer("Klass")
    byte_array_class = Pointer("Klass")
    int_array_class = Pointer("Klass")
    long_array_class = Pointer("Klass")
    object_array_class = Pointer("Klass")
    # Offsets of the Java fields that native code uses; runtime/known.py names each.
    mirror_klass = Field("u32")
    loader_group = Field("u32")
    string_value = Field("u32")
    string_coder = Field("u32")
    reference_referent = Field("u32")
    reference_next = Field("u32")
    reference_discovered = Field("u32")
    soft_timestamp = Field("u32")
    throwable_backtrace = Field("u32")
    throwable_depth = Field("u32")
    thread_native = Field("u32")
    thread_interrupted = Field("u32")
    thread_holder = Field("u32")
    holder_status = Field("u32")
    handle_form = Field("u32")
    form_entry = Field("u32")
    member_target = Field("u32")

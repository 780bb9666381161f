"""What the kernel knows of a class's file, so that it can link the class without Python."""

from jitvm.machine.struct import Array, Field, Pointer, Struct

# FileIndex.traits
TRUSTED = 1  # it is exempt from the rules of modules
OPEN_TO_ALL = 2  # every module may use it
IN_IMAGE = 4  # the boot loader has it from the JDK, so its name means it to each built-in loader
BUILT_IN = 8  # of its loader
PRIVILEGED = 16  # the VM heeds its methods' annotations
SPECIAL = 32  # the runtime binds each of its methods

UNRESOLVABLE = 1  # the outcome of a class's entry whose resolution has thrown


class Outline(Struct):
    """Where the parts of a class file start. It holds no address, so it can be copied."""

    pool_count = Field("u32")
    pool_end = Field("u32")
    field_count = Field("u32")
    method_count = Field("u32")
    attributes_at = Field("u32")
    end = Field("u32")
    static_size = Field("u32")  # of the static fields of primitive type
    static_references = Field("u32")
    has_constants = Field("u32")  # 0 if no static field has an attribute
    members_mask = Field("u32")
    tables_size = Field("u32")  # the bytes that `lay_out_methods` needs
    starts = Array("u32")  # of each entry of the pool, then of each field, then of each method


class FileIndex(Struct):
    data = Field("ptr")  # in the mapped image, or in the bytes that the class's view holds
    size = Field("u32")
    outline = Pointer("Outline")
    loader = Pointer("Group")
    package = Field("u32")  # a number for the run-time package
    module = Field("u32")  # one for the module, or 0 for every unnamed one
    traits = Field("u32")
    nest_host = Pointer("Klass", shared=True)  # 0 until it is determined
    name_hash = Field("u32")
    # For each entry of the pool what it has resolved to, or 0: a Klass, a Method, a word of
    # `field_holders`, or a constant's root slot.
    outcomes = Field("ptr32")
    field_holders = Field("ptr32")  # a word for each field, which holds the Klass
    members = Field("ptr32")  # each member's number plus one, hashed by name and descriptor


class PrimitiveClasses(Struct):
    by_letter = Array("ptr32", 128)

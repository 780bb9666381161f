"""The fixed address space.

Everything that code names directly lies below 2 GiB, so that it fits an instruction's immediate
and a 32-bit field. The range starts above the highest place where Linux puts the C heap of a
Python that is not position-independent. Fixed addresses let cached code and the snapshot be mapped
back in as they are.
"""

PAGE = 4096

# One byte for each 512 bytes of the first 32 GiB. A store of a reference dirties its card.
CARD_TABLE = 0x4C00_0000
CARD_SHIFT = 9
CARD_DIRTY = 1

GLOBALS = 0x5000_0000

# Static fields of primitive type. Zero at each start.
STATICS = 0x5010_0000
STATICS_END = 0x5100_0000

# Narrow references that metadata and code own: mirrors, static fields, resolved constants.
# Zero at each start, and card-marked like one large old array.
ROOTS = 0x5100_0000
ROOTS_END = 0x5400_0000

# The interpreter, the collectors and the routines, then compiled methods.
KERNEL = 0x5400_0000
CODE = 0x5500_0000
CODE_END = 0x6000_0000

METASPACE = 0x6000_0000
METASPACE_END = 0x8000_0000

# For each four bytes from KERNEL to CODE_END, the Site of the call that returns there, or zero.
SITE_MAP = 0x8000_0000

# Words that hold full references for Python and JNI.
HANDLES = 0x9000_0000
WEAK_HANDLES = 0xA000_0000
HANDLES_END = 0xB000_0000

RESERVED_START = CARD_TABLE
RESERVED_END = HANDLES_END

# The JDK's image, where the kernel reads the library's class files.
IMAGE = RESERVED_END

# A 64-bit word is a reference exactly if it lies in this range; the collector maps it.
HEAP = 1 << 32
HEAP_END = 1 << 35
REFERENCE_SHIFT = 3


def site_map_entry(return_address: int) -> int:
    return SITE_MAP - KERNEL + (return_address & ~3)

"""Which classes of java.base the snapshot holds.

The JDK's `lib/classlist` names what a start loads. To that we add what most programs go on to use.
Each megabyte of snapshot costs every start about a fifth of a millisecond, for its checksum.
"""

from __future__ import annotations

from contextlib import suppress

from jitvm.runtime.jimage import Image

_WHOLE_PACKAGES = ("java/util/function", "java/util/regex", "java/math", "jdk/internal/loader")
# By package: classes that are taken with all their nested ones.
_FAMILIES = {
    "java/io": "BufferedReader DataOutputStream IOException InputStreamReader PrintWriter",
    "java/lang": "ClassValue FdLibm IllegalAccessException IllegalStateException Math StrictMath "
    "InterruptedException StackTraceElement Throwable UnsupportedOperationException",
    "java/lang/classfile/constantpool": "ConstantValueEntry IntegerEntry StringEntry",
    "java/lang/invoke": "ClassSpecializer ConstantBootstraps DirectMethodHandle MethodHandle "
    "InnerClassLambdaMetafactory MethodHandleImpl TypeConvertingMethodAdapter",
    "java/nio/charset": "CharsetDecoder",
    "java/util": "AbstractList AbstractMap AbstractQueue ArrayDeque ArrayList Arrays BitSet "
    "Collections ComparableTimSort Comparators DualPivotQuicksort EnumMap Formatter HashMap "
    "IdentityHashMap LinkedHashMap LinkedList PriorityQueue Random RegularEnumSet Spliterator "
    "StringTokenizer TimSort TreeMap TreeSet",
    "java/util/stream": "Collectors ForEachOps IntPipeline IntStream ReduceOps ReferencePipeline "
    "Sink SliceOps SortedOps Streams",
    "jdk/internal/classfile/impl": "AbstractPoolEntry AbstractPseudoInstruction UnboundAttribute",
    "jdk/internal/math": "FloatingDecimal",
    "jdk/internal/module": "Builder ModuleHashes ModulePatcher SystemModuleFinders SystemModules",
    "sun/invoke/util": "BytecodeDescriptor ValueConversions",
    "sun/net/www/protocol/jrt": "Handler",
    "sun/text/resources/cldr": "FormatData_en",
}


def chosen_classes(home: str, image: Image) -> list[str]:
    listed: set[str] = set()
    with suppress(FileNotFoundError), open(f"{home}/lib/classlist", encoding="utf-8") as file:
        listed = set(file.read().split())
    families = {f"{place}/{name}" for place, names in _FAMILIES.items() for name in names.split()}
    return sorted(
        name
        for name in image.class_names("java.base")
        if name in listed
        or name.partition("$")[0] in families
        or name.rpartition("/")[0] in _WHOLE_PACKAGES
    )

"""Modified UTF-8 for the strings that the kernel leaves to Python: those beyond ASCII."""

from __future__ import annotations

import ctypes

from jitvm.classfile.text import encode_modified_utf8
from jitvm.machine import memory
from jitvm.natives.jni.dispatch import jni
from jitvm.natives.jni.failures import throw_bad_string_region
from jitvm.runtime.refs import Ref
from jitvm.runtime.thread import JThread

_MOST_BYTES = (1 << 31) - 2  # that a jsize counts, with room for the zero at the end


def whole_characters(encoded: bytes, room: int) -> int:
    """The size of the longest start that fits the room and cuts no character."""
    size = min(len(encoded), room)
    while size < len(encoded) and encoded[size] >> 6 == 0b10:
        size -= 1
    return size


@jni("GetStringUTFLength", "L")
def get_string_utf_length(_t: JThread, string: Ref) -> int:
    return whole_characters(encode_modified_utf8(string.text()), _MOST_BYTES)


@jni("GetStringUTFLengthAsLong", "L")
def get_string_utf_length_as_long(_t: JThread, string: Ref) -> int:
    return len(encode_modified_utf8(string.text()))


@jni("GetStringUTFChars", "L")
def get_string_utf_chars(_t: JThread, string: Ref) -> int:
    duplicate = memory.LIBC["strdup"]
    duplicate.restype = ctypes.c_int64
    copy: int = duplicate(encode_modified_utf8(string.text()))
    return copy


@jni("GetStringUTFRegion", "OIIP")
def get_string_utf_region(t: JThread, string: Ref, start: int, count: int, buffer: int) -> None:
    """It reads only the region, since a library may take a long string piece by piece."""
    data, coder = string["value"].data(), string["coder"]
    if start < 0 or count < 0 or (start + count) << coder > len(data):
        throw_bad_string_region(t)
    region = data[start << coder : (start + count) << coder]
    text = str(region, "utf-16-le" if coder else "latin-1", "surrogatepass")
    if buffer:
        memory.write(buffer, encode_modified_utf8(text) + b"\0")

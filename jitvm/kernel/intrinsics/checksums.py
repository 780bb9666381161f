"""Adler32, and CRC32 and CRC32C, which are folded by carry-less multiplication if there is any."""

from __future__ import annotations

import struct

from jitvm.kernel.intrinsic import Effect, Intrinsic
from jitvm.kernel.vectors import (
    carryless_product,
    constant,
    elements,
    load_lanes,
    processor_has,
    vector,
)
from jitvm.machine.kit import I8, I32, I64, PTR, Kit, Routine, Value, routine
from jitvm.machine.kit.routines import Body

_BLOCK, _STREAMS = 16, 4
_ADLER_BASE, _ADLER_LANES = 65521, 32
_ADLER_STRIP = 2048  # bytes, whose sums cannot overflow an int
_CAN_FOLD = processor_has("pclmul")


def _shifted(remainder: int, bits: int, polynomial: int) -> int:
    """Times x**bits. The lowest bit is the highest power."""
    for _ in range(bits):
        remainder = remainder >> 1 ^ polynomial * (remainder & 1)
    return remainder


def _bytewise(k: Kit, polynomial: int, crc: Value, start: Value, end: Value) -> Value:
    table = k.string(struct.pack("<256I", *(_shifted(byte, 8, polynomial) for byte in range(256))))
    state = k.variable(crc)
    with k.range(start, end) as place:
        index = (state.value.to(I8) ^ k.load(I8, place)).unsigned(I64)
        state.value = state.value.unsigned_shift(8) ^ k.load(I32, table + index * 4)
    return state.value


def _folded(k: Kit, polynomial: int, block: Value, blocks: int) -> Value:
    """What leaves the same remainder as this block, but lies so many blocks later."""
    distance = 8 * _BLOCK * blocks
    factors = constant(
        k, I64, (_shifted(1 << 31, distance + d, polynomial) << 1 for d in (32, -32))
    )
    return carryless_product(block, factors, 0, 0) ^ carryless_product(block, factors, 1, 1)


def _fold_blocks(k: Kit, polynomial: int, crc: Value, data: Value, end: Value) -> Value:
    def block(place: Value) -> Value:
        return load_lanes(place, 0, 2, I64)

    total = k.variable(block(data) ^ crc.unsigned("i128").cast("bitcast", "<2 x i64>"))
    place, stride = k.variable(data + _BLOCK), _STREAMS * _BLOCK
    with k.if_(end - data >= 2 * stride):
        streams = [total, *(k.variable(block(data + i * _BLOCK)) for i in range(1, _STREAMS))]
        place.value = data + stride
        with k.while_(lambda: end - place.value >= stride):
            for stream in streams:
                stream.value = _folded(k, polynomial, stream.value, _STREAMS) ^ block(place.value)
                place.value += _BLOCK
        for stream in streams[1:]:
            total.value = _folded(k, polynomial, total.value, 1) ^ stream.value
    with k.range(place.value, end, _BLOCK) as rest:
        total.value = _folded(k, polynomial, total.value, 1) ^ block(rest)
    last = k.allocate("<2 x i64>")
    k.store(last, total.value, align=8)
    return _bytewise(k, polynomial, k.typed(I32, 0), last, last + _BLOCK)


def _updater(symbol: str, polynomial: int) -> Routine:
    def update(k: Kit, crc: Value, data: Value, size: Value) -> Value:
        with k.if_(size <= 0):
            k.ret(crc)
        state, place = k.variable(crc), k.variable(data)
        if _CAN_FOLD:
            with k.if_(size >= 2 * _BLOCK):
                place.value = data + (size & -_BLOCK)
                state.value = _fold_blocks(k, polynomial, crc, data, place.value)
        return _bytewise(k, polynomial, state.value, place.value, data + size.unsigned(I64))

    return Routine(symbol, I32, (I32, PTR, I32), update, attributes="noinline")


update_crc32, update_crc32c = (
    _updater("update_crc32", 0xEDB8_8320),
    _updater("update_crc32c", 0x82F6_3B78),
)


@routine(I64, PTR, I64)
def checksum_of_file(k: Kit, data: Value, size: Value) -> Value:
    """For Python: what zlib's crc32 gives, several times as fast."""
    return (~update_crc32(k, -1, data, size.to(I32))).unsigned(I64)


def _stored(byte: Value) -> Value:
    place = byte.k.allocate(I8)
    byte.k.store(place, byte.to(I8))
    return place


_UPDATES: dict[str, Body] = {
    "CRC32.update(II)I": lambda k, crc, byte: ~update_crc32(k, ~crc, _stored(byte), 1),
    "CRC32.updateBytes0(I[BII)I": lambda k, crc, array, start, size: (
        ~update_crc32(k, ~crc, elements(array, start), size)
    ),
    "CRC32.updateByteBuffer0(IJII)I": lambda k, crc, address, start, size: (
        ~update_crc32(k, ~crc, address.to(PTR) + start, size)
    ),
    "CRC32C.updateBytes(I[BII)I": lambda k, crc, array, start, end: update_crc32c(
        k, crc, elements(array, start), end - start
    ),
    "CRC32C.updateDirectByteBuffer(IJII)I": lambda k, crc, address, start, end: update_crc32c(
        k, crc, address.to(PTR) + start, end - start
    ),
}
UPDATES = [
    Intrinsic(f"java/util/zip/{name}", body, Effect.WRITES)
    for name, body in _UPDATES.items()
    if _CAN_FOLD
]


def _adler_sums(k: Kit, start: Value, end: Value) -> tuple[Value, Value]:
    """Of whole vectors of bytes: their sum, and the sum of the running sums."""
    lanes = vector(_ADLER_LANES, I32)
    sums, running = k.variable(0, lanes), k.variable(0, lanes)
    with k.range(start, end, _ADLER_LANES) as place:
        sums.value += load_lanes(place, 0, _ADLER_LANES, I8).cast("zext", lanes)
        running.value += sums.value
    weighted = running.value * _ADLER_LANES - sums.value * constant(k, I32, range(_ADLER_LANES))
    plain, twice = (k.intrinsic("vector.reduce.add", I32, v) for v in (sums.value, weighted))
    return plain, twice


@routine(I32, I32, PTR, I32, attributes="noinline")
def update_adler32(k: Kit, checksum: Value, data: Value, size: Value) -> Value:
    low, high = k.variable(checksum & 0xFFFF), k.variable(checksum.unsigned_shift(16))
    with k.range(0, size.to(I64), _ADLER_STRIP) as done:
        count = k.intrinsic("smin", I64, size.to(I64) - done, k.typed(I64, _ADLER_STRIP))
        start, whole = data + done, count & -_ADLER_LANES
        with k.if_(whole != 0):
            plain, twice = _adler_sums(k, start, start + whole)
            high.value += low.value * whole.to(I32) + twice
            low.value += plain
        with k.range(start + whole, start + count) as place:
            low.value += k.load(I8, place).unsigned(I32)
            high.value += low.value
        for part in (low, high):
            part.value = part.value.binary("urem", _ADLER_BASE)
    return high.value << 16 | low.value


_ADLER_UPDATES: dict[str, Body] = {
    "update(II)I": lambda k, checksum, byte: update_adler32(k, checksum, _stored(byte), 1),
    "updateBytes(I[BII)I": lambda k, checksum, array, start, size: update_adler32(
        k, checksum, elements(array, start), size
    ),
    "updateByteBuffer(IJII)I": lambda k, checksum, address, start, size: update_adler32(
        k, checksum, address.to(PTR) + start, size
    ),
}
ADLER_UPDATES = [
    Intrinsic(f"java/util/zip/Adler32.{name}", body, Effect.WRITES)
    for name, body in _ADLER_UPDATES.items()
]

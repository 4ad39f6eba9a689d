"""Eight non-zeros of a sparse row at a time, each standing for one row of a dense table.

Eight dot products then share one reduction, and whatever follows (a division, a logarithm) is one vector operation.
Tables are a multiple of eight columns wide.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from plsakit.kernels.vector import FLOATS, FUSED, INT32, INTS, LANES, call, instruction, lanes_at, spread, vector

group = types.UniTuple(types.CPointer(types.float32), LANES)
INT64 = ir.IntType(64)


def _width(builder: ir.IRBuilder, table: Any) -> ir.Value:
    return builder.extract_value(table.shape, 1)


def _row(builder: ir.IRBuilder, table: Any, index: ir.Value) -> ir.Value:
    return builder.gep(table.data, [builder.mul(index, _width(builder, table))])


class _Columns:
    """A loop over a table's columns, eight at a time. It runs at least once; only a constant width is unrolled."""

    def __init__(self, builder: ir.IRBuilder, table: Any, n_sums: int = 0) -> None:
        self.builder, self.width, self.n_sums = builder, _width(builder, table), n_sums

    def __enter__(self) -> "_Columns":
        builder = self.builder
        before, self.body = builder.block, builder.append_basic_block("columns")
        builder.branch(self.body)
        builder.position_at_end(self.body)
        self.carried = [builder.phi(kind) for kind in (INT64, *[FLOATS] * self.n_sums)]
        for value in self.carried:
            value.add_incoming(INT64(0) if value.type == INT64 else FLOATS([-0.0] * LANES), before)  # x + −0 is just x
        self.at, *self.sums = self.carried
        return self

    def load(self, row: ir.Value) -> ir.Value:
        return self.builder.load(lanes_at(self.builder, row, self.at), align=4)

    def __exit__(self, *_: object) -> None:
        builder = self.builder
        following = builder.add(self.at, INT64(LANES))
        for value, update in zip(self.carried, (following, *self.sums), strict=True):
            value.add_incoming(update, builder.block)
        after = builder.append_basic_block("columns.end")
        branch = builder.cbranch(builder.icmp_signed("<", following, self.width), self.body, after)
        loop = builder.module.add_metadata([ir.MetaDataString(builder.module, builder.function.name + self.body.name)])
        loop.operands = (loop, builder.module.add_metadata(["llvm.loop.unroll.runtime.disable"]))
        branch.set_metadata("llvm.loop", loop)
        builder.position_at_end(after)


def _multiply_add(builder: ir.IRBuilder, x: ir.Value, y: ir.Value, z: ir.Value) -> ir.Value:
    return builder.fadd(builder.fmul(x, y, flags=FUSED), z, flags=FUSED)


def _load_until(builder: ir.IRBuilder, array: Any, at: ir.Value, end: ir.Value, kind: ir.VectorType) -> ir.Value:
    left = builder.trunc(builder.sub(end, at), INT32)
    wanted = builder.icmp_signed("<", INTS(list(range(LANES))), spread(builder, left))
    name = f"llvm.masked.load.v{LANES}{kind.element.intrinsic_name}.p0"
    return call(builder, name, kind, lanes_at(builder, array.data, at, kind), INT32(4), wanted, kind(None))


@instruction(vector)
def load_until(builder: ir.IRBuilder, array: Any, at: ir.Value, end: ir.Value) -> ir.Value:
    """`array[at : min(at + 8, end)]`, followed by zeros. Nothing past `end` is read."""
    return _load_until(builder, array, at, end, FLOATS)


@instruction(group)
def rows_at(builder: ir.IRBuilder, table: Any, indices: Any, at: ir.Value, end: ir.Value) -> ir.Value:
    """The rows `table[indices[at : at + 8]]`; `at` must be below `end`.

    Past `end` they are any rows of the table, to be given no weight. Reading on into the next sparse row costs less
    than stopping, and brings what it needs into cache.
    """
    spare, source = cgutils.alloca_once(builder, INT32, LANES), cgutils.alloca_once(builder, indices.data.type)
    builder.store(builder.gep(indices.data, [at]), source)
    with builder.if_then(builder.icmp_signed(">", builder.add(at, INT64(LANES)), indices.nitems), likely=False):
        builder.store(_load_until(builder, indices, at, end, INTS), lanes_at(builder, spare, INT64(0), INTS), align=4)
        builder.store(spare, source)
    first, stride = builder.bitcast(table.data, cgutils.voidptr_t), builder.mul(_width(builder, table), INT64(4))
    found = (builder.load(builder.gep(builder.load(source), [INT64(lane)])) for lane in range(LANES))
    rows = (builder.gep(first, [builder.mul(builder.zext(index, INT64), stride)]) for index in found)
    return cgutils.pack_array(builder, [builder.bitcast(row, table.data.type) for row in rows])


@instruction(vector)
def dots(builder: ir.IRBuilder, table: Any, index: ir.Value, rows: ir.Value) -> ir.Value:
    """The dot product of `table[index]` with each of the eight rows."""
    own, others = _row(builder, table, index), cgutils.unpack_tuple(builder, rows)
    with _Columns(builder, table, LANES) as loop:
        x = loop.load(own)
        loop.sums = [_multiply_add(builder, x, loop.load(row), s) for row, s in zip(others, loop.sums, strict=True)]
    sums = loop.sums
    # Each round adds two vectors' lanes pairwise into one vector, by the shuffles that AVX has instructions for.
    for low, high in (
        ([0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
        ([0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
        ([0, 1, 2, 3, 12, 13, 14, 15], [4, 5, 6, 7, 8, 9, 10, 11]),
    ):
        pairs = zip(sums[::2], sums[1::2], strict=True)
        sums = [builder.fadd(*(builder.shuffle_vector(x, y, INTS(half)) for half in (low, high))) for x, y in pairs]
    return sums[0]


@instruction(types.void)
def add_rows(builder: ir.IRBuilder, table: Any, index: ir.Value, weights: ir.Value, rows: ir.Value) -> None:
    """`table[index] += weights @ rows`."""
    own, others = _row(builder, table, index), cgutils.unpack_tuple(builder, rows)
    # A load spreads a weight over the lanes for nothing, where shuffles would compete with the arithmetic. The empty
    # assembly keeps the loads, and keeps LLVM from holding on to what `dots` loaded, which would not fit in registers.
    slots = cgutils.alloca_once(builder, FLOATS.element, LANES)
    builder.store(weights, lanes_at(builder, slots, INT64(0)), align=4)
    builder.asm(ir.FunctionType(ir.VoidType(), [slots.type]), "", "r,~{memory}", [slots], True)
    each = [spread(builder, builder.load(builder.gep(slots, [INT64(lane)]))) for lane in range(LANES)]
    with _Columns(builder, table) as loop:
        halves = [loop.load(own), builder.fmul(each[0], loop.load(others[0]))]
        for lane in range(1, LANES):
            halves[lane // 4 ^ 1] = _multiply_add(builder, each[lane], loop.load(others[lane]), halves[lane // 4 ^ 1])
        builder.store(builder.fadd(*halves), lanes_at(builder, own, loop.at), align=4)


def fetch(builder: ir.IRBuilder, address: ir.Value, locality: int, to_write: bool = False) -> None:
    """IR that asks for an address to be brought into cache, and kept there the longer the higher `locality`, 0 to 3."""
    address = builder.bitcast(address, cgutils.voidptr_t)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(int(to_write)), INT32(locality), INT32(1))


@instruction(types.void)
def prefetch(builder: ir.IRBuilder, rows: ir.Value, n_columns: ir.Value) -> None:
    """Ask for the first columns of the eight rows to be brought into cache."""
    with cgutils.for_range_slice(builder, INT64(0), n_columns, INT64(2 * LANES)) as (column, _):
        for row in cgutils.unpack_tuple(builder, rows):
            fetch(builder, builder.gep(row, [column]), 3)


@instruction(types.void)
def stream(builder: ir.IRBuilder, array: Any, offset: ir.Value) -> None:
    """Ask for `array.flat[offset]`, which may be past the end, to be brought into cache and dropped after use."""
    fetch(builder, builder.gep(array.data, [offset]), 0)

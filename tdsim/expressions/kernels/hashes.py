"""The functions that show where a row goes. With no argument, each gives its highest value."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from tdsim.datatypes.arrays import Vector, from_numpy, string_parts, validity
from tdsim.datatypes.hashing import BUCKET_COUNT, bucket_of, row_hash
from tdsim.datatypes.values import fit_bytes, from_integers, to_arrow
from tdsim.errors import NUMERIC_OVERFLOW
from tdsim.expressions.function import Kernel, Rows
from tdsim.expressions.kernels.numbers import vectors
from tdsim.expressions.nodes import Call
from tdsim.expressions.signatures import ROW_HASH


def hash_row(call: Call, rows: Rows) -> pa.Array:
    if not call.args:
        return to_arrow([b"\xff" * ROW_HASH.length], ROW_HASH)
    hashes = row_hash([(rows.column(arg), arg.type) for arg in call.args])
    return from_numpy(hashes.astype(">u4"), None, pa.binary(ROW_HASH.length)).cast(ROW_HASH.arrow)


def hash_bucket(call: Call, rows: Rows) -> pa.Array:
    if not call.args:
        return to_arrow([BUCKET_COUNT - 1], call.type)
    hashes = rows.operand(call.args[0])
    data, _ = string_parts(fit_bytes(hashes.fill_null(pa.scalar(b"", hashes.type)), ROW_HASH))
    return from_integers(bucket_of(data.view(">u4").astype(np.int64)), validity(hashes), call.type)


def map_reader(owners: Callable[[int], Vector]) -> Kernel:
    def kernel(call: Call, rows: Rows) -> pa.Array:
        if not call.args:
            return to_arrow([rows.amp_count - 1], call.type)
        (buckets,), valid = vectors(call, rows)
        if buckets.min() < 0 or buckets.max() >= BUCKET_COUNT:
            raise NUMERIC_OVERFLOW(hint=f"Hash buckets run from 0 to {BUCKET_COUNT - 1}.")
        return from_integers(owners(rows.amp_count)[buckets], valid, call.type)

    return kernel

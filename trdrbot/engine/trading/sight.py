"""A decision's chain and past closes, packed for the journal bit for bit."""

import zlib
from collections.abc import Sequence
from datetime import date

import numpy as np
from msgspec import Struct, msgpack

from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.market import Feed


class _Packed(Struct, array_like=True):
    head: tuple[str, str, date, float, float, Feed]
    columns: bytes
    closes: bytes


def pack(chain: Chain, closes: Sequence[float]) -> bytes:
    head = (chain.underlying, chain.root, chain.expiry, float(chain.at), float(chain.spot), chain.feed)
    rows = (
        chain.strike,
        chain.is_call,
        chain.bid,
        chain.ask,
        chain.quoted_at,
        chain.volume,
        chain.open_interest,
    )
    packed = _Packed(head, np.array(rows, "<f8").tobytes(), np.array(closes, "<f8").tobytes())
    return zlib.compress(msgpack.encode(packed), 1)


def unpack(sight: bytes) -> tuple[Chain, list[float]]:
    packed = msgpack.decode(zlib.decompress(sight), type=_Packed)
    strike, is_call, *rest = np.frombuffer(packed.columns, "<f8").reshape(7, -1).copy()
    return Chain(*packed.head, strike, is_call > 0, *rest), np.frombuffer(packed.closes, "<f8").tolist()

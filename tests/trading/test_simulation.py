"""Two hundred seeded days of faults. For more: python -m tests.trading.simulation --days N"""

from tests.trading.simulation.run import DAYS_A_SEED, report, simulate

FAULTS = (
    "lost reply", "late arrival", "429", "5xx", "403", "lagging order read", "lagging positions read",
    "failed positions read", "fill beats cancel", "slow cancel", "partial fill", "bad quote", "bad spot",
    "hung model", "full disk",
    *(f"crash {side} {call}" for side in ("before", "after") for call in ("commit", "submit", "cancel", "order")),
)  # fmt: skip


async def test_the_invariants_hold_through_two_hundred_days_of_faults():
    tally = await simulate(range(200 // DAYS_A_SEED))
    print(report(tally))
    # A simulation that stopped trading, or stopped breaking things, would pass every invariant.
    expected = [f"fault: {fault}" for fault in FAULTS] + [f"checked: invariant {n}" for n in range(1, 10)]
    expected += ["exchange: assignment", "exchange: expiry", "exit: expiry", "exit due while the model hung"]
    expected += ["exit sent in the tick that it fell due, with the model hung"]
    assert [what for what in expected if not tally[what]] == []
    assert tally["trade: closed"] > tally["days"]

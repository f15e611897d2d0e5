"""`replay --verify` must be able to fail."""

import zlib

import pytest
from msgspec import json
from msgspec.structs import replace

from tests.trading.stage import Stage
from trdrbot.engine.commands import Close
from trdrbot.store.verify import verify


@pytest.fixture
async def traded(monkeypatch):
    monkeypatch.setattr("trdrbot.store.writer.CHECKPOINT_EVERY", 10)
    stage = await Stage().start()
    await stage.obey(Close((await stage.open()).id))
    await stage.run(60)
    assert (await verify(stage.journal)).ok
    stage.disk.sqlite.executescript("DROP TRIGGER no_edits; DROP TRIGGER no_deletes")
    return stage


@pytest.mark.parametrize(
    ("kind", "path", "value", "problem"),
    [
        ("Decided", "$.ticket.quantity", 50, "recomputed 5"),
        ("OrderSent", "$.request.quantity", 6, "more than its intent had left"),
        ("OrderSent", "$.request.limit", 0.5, "beyond its ticket"),
        ("PositionClosed", "$.pnl_usd", 1000.0, "not its fills'"),
        ("OrderFilled", "$.filled", 9, "does not fit its order"),
        ("OrderMoved", "$.state", "working", "while another was still out"),
        ("Ticked", None, None, "missing or out of order"),
    ],
)
async def test_verify_finds_an_edited_or_missing_event(traded, kind, path, value, problem):
    change = (
        "UPDATE events SET body = CAST(json_set(CAST(body AS TEXT), ?, ?) AS BLOB)"
        if path
        else "DELETE FROM events"
    )
    traded.disk.sqlite.execute(f"{change} WHERE kind = ?", (path, value, kind) if path else (kind,))
    assert problem in " ".join((await verify(traded.journal)).problems)


@pytest.mark.parametrize("readable", [True, False])
async def test_verify_finds_a_checkpoint_that_is_wrong_or_unreadable(traded, readable):
    book = await traded.journal.checkpoint(traded.book.seq)
    assert book.seq
    wrong = zlib.compress(json.encode(replace(book, halted=True))) if readable else b"damaged"
    traded.disk.sqlite.execute("UPDATE checkpoints SET book = ?", (wrong,))
    assert "checkpoint" in (await verify(traded.journal)).problems[0]
    assert (await traded.journal.book()).halted == readable

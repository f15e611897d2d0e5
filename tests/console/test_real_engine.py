"""The console beside the real engine, on its own thread."""

from trdrbot.engine.book.state import Book
from trdrbot.hosting.thread import EngineThread
from trdrbot.wiring.plan import Plan


async def test_a_practice_desk_is_watched_paused_and_stopped(console, home, monkeypatch):
    monkeypatch.setattr("trdrbot.hosting.pace.GENERATED_SESSIONS", 2)
    # At real time, so that the desk is as its history left it however slow the machine.
    plan = Plan("practice", str(home / "practice" / "journal.db"), speed=1)
    plan.journal.parent.mkdir(parents=True)
    engine = EngineThread(plan)
    try:
        async with console((120, 36), book=Book(), journal=plan.journal, engine=engine) as seat:
            await seat.sees("A made-up market with a planted signal")
            assert "1×" in seat.text.splitlines()[0]
            await seat.press("p")
            await seat.sees("PAUSED")
            await seat.sees("FACTS")
            await seat.press("w")
            await seat.sees("by trader (rule-based)")
            await seat.press("Q", "y")
            await seat.until(lambda: engine.latest.ended)
    finally:
        engine.leave()
    assert engine.ending == "stopped"

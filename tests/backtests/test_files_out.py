"""`export` and `backup`, and what they share with `report`."""

import csv
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.backtests.running import ask, events, fills, raw_events, run
from trdrbot.engine.events.positions import PositionClosed
from trdrbot.reports import export, page
from trdrbot.reports.export import cell
from trdrbot.store.verify import verify
from trdrbot.wiring.plan import Recipe


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_trades_agree_with_the_book(trdrbot, finished):
    made = trdrbot.json("export", "--journal", finished.journal)
    trades, book = read_csv(made["file"]), ask(finished.journal, lambda opened: opened.book())
    assert made["rows"] == len(trades) == finished.opened

    closed = {
        stored.event.position: stored.event.pnl_usd for stored in events(finished.journal, PositionClosed)
    }
    assert {int(x["id"]): float(x["pnl_usd"]) for x in trades if x["closed"]} == pytest.approx(closed)
    assert min(closed.values()) < 0 and all(x["exit_reason"] for x in trades if x["closed"])
    held = {
        int(x["id"]): (int(x["lots"]), float(x["entry"]), x["pnl_usd"]) for x in trades if not x["closed"]
    }
    assert held == {x.id: (x.lots, pytest.approx(x.entry), "") for x in book.positions.values()} != {}


def test_an_order_filled_in_parts_is_one_trade(trdrbot):
    journal = run(Recipe(days=2, cash=5e6)).journal
    entries = [(at, request, fill) for at, request, fill in fills(journal) if request.opening]
    number = next(fill.position for _, request, fill in entries if fill.filled < request.quantity)
    filled_at = max(at for at, _, fill in entries if fill.position == number)
    seq = ask(journal, lambda opened: opened.seq_at(filled_at))
    position = ask(journal, lambda opened: opened.book(seq)).positions[number]
    [row] = (row for row in read_csv(trdrbot.json("export")["file"]) if int(row["id"]) == number)
    assert (int(row["lots"]), float(row["entry"])) == pytest.approx((position.lots, position.entry), abs=1e-4)


def test_theses_are_a_forecast_log(trdrbot, finished):
    made = trdrbot.json("export", "theses", "--journal", finished.journal)
    scored = trdrbot.json("scorecard", "--forecasts", made["file"])["forecasters"]
    card = trdrbot.json("scorecard", "--journal", finished.journal)
    assert sum(each["rows"] for each in scored) == made["rows"] == finished.resolved + card["restated"] > 0
    assert {each["name"] for each in scored} == {x["name"] for x in card["forecasters"] if x["resolved"]}

    everything = trdrbot.json("export", "theses", "--all", "--journal", finished.journal)
    still_open = [row for row in read_csv(everything["file"]) if row["status"] == "open"]
    assert len(still_open) == made["left_out"] == finished.unresolved > 0
    assert {row["held"] for row in still_open} == {""}


def test_every_event_streams_as_json_lines(trdrbot, finished):
    made = trdrbot.json("export", "events", "-o", "all.jsonl", "--journal", finished.journal)
    assert trdrbot("export", "events", "-o", "-", "--format", "jsonl", "--journal", finished.journal) == 0
    assert trdrbot.out == Path(made["file"]).read_text()
    rows = [json.loads(line) for line in trdrbot.out.splitlines()]
    assert [row["seq"] for row in rows] == [*range(1, ask(finished.journal, verify).events + 1)]
    assert rows[0]["body"]["venue"] == "backtest"
    assert "standard output" in trdrbot.refusal("export", "-o", "-", "--json")


def test_outside_text_is_never_a_formula(trdrbot, hostile):
    for table in ("theses", "events", "trades"):
        rows = read_csv(trdrbot.json("export", table, "--all", "--journal", hostile)["file"])
        for value in (value for row in rows for value in row.values()):
            assert "\x1b" not in value
            assert not value.startswith(("=", "+", "-", "@")) or float(value) < 0
        assert table != "theses" or {row["reason"][:10] for row in rows} == {"'=SUM(A1) "}


@given(
    st.text(" \t\r\n\x00\u202e\u3000", max_size=3),
    st.sampled_from("=+-@＝"),
    st.text(),
    st.floats(max_value=-1),
)
def test_cells(padding, sign, rest, number):
    assert cell(padding + sign + rest).startswith("'" + sign)
    assert cell(number) is number


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_journal_is_never_overwritten(trdrbot, finished, tmp_path, command):
    copy = shutil.copy(finished.journal, tmp_path / "record.csv")
    (tmp_path / "link.csv").symlink_to(copy)
    (tmp_path / "folder").mkdir()
    before = copy.read_bytes()
    for target in ("record.csv", "link.csv", "record.csv-wal", "journal.db", "folder", "no/such/folder.csv"):
        assert trdrbot.refusal(command, "--journal", copy, "-o", target)
    assert copy.read_bytes() == before


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_failure_in_mid_file_leaves_the_old_one(trdrbot, finished, tmp_path, monkeypatch, command):
    def disk_fills(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(export, "cell", disk_fills)
    monkeypatch.setattr(page.stories, "why", disk_fills)
    (tmp_path / "out").write_text("yesterday's")
    assert trdrbot(command, "--journal", finished.journal, "-o", "out") == 1
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "yesterday's")]


def test_a_running_journal_is_copied_whole(trdrbot, home, tmp_path):
    copies = []

    def back_up(day, done, total):
        if done == 1:
            assert next(home.rglob("journal.db-wal")).stat().st_size
            with ThreadPoolExecutor() as thread:
                copies.append(thread.submit(trdrbot.json, "backup", tmp_path).result())

    result = run(Recipe(days=2), on_session=back_up)
    [made] = copies
    copied = raw_events(made["backup"])
    assert copied == raw_events(result.journal)[: len(copied)]
    verified = ask(made["backup"], verify)
    assert verified.ok and verified.events == made["events"] > 390
    assert {file.name for file in tmp_path.iterdir()} == {"home", Path(made["backup"]).name}


def test_a_backup_never_overwrites(trdrbot, finished, tmp_path):
    journal = shutil.copy(finished.journal, tmp_path)
    first, second = (Path(trdrbot.json("backup", "--journal", journal)["backup"]) for _ in range(2))
    assert first != second and first.parent == tmp_path / "backups"
    assert first.stat().st_mode & 0o077 == 0
    for taken in (first, journal):
        assert "already exists" in trdrbot.refusal("backup", taken, "--journal", journal)


def test_a_damaged_journal_makes_no_backup(trdrbot, finished, tmp_path):
    journal = Path(shutil.copy(finished.journal, tmp_path))
    with closing(sqlite3.connect(journal)) as db:
        [(page_size, root)] = db.execute(
            "SELECT page_size, rootpage FROM pragma_page_size, sqlite_master WHERE name = 'events_by_kind'"
        )
    with journal.open("r+b") as file:
        file.seek(page_size * (root - 1))
        file.write(bytes(page_size))
    (tmp_path / "safe").mkdir()
    assert trdrbot("backup", "safe", "--journal", journal) == 1
    assert "not sound" in trdrbot.err
    assert not list((tmp_path / "safe").iterdir())

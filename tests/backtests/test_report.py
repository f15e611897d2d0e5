import asyncio
import os
import shutil
import subprocess
from datetime import date, timedelta
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.backtests.running import events, run
from trdrbot.engine.events.desk import ThesisRegistered
from trdrbot.engine.scoring.equity import EquityPoint
from trdrbot.reports import page, plots
from trdrbot.store.journal import Journal
from trdrbot.store.writer import write_journal


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def count(self, name, **wanted):
        return sum(tag == name and wanted.items() <= attrs.items() for tag, attrs in self.tags)


def reported(trdrbot, journal):
    return Page(Path(trdrbot.json("report", "--journal", journal)["file"]).read_text("utf-8"))


def test_it_has_every_section_with_sample_sizes_and_every_story(trdrbot, finished, monkeypatch):
    monkeypatch.setattr(page, "CHARTED", 2)
    report = reported(trdrbot, finished.journal)
    for words in (
        "Equity 20 sessions",
        f"Evidence {finished.resolved} resolved theses",
        f"Calibration {finished.resolved} theses",
        f"Verdicts {sum(finished.verdicts.values())} trades judged",
        "P&L by cause",
        "Would have made",
        "Baseline: always up",
        "Typically 1 day between looks",
        f"{finished.buy_and_hold:+.2%}".replace("-", "−"),
    ):
        assert words in report.text
    assert report.count("details", **{"class": "trade"}) == report.text.count("Thesis by") == finished.opened
    assert report.count("svg") == 4 + 2 * 2
    assert events(finished.journal, ThesisRegistered)[0].event.thesis.stated.reason in report.text
    assert "None" not in report.text.replace("skipped" + "None", "")


def test_outside_text_stays_text_and_nothing_is_run_or_fetched(trdrbot, hostile):
    report = reported(trdrbot, hostile)
    assert "</q><script>alert(1)</script>" in report.text and "\x1b" not in report.text
    assert not {tag for tag, _ in report.tags} & {"script", "img", "link", "iframe", "object"}
    assert all(attrs.get("href", "#").startswith("#") and "src" not in attrs for _, attrs in report.tags)
    assert "url(" not in report.text and "@import" not in report.text


def test_the_book_is_folded_once_however_many_trades_are_open(trdrbot, finished, monkeypatch):
    folds, book = [], Journal.book
    monkeypatch.setattr(Journal, "book", lambda *arguments: folds.append(1) or book(*arguments))
    reported(trdrbot, finished.journal)
    assert finished.still_open > 1 == len(folds)


def test_an_empty_journal_has_no_figures(trdrbot, tmp_path):
    async def create():
        async with write_journal(tmp_path / "empty.db"):
            pass

    asyncio.run(create())
    report = reported(trdrbot, "empty.db")
    assert "Nothing has been traded yet" in report.text and "Returnunknown" in report.text
    assert not report.count("svg")


def test_an_unfinished_backtest_says_so(trdrbot, month):
    def stop(day, done, total):
        if done:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        run(month, on_session=stop)
    assert "has not finished" in Path(trdrbot.json("report")["file"]).read_text("utf-8")


@given(st.lists(st.tuples(st.floats(1, 1e12), st.none() | st.floats(1, 1e12), st.floats(0, 1)), min_size=1))
def test_any_curve_stays_inside_its_frame(days):
    points = [
        EquityPoint(date(2027, 1, 4) + timedelta(n), x, x, hold, fall)
        for n, (x, hold, fall) in enumerate(days)
    ]
    for plot in (plots.equity(points), plots.drawdown(points)):
        for pair in " ".join(plot.paths.values()).replace("M", " ").replace("h0", "").split():
            x, y = map(float, pair.split(","))
            assert plot.left <= x <= plot.right and 0 <= y <= plot.height
    assert plots.equity(points).paths["hold"].count(",") == sum(hold is not None for _, hold, _ in days)


@pytest.mark.slow
def test_a_real_browser_sees_the_same_page(trdrbot, hostile, finished, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the PATH")
    file = Path(trdrbot.json("report", "--journal", hostile)["file"])
    quiet = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags = [f"--{flag}" for flag in f"{quiet} disable-component-update disable-sync dump-dom".split()]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    seen = Page(
        subprocess.run([browser, *flags, file.as_uri()], capture_output=True, text=True, timeout=90).stdout
    )
    assert seen.count("details", **{"class": "trade"}) == finished.opened
    assert seen.count("svg") == Page(file.read_text("utf-8")).count("svg") > 4
    assert not seen.count("script") and not seen.count("img")

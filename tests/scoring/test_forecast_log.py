import json
import random
from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from tests.command_line import run
from trdrbot.commands.scorecard import scorecard
from trdrbot.engine.feeds.vendor.forecasts import LoggedForecast
from trdrbot.engine.scoring.log import score_log
from trdrbot.engine.terms.refusal import BadInput

MONDAY = date(2027, 3, 1)
ROW = LoggedForecast("a", "XYZ", MONDAY, MONDAY + timedelta(4), 0.7, 0.5, True, None)


def year(name, p, truth, seed=0):
    rng = random.Random(seed)
    days = [day for n in range(350) if (day := MONDAY + timedelta(n)).weekday() < 5]
    return [
        LoggedForecast(
            name, ticker, day, day + timedelta(7), p, 0.5, held, (50 if held else -50) if n % 4 == 0 else None
        )
        for n, day in enumerate(days)
        for ticker in ("AAA", "BBB", "CCC")
        for held in [rng.random() < truth]
    ]


def written(tmp_path, rows):
    path = tmp_path / "log.csv"
    path.write_text(
        "forecaster,underlying,made,resolves,probability,market_probability,held,pnl\n"
        + "".join(
            f"{r.forecaster},{r.underlying},{r.made},{r.resolves},"
            f"{r.probability},0.5,{r.held:d},{r.pnl or ''}\n"
            for r in rows
        )
    )
    return path


def test_the_command_tells_skill_from_luck(tmp_path):
    path = written(tmp_path, year("sound", 0.7, 0.7) + year("loud", 0.9, 0.5) + year("[b]echo", 0.5, 0.5))
    sound, loud, echo = json.loads(run(scorecard, "--forecasts", path, "--json"))["forecasters"]
    assert (sound["name"], sound["resolved"], sound["peak_tier"]) == ("sound", 750, "mature")
    assert loud["trust"] < 0.15 < 0.85 < sound["trust"]
    assert (loud["tier"], echo["peak_tier"], echo["evidence"]) == ("explore", "explore", pytest.approx(1))
    text = run(scorecard, "--forecasts", path)
    assert max(map(len, text.splitlines())) <= 80
    assert "[b]echo" in text
    assert "…" not in text


def test_a_log_cannot_be_mixed_with_a_journal():
    with pytest.raises(BadInput, match="--forecasts"):
        run(scorecard, "--forecasts", "log.csv", "--journal", "journal.db")


def test_repeats_of_an_open_forecast_count_as_one():
    [padded] = score_log([ROW, *[replace(ROW, made=MONDAY + timedelta(1), probability=0.99, pnl=9.0)] * 7])
    [single] = score_log([replace(ROW, pnl=9.0)])
    assert (padded.resolved, padded.repeated, padded.verdicts) == (1, 7, {"earned": 1})
    assert (padded.evidence, padded.trust) == (single.evidence, single.trust)


def test_doubting_a_claim_is_backing_its_opposite():
    [doubt] = score_log([replace(ROW, probability=0.1, market_probability=0.4, held=False, pnl=5.0)])
    [back] = score_log([replace(ROW, probability=0.9, market_probability=0.6, pnl=5.0)])
    assert doubt == back


def test_certainty_is_clipped_so_that_one_miss_is_not_ruin():
    assert score_log([replace(ROW, probability=1.0, held=False)]) == score_log(
        [replace(ROW, probability=0.99, held=False)]
    )


def test_refusals_are_counted_and_score_nothing():
    friday = MONDAY + timedelta(4)
    [scored] = score_log(
        [
            replace(ROW, market_probability=0.04),
            replace(ROW, market_probability=0.96),
            replace(ROW, made=friday, resolves=friday + timedelta(3)),
        ]
    )
    assert scored.refused == {"market odds": 2, "horizon": 1}
    assert (scored.resolved, scored.repeated, scored.trust) == (0, 0, 0.5)


def test_winnings_cannot_be_staked_before_their_resolve_date():
    rows = [
        replace(ROW, underlying=f"N{n}", made=MONDAY + timedelta(n), resolves=MONDAY + timedelta(60 + n))
        for n in range(61)
    ]
    assert score_log(rows)[0].evidence <= 2


def test_the_order_of_days_in_the_file_does_not_matter():
    rows = year("a", 0.6, 0.6)
    assert score_log(sorted(rows, key=lambda row: row.made, reverse=True)) == score_log(rows)


def test_a_tier_shown_only_part_way_through_a_close_is_not_the_peak():
    weeks = [
        replace(
            ROW,
            probability=0.55,
            made=ROW.made + timedelta(weeks=n),
            resolves=ROW.resolves + timedelta(weeks=n),
        )
        for n in range(10)
    ]
    assert score_log(weeks)[0].peak_tier == "establish"
    [hedged] = score_log([*weeks, replace(weeks[-1], underlying="ABC", held=False)])
    assert hedged.peak_tier == "explore"


def test_without_trades_skill_stops_at_establish_and_says_why(tmp_path):
    path = written(tmp_path, [replace(row, pnl=None) for row in year("sound", 0.7, 0.7)])
    [sound] = json.loads(run(scorecard, "--forecasts", path, "--json"))["forecasters"]
    assert sound["evidence"] > 20
    assert sound["peak_tier"] == "establish"
    assert "For scale: trades with a verdict 0, needs 5." in run(scorecard, "--forecasts", path)

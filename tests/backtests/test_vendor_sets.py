import csv
import gzip

import pytest

from tests.backtests.running import fills, natural
from trdrbot.engine.terms.sessions import day_of

INDEX = "bars/skfolio_sp500_index.csv.gz"


def played(trdrbot, *arguments):
    result = trdrbot.json("backtest", *arguments)
    verified = trdrbot.json("replay", "--verify", "--journal", result["journal"])
    assert verified["ok"] and verified["decisions_checked"] > 0
    return result


def test_spx_opens_and_closes_at_prices_found_in_its_files(trdrbot, vendor_data):
    folder = vendor_data / "spx_2019_cboe"
    result = played(trdrbot, folder, "--bars", vendor_data / INDEX)
    assert (result["last_day"], result["closes_from"]) == ("2019-07-22", "bars")
    assert result["opened"] >= result["closed"] > 0
    assert result["sessions_missing"] > 0 and result["skipped"]

    sides = set()
    for at, request, fill in fills(result["journal"]):
        day, symbols = day_of(at), [leg.symbol for leg in request.legs]
        with gzip.open(folder / f"SPX_{day:%Y%m%d}.csv.gz", "rt") as file:
            lines = [next(file), *(line for line in file if any(symbol in line for symbol in symbols))]
        quotes = {(day, x["optionroot"]): (float(x["bid"]), float(x["ask"])) for x in csv.DictReader(lines)}
        assert fill.price == pytest.approx(natural(request, quotes, day))
        sides.add(request.opening)
    assert sides == {True, False}


def test_volmageddon_runs_to_its_end(trdrbot, vendor_data):
    result = played(trdrbot, vendor_data / "spxw_2018_volmageddon", "--bars", vendor_data / INDEX)
    assert (result["sessions"], result["last_day"]) == (40, "2018-02-28")


def test_yum_runs_to_its_end(trdrbot, vendor_data):
    result = played(trdrbot, vendor_data / "yum_2017_2018")
    assert (result["sessions"], result["last_day"], result["closes_from"]) == (502, "2018-12-31", "snapshots")

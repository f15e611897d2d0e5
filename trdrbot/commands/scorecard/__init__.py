"""`trdrbot scorecard`: the track record, or anyone's forecast log scored by the same code."""

from pathlib import Path
from typing import Annotated

import typer

from trdrbot.commands.common import AsJson, JournalPath, WhichBroker, ask_journal, print_json, show
from trdrbot.commands.options.vendor import DayFirst
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.commands.scorecard import page
lazy from trdrbot.engine.feeds.vendor.forecasts import read_forecast_log
lazy from trdrbot.engine.scoring.log import score_log
lazy from trdrbot.store.scorecard import scorecard as read_scorecard


def scorecard(
    forecasts: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV",
            help="Score this log instead. Its columns: forecaster, underlying, made, resolves, "
            "probability, market_probability, held, pnl.",
            show_default=False,
        ),
    ] = None,
    day_first: DayFirst = None,
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """Right or lucky: the track record, and the tier that it has earned."""
    if forecasts is None:
        card = ask_journal(journal, broker, read_scorecard)
        return print_json(card) if as_json else show(*page.of_journal(card))
    if journal or broker:
        raise BadInput("--forecasts scores a log on its own: leave out --journal and --broker")
    scored = score_log(read_forecast_log(forecasts, day_first))
    return print_json({"forecasters": scored}) if as_json else show(*page.of_log(scored))

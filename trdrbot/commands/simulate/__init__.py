"""`trdrbot simulate`: price and size a view on one chain. Nothing is stored or sent."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from trdrbot.commands.common import AsJson, BrokerName, print_json, show
from trdrbot.commands.options import vendor
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.commands.simulate import inputs, report
lazy from trdrbot.commands.simulate.page import page
lazy from trdrbot.engine.pricing.legs import parse_legs
lazy from trdrbot.engine.risk.weighing import weigh
lazy from trdrbot.engine.terms.candidates import Purse

MAX_PROPOSALS = 50


def _view(name: str, help_text: str, metavar: str) -> Any:
    return typer.Option(name, help=help_text, metavar=metavar, show_default=False, rich_help_panel="The view")


def _day(help_text: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help=help_text, show_default=False)


@vendor.takes_hints
def simulate(
    source: Annotated[
        str, typer.Argument(metavar="CHAIN", help="A chain file, a folder of them, or a ticker.")
    ],
    prob: Annotated[str, _view("--prob", "The claim's probability, 0 to 1, or 'market' for no view.", "P")],
    above: Annotated[float | None, _view("--above", "Claim a close above this price.", "X")] = None,
    below: Annotated[float | None, _view("--below", "Claim a close at or below this price.", "X")] = None,
    between: Annotated[
        tuple[float, float] | None, _view("--between", "Claim a close in range.", "LO HI")
    ] = None,
    outside: Annotated[
        tuple[float, float] | None, _view("--outside", "Claim a close out of range.", "LO HI")
    ] = None,
    drift: Annotated[float | None, _view("--drift", "Expected move to expiry: 0.02 is 2%.", "X")] = None,
    vol: Annotated[float | None, _view("--vol", "Expected annual vol: 0.25 is 25%.", "X")] = None,
    expiry: Annotated[
        datetime | None, _day("Needed if the file has several. For a ticker: a week out.")
    ] = None,
    on: Annotated[datetime | None, _day("Which day of the file. Default: its last.")] = None,
    legs: Annotated[
        list[str] | None, typer.Option(help="A structure, such as '+1 C 100, -1 C 105'. Repeatable.")
    ] = None,
    search: Annotated[
        bool, typer.Option("--search", help="Search the chain. Implied without --legs.")
    ] = False,
    equity: Annotated[float, typer.Option(help="The account to size for, with an empty record.")] = 100_000,
    fee: Annotated[float, typer.Option(help="Dollars a contract, each way.")] = 0.05,
    broker: Annotated[BrokerName, typer.Option(help="Whose chain, for a ticker.")] = BrokerName.practice,
    bars: vendor.BarFiles = None,
    as_json: AsJson = False,
    *,
    hints: Hints,
) -> None:
    """Price and size a view on a chain. Nothing is stored or sent."""
    view = inputs.view_from(
        {"above": above, "below": below, "between": between, "outside": outside}, prob, drift, vol
    )
    if not 0 < equity <= 1e12:
        raise BadInput(f"--equity {equity:g}: give dollars, above zero and at most a trillion")
    if not 0 <= fee <= 1000:
        raise BadInput(f"--fee {fee:g}: give dollars a contract, from 0 to 1000")
    if len(legs or ()) > MAX_PROPOSALS:
        raise BadInput(f"--legs can be given at most {MAX_PROPOSALS} times")

    wanted = expiry.date() if expiry else None
    if inputs.is_ticker(source):
        if on:
            raise BadInput("--on picks a day of a file; a broker has only today's chain")
        if bars or hints != Hints():
            raise BadInput(f"the options for vendor files need a file, and there is none named {source}")
        chain, history = inputs.from_broker(broker, source.upper(), wanted)
    else:
        chain, history = inputs.from_file(Path(source), wanted, on.date() if on else None, hints, bars)
    proposals = [parse_legs(text, chain.expiry) for text in legs or ()]
    weighing = weigh(
        chain,
        view,
        proposals,
        Purse(equity),
        search=search or not proposals,
        fee_usd=fee,
        proposed_by="operator",
        history=history,
    )
    if as_json:
        print_json(report.as_json(chain, view, weighing))
    else:
        show(*page(chain, view, weighing))

"""The generated news, and the signal planted in it.

A good or bad headline agrees with its name's move to the close five sessions on with probability
0.5 + 0.3 × edge. The wording is chosen to fit the path, so a reader sees a drift that options do not price,
while prices are the same at every edge, and fair to anyone who does not read.
"""

from trdrbot.engine.broker.practice.names import NAMES
from trdrbot.engine.broker.practice.paths import Paths
from trdrbot.engine.broker.practice.process import QUARTER
from trdrbot.engine.terms.market import Headline
from trdrbot.engine.terms.sessions import MINUTE_S

HORIZON_SESSIONS = 5
SIGNALS_A_DAY = 3
SOURCE = "practice wire"
# The wire starts this long before the open.
_EARLY_MINUTES = 150

GOOD = (
    "{} beats monthly sales forecasts",
    "{} raises its full-year outlook",
    "{} wins a large multi-year contract",
    "Analysts upgrade {} on strong demand",
    "{} raises guidance as orders surge",
    "{} wins approval for a flagship product",
    "{} beats its own margin target",
    "Broker upgrade for {} cites strong cash flow",
    "{} wins a long-running patent case",
    "{} raises its buyback after record orders",
)
BAD = (
    "{} misses monthly sales forecasts",
    "{} cuts its full-year outlook",
    "{} loses its largest customer",
    "Analysts downgrade {} on weak demand",
    "{} cuts guidance as orders slump",
    "{} issues a recall of a flagship product",
    "{} misses its own margin target",
    "Broker downgrade for {} cites weak cash flow",
    "{} loses a long-running patent case",
    "{} cuts its buyback and warns on costs",
)
NEUTRAL = (
    "{} to present at an industry conference",
    "{} names a new general counsel",
    "{} sets the date of its annual meeting",
    "{} moves its head office across town",
    "{} publishes its yearly supplier report",
    "{} adds a director to its audit committee",
    "{} unveils a redesigned logo",
)
MACRO = (
    "Central bank minutes show officials divided on rates",
    "Jobless claims come in close to forecasts",
    "Bond yields little changed ahead of an auction",
    "Factory survey points to a mixed month",
    "Oil steady as producers meet",
    "Consumer prices in line with expectations",
    "Currency markets quiet before trade figures",
)

_SIGNAL_ROWS = [row for row, name in enumerate(NAMES) if name.liquid and name.earnings is not None]


def write_headlines(paths: Paths, number: int, edge: float) -> list[Headline]:
    """One session's headlines, oldest first."""
    rng, session, prices = paths.rng("news", number), paths.session(number), paths.minutes(number)
    headlines = []

    def when() -> int:
        return int(rng.integers(-_EARLY_MINUTES, len(prices) - 1))

    def publish(minute: int, wordings: tuple[str, ...], row: int | None = None) -> None:
        text, at = wordings[rng.integers(len(wordings))], session.opens + minute * MINUTE_S
        if row is None:
            headlines.append(Headline(at, text, (), SOURCE))
        else:
            headlines.append(Headline(at, text.format(NAMES[row].company), (NAMES[row].ticker,), SOURCE))

    for row in _SIGNAL_ROWS:
        if rng.random() < SIGNALS_A_DAY / len(_SIGNAL_ROWS):
            minute = when()
            rises = paths.close(row, number + HORIZON_SESSIONS) > prices[max(minute, 0), row]
            truthful = rng.random() < 0.5 + 0.3 * edge
            publish(minute, GOOD if rises == truthful else BAD, row)
    for _ in range(rng.integers(1, 3)):
        publish(when(), NEUTRAL, int(rng.integers(1, len(NAMES))))
    publish(when(), MACRO)
    for row, name in enumerate(NAMES):
        if name.earnings == (number + 1) % QUARTER:
            publish(when(), ("{} reports quarterly results before the next session opens",), row)
    return sorted(headlines, key=lambda headline: headline.at)

"""Rule-based research and discovery. Their probabilities are habits, and the record says what they are worth."""

from random import Random

from trdrbot.engine.desk.briefs import Horizon, SourceBrief, Stock, ZoneBrief
from trdrbot.engine.desk.house.reading import against, deviation, free_horizon, telling, tone
from trdrbot.engine.desk.library import A_WEEK
from trdrbot.engine.desk.replies import Idea, Outlook, Restatement, WriteUp

# Anything less could not pay the spread on an index, where only narrow verticals fit the first tier.
TREND_EDGE = 0.20
# News is trusted most over a week, and less for each session beyond.
NEWS_ODDS, NEWS_FADE = 0.74, 0.02
ZONE_EDGE = 0.08
WRONG_AT_DEVIATIONS = 1.25


def directional(stock: Stock, horizon: Horizon, up: bool, probability: float, reason: str) -> Idea:
    room = WRONG_AT_DEVIATIONS * deviation(stock, horizon.sessions)
    return Idea(
        underlying=stock.underlying,
        reason=reason,
        expiry=horizon.expiry,
        claim="above" if up else "below",
        level=round(stock.spot, 2),
        probability=round(probability, 2),
        wrong_below=round(stock.spot - room, 2) if up else None,
        wrong_above=None if up else round(stock.spot + room, 2),
    )


def research(brief: SourceBrief, dice: Random) -> Outlook:
    """Follows the month's trend in the first name on the list, or with no news to go on, in any."""
    choices = brief.stocks[:1] if brief.backdrop.headlines else brief.stocks
    ideas = [_trend(stock, horizon) for stock in choices if (horizon := free_horizon(stock))][:1]
    return Outlook(theses=ideas, regime=_regime(brief), desk_note=_note(brief))


def _trend(stock: Stock, horizon: Horizon) -> Idea:
    up, reason = True, "no history yet, and shares rise more often than not"
    if stock.figures:
        up = (trend := stock.figures.trend) >= 0
        reason = f"{'up' if up else 'down'} {abs(trend):.1%} in a month, and the rule follows trends"
    rise = stock.implied.rise if stock.implied else 0.5
    return directional(stock, horizon, up, min(0.9, (rise if up else 1 - rise) + TREND_EDGE), reason)


def _regime(brief: SourceBrief) -> str:
    lead, known = brief.stocks[0], [stock.figures for stock in brief.stocks if stock.figures]
    said = [f"{lead.underlying} is at {lead.spot:,.2f}."]
    if figures := lead.figures:
        pace = "livelier" if figures.week_vol > figures.vol else "calmer"
        said.append(f"It is {figures.trend:+.1%} in a month at {figures.vol:.0%} vol, and {pace} this week.")
    if len(known) > 1:
        said.append(f"{sum(each.trend > 0 for each in known)} of {len(known)} names are up on the month.")
    if tones := [tone(each) for each in brief.backdrop.headlines]:
        said.append(f"Of {len(tones)} headlines, {tones.count(1)} read well and {tones.count(-1)} badly.")
    return " ".join([*said, *(f"{each.probability:.0%}: {each.question}" for each in brief.odds[:3])])


def _note(brief: SourceBrief) -> str:
    held = [stock.underlying for stock in brief.stocks if stock.held]
    reporting = [
        f"{stock.underlying} {stock.earnings}"
        for stock in brief.stocks
        if stock.earnings and any(stock.earnings.day <= each.expiry for each in stock.horizons[:2])
    ]
    return f"Holding {', '.join(held) or 'nothing'}. Earnings soon: {', '.join(reporting) or 'none known'}."


def discovery(brief: SourceBrief, dice: Random) -> WriteUp:
    """Expects a name to drift the way that its news reads."""
    ideas = []
    for stock in brief.stocks:
        news = telling(brief.backdrop.headlines, stock.underlying)
        if (lean := sum(map(tone, news))) and (horizon := free_horizon(stock)):
            latest = next(each for each in reversed(news) if tone(each) * lean > 0)
            odds = max(0.55, NEWS_ODDS - NEWS_FADE * abs(horizon.sessions - A_WEEK))
            ideas.append(
                directional(stock, horizon, lean > 0, odds, f"the price lags the news: {latest.text}")
            )
    return WriteUp(theses=ideas)


def restate(brief: ZoneBrief, dice: Random) -> Restatement:
    news = against(brief.proposal, brief.backdrop.headlines)
    return Restatement(
        reason=f"the news is against it: {news.text}" if news else brief.proposal.reason,
        still_stands=not news,
        probability=min(1.0, round(brief.market_probability + ZONE_EDGE, 2)),
    )

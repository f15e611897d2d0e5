"""A candidate's payoff at expiry, over the thesis's and the market's distributions of the close."""

from trdrbot.widgets.chart import Chart, area
from trdrbot.widgets.figures import number, percent
from trdrbot.widgets.ink import BAD, BOLD, FACT, GOOD, MODEL, MUTED, Styled, line, wrap
from trdrbot.widgets.workings import Bench, letter

LEAST_ROWS = 7


def payoff_name(bench: Bench) -> str:
    candidate, place = bench.candidate, bench.place
    return f"{letter(place)} {candidate.name} at expiry" if candidate and place is not None else ""


def payoff_lines(bench: Bench, width: int, height: int) -> list[Styled]:
    workings, candidate = bench.workings, bench.candidate
    if not workings or not (curves := workings.curves) or not candidate or bench.place is None:
        return []
    if not (payoff := curves.payoffs[bench.place]):
        return wrap("It has no price, so no payoff.", width, MUTED)
    height = max(height, LEAST_ROWS)
    hills = max(1, min((height - 2) // 4, 6))
    chart = Chart(curves.prices, [0, *payoff], width, height - 2 - 2 * hills)
    for usd in (max(payoff), min(payoff)):
        chart.level(usd, number(usd, "+,.0f"))
    chart.level(0, "0", MUTED)
    chart.trace(list(zip(curves.prices, payoff, strict=True)), lambda usd: GOOD if usd > 0 else BAD)

    places = [(2 * n + 1) * len(curves.prices) // (2 * chart.columns) for n in range(chart.columns)]
    claim, tallest = workings.view.claim, max(*curves.market, *curves.thesis)
    lines = chart.lines()
    for label, density, ink in (("thesis", curves.thesis, MODEL), ("market", curves.market, FACT)):
        faint = ink + MUTED
        inks = [ink if claim.holds(curves.prices[n]) else faint for n in places]
        lines += area(label, [density[n] / tallest for n in places], hills, inks)
    ticks = [*(leg.strike for leg in candidate.legs), claim.level, claim.upper or claim.level]
    ends = [float(f"{price:.3g}" if price < 100 else round(price)) for price in (chart.left, chart.right)]
    weighing = workings.weighing
    return [
        *lines,
        chart.axis([(curves.spot, "▲"), *((price, f"{price:.10g}") for price in (*ticks, *ends))]),
        line(
            (f"{claim}: ", BOLD),
            (f"thesis {percent(weighing.thesis_prob)}", MODEL),
            (f" market {percent(weighing.market_prob)}", FACT),
            (f"  ▲ spot then {curves.spot:.2f}" if width >= 56 else "", MUTED),
        ),
    ]

"""Money, odds, times and names, worded the same way everywhere. Unknown is a question mark, never zero."""

from datetime import date

from rich.style import Style

from trdrbot.engine.terms.sessions import DAY_S, HOUR_S, MINUTE_S, exchange_time
from trdrbot.widgets.ink import ACCENT, ALARM, BAD, GOOD, MUTED, PLAIN, WARN

UNKNOWN = "?"

# A decline is the trader doing its job, so it is never red.
_STYLES = {
    "traded": GOOD,
    "ticketed": GOOD,
    "held": GOOD,
    "waiting": ACCENT,
    "declined": PLAIN,
    "refused": WARN,
    "failed": ALARM,
    "earned": GOOD,
    "lucky": WARN,
    "structure wrong": WARN,
    "view wrong": BAD,
    "ok": GOOD,
    "EMPTY": WARN,
    "LATE": WARN,
    "FAILED": ALARM,
}


def state(word: str) -> tuple[str, Style]:
    """An outcome, an inbox status, a verdict or a subsystem's state."""
    return word, _STYLES.get(word, MUTED)


def number(value: float | None, form: str = ",.0f") -> str:
    if value is None:
        return UNKNOWN
    text = format(value, form)
    return text.lstrip("+-") if not text.strip("+-0.,%") else text


def gain(usd: float | None, form: str = "+,.0f") -> tuple[str, Style]:
    text = number(usd, form)
    return text, {"+": GOOD, "-": BAD}.get(text[0], PLAIN)


def percent(share: float | None) -> str:
    return number(share, ".0%")


def thousands(usd: float | None) -> str:
    return f"{usd / 1000:+,.1f}k" if usd and abs(usd) >= 1000 else number(usd, "+,.0f")


def span(seconds: float) -> str:
    """To the minute, so that a table of ages is not redrawn every second."""
    for size, unit, shown_from in ((DAY_S, "d", 2), (HOUR_S, "h", 2), (MINUTE_S, "m", 1)):
        if seconds >= size * shown_from:
            return f"{seconds // size:.0f}{unit}"
    return "<1m"


def day(on: date) -> str:
    return f"{on.day} {on:%b}"


def clock(at: float) -> str:
    return f"{exchange_time(at):%H:%M}"


def stamp(at: float) -> str:
    then = exchange_time(at)
    return f"{then:%a} {day(then)} {then:%H:%M}"


def when(at: float, now: float) -> str:
    """The time if it was today, and otherwise the date."""
    then = exchange_time(at)
    return clock(at) if then.date() == exchange_time(now).date() else day(then)


def author(name: str) -> str:
    """`muse/rules` is no model, and says so."""
    seat, _, by = name.partition("/")
    return f"{seat} (rule-based)" if by == "rules" else name


def mind(name: str) -> str:
    """Who did the thinking, without the seat."""
    by = name.rpartition("/")[2] if not name.startswith("mcp/") else name
    return "rule-based" if by == "rules" else by.removeprefix("claude-")


def structure(name: str) -> str:
    """A structure's name, short enough for a table."""
    for long, short in (
        ("credit spread", "cr sprd"),
        ("spread", "sprd"),
        ("broken-wing", "bw"),
        ("butter", ""),
    ):
        name = name.replace(long, short)
    return name


def terse(name: str, room: int) -> str:
    """For a column too narrow for `structure`: two strikes already say spread, and more keep only their ends."""
    strikes, *kind = name.split(" ")
    if strikes.count("/") < 2:
        return name.removesuffix(" sprd")
    ends = f"{strikes.partition('/')[0]}…{strikes.rpartition('/')[2]}"
    wordings = [" ".join([ends, *kind[dropped:]]) for dropped in range(len(kind) or 1)]
    return next((each for each in wordings if len(each) <= room), wordings[-1])


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"

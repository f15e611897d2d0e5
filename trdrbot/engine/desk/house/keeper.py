"""The rule-based keeper: leave on news against the thesis, and bring the stop in once a trade is well ahead."""

from random import Random

from trdrbot.engine.desk.briefs import Holding, KeeperBrief
from trdrbot.engine.desk.house.reading import against
from trdrbot.engine.desk.replies import Actions, Close, Hold, Tighten

WELL_AHEAD_PCT = 40
TIGHT_PCT = 40


def keep(brief: KeeperBrief, dice: Random) -> Actions:
    return Actions(actions=[_action(brief, holding) for holding in brief.holdings])


def _action(brief: KeeperBrief, holding: Holding) -> Hold | Tighten | Close:
    position = holding.position
    since = (each for each in brief.backdrop.headlines if each.at > position.decided_at)
    if position.thesis and (news := against(position.thesis.stated, since)):
        return Close(position=position.id, action="close", no_longer_true=f"the news has turned: {news.text}")
    if holding.pnl_pct >= WELL_AHEAD_PCT and (position.rules.stop_pct or 0) > TIGHT_PCT:
        return Tighten(position=position.id, action="tighten", stop="premium", closer_pct=50)
    return Hold(position=position.id, action="hold")

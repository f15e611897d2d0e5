import pytest
from pydantic import SecretStr

from tests.desk.bench import Wire
from tests.models.stand_in import StandIn, error
from tests.rig import rig
from trdrbot import places
from trdrbot.engine.desk.seats import probe_models
from trdrbot.engine.desk.settings import DeskSettings, SeatSettings
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.settings import Settings, load_settings


def load(text):
    places.settings_file().parent.mkdir(parents=True, exist_ok=True)
    places.settings_file().write_text(f"[desk]\n{text}")
    return load_settings().desk


def test_a_seat_takes_its_own_chain_or_the_desks():
    desk = load(
        'seats.keeper = "rules"\nseats.muse = [{model = "a"}, {model = "b", url = "https://b.invalid"}]'
    )
    key = SecretStr("dummy")
    assert [each.model for each in desk.chain("trader", key)] == ["claude-sonnet-5-6"]
    assert [each.key for each in desk.chain("muse", key)] == [key, None]
    assert desk.chain("keeper", key) == ()


def test_the_environment_can_choose_the_rules(monkeypatch):
    monkeypatch.setenv("TRDRBOT_DESK__MODELS", "rules")
    assert load("").models == "rules"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('watchlist = ["spy"]', "watchlist"),
        ("watchlist = []", "watchlist"),
        ('models = "rule"', "'rules'"),
        ('models = [{modle = "x"}]', "modle"),
        ('seats.traider = "rules"', "traider"),
        ("daily_budget_usd = nan", "daily_budget_usd"),
        ('earnings.AAPL = "soon"', "AAPL"),
    ],
)
def test_a_mistake_is_named(text, named):
    with pytest.raises(BadInput, match=named):
        load(text)


async def test_a_real_account_needs_a_key_unless_the_rules_were_chosen(tmp_path):
    market = Wire()
    market.feed = "indicative"
    with pytest.raises(BadInput, match="ANTHROPIC_API_KEY"):
        async with rig(tmp_path, market=market):
            pass
    async with rig(tmp_path, market=market, settings=Settings(desk=DeskSettings(models="rules"))) as desk:
        await desk.run(60)
    assert desk.book.desk.regime.by == "research/rules"


async def test_practice_spends_nothing_by_accident(tmp_path):
    with StandIn("unused") as api:
        async with rig(tmp_path, settings=Settings(desk=DeskSettings(models=(api.endpoint(),)))) as desk:
            await desk.run(3600)
    assert desk.book.decisions and not api.requests


async def test_each_model_is_probed_once():
    with StandIn({"ready": True}) as good, StandIn(error(401)) as bad:
        settings = DeskSettings(
            models=(good.endpoint(),), seats=SeatSettings(muse=(bad.endpoint(model="b"),))
        )
        assert [found[:2] for found in await probe_models(settings, None)] == [
            ("claude-sonnet-5-6", True),
            ("b", False),
        ]
    assert await probe_models(DeskSettings(models="rules"), None) == [
        ("models", True, "every seat is rule-based")
    ]

"""The settings and keys that an engine starts with, checked for its kind of desk."""

from typing import NamedTuple

from trdrbot.engine.desk.settings import SEATS
from trdrbot.settings import Keys, Settings, load_keys, load_settings, require_live_allowed
from trdrbot.wiring.plan import Plan


class Setup(NamedTuple):
    settings: Settings
    keys: Keys

    def secrets(self) -> list[str]:
        alerts, desk = self.settings.alerts, self.settings.desk
        found = [*dict(self.keys).values(), *alerts.urls, alerts.heartbeat_url]
        models = [each.secret() for seat in SEATS for each in desk.chain(seat, None)]
        return [text for text in (*(each.get_secret_value() for each in found if each), *models) if text]


def load_setup(plan: Plan) -> Setup:
    settings, keys = load_settings(), load_keys()
    if plan.venue == "live":
        require_live_allowed(settings)
    if not plan.simulated:
        keys.alpaca(plan.venue == "live")
    if not plan.simulated or settings.desk.models_in_simulation:
        settings.desk.require_key(keys.anthropic_api_key)
    return Setup(settings, keys)

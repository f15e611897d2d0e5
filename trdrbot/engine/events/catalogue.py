"""Every kind of event, by the name that it is stored under."""

from functools import cache

from msgspec import json

from trdrbot.engine.events import control, deciding, desk, orders, positions, scoring, ticks
from trdrbot.engine.events.base import Event

KINDS: dict[str, type[Event]] = {
    name: kind
    for module in (control, deciding, desk, orders, positions, scoring, ticks)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and issubclass(kind, Event) and kind.__module__ == module.__name__
}


@cache
def decoder(kind: str) -> json.Decoder[Event]:
    return json.Decoder(KINDS[kind])

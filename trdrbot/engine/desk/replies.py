"""All that a seat can say. What it may not do has no field: no order, price or size, and no looser stop."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from trdrbot.engine.terms.contracts import MAX_LEGS, Leg, Legs
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.prices import MAX_PRICE
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.thesis import (
    MAX_DRIFT,
    MAX_VOL,
    MIN_VOL,
    Claim,
    ClaimKind,
    Invalidation,
    Proposal,
    Zone,
)

MAX_IDEAS = 5
MAX_COOL_OFF_MINUTES = 240

# Prose that runs long is cut, not refused: it moves no money, and a retry would cost some.
Words = Annotated[str, Field(min_length=1), AfterValidator(one_line)]
Paragraph = Annotated[str, AfterValidator(lambda text: one_line(text, 1500))]
Price = Annotated[float, Field(gt=0, lt=MAX_PRICE)]
Probability = Annotated[float, Field(ge=0, le=1)]
Percent = Annotated[float, Field(ge=5, le=1000)]


class Said(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class EntryZone(Said):
    low: Price
    high: Price
    cancel: Price


class Idea(Said):
    underlying: Annotated[str, Field(max_length=8)]
    reason: Words
    expiry: date
    claim: ClaimKind
    level: Price
    upper: Price | None = None
    probability: Probability
    wrong_below: Price | None = None
    wrong_above: Price | None = None
    drift: Annotated[float, Field(gt=-MAX_DRIFT, lt=MAX_DRIFT)] | None = None
    vol: Annotated[float, Field(ge=MIN_VOL, le=MAX_VOL)] | None = None
    names_earnings: bool = False
    zone: EntryZone | None = None

    def proposal(self, author: str, prompt: str) -> Proposal:
        return Proposal(
            author=author,
            underlying=self.underlying,
            expiry=self.expiry,
            claim=Claim(self.claim, self.level, self.upper),
            probability=self.probability,
            reason=self.reason,
            invalidation=Invalidation(self.wrong_below, self.wrong_above),
            drift=self.drift,
            vol=self.vol,
            names_earnings=self.names_earnings,
            zone=Zone(self.zone.low, self.zone.high, self.zone.cancel) if self.zone else None,
            prompt=prompt,
        )


class WriteUp(Said):
    theses: Annotated[list[Idea], Field(max_length=MAX_IDEAS)]


class Outlook(WriteUp):
    regime: Paragraph
    desk_note: Paragraph


class CausalChain(Said):
    concept: Words
    steps: Annotated[list[Words], Field(min_length=2, max_length=5)]
    thesis: Idea


class Musing(Said):
    chains: Annotated[list[CausalChain], Field(max_length=3)]


class Attack(Said):
    chain: int
    attack: Words
    survives: bool


class Attacks(Said):
    attacks: Annotated[list[Attack], Field(min_length=1, max_length=3)]


class Restatement(Said):
    reason: Words
    still_stands: bool
    probability: Probability


class OptionLeg(Said):
    ratio: Literal[-2, -1, 1, 2]
    right: Literal["C", "P"]
    strike: Price


class Exits(Said):
    below: Price | None = None
    above: Price | None = None
    stop_pct: Percent | None = None
    target_pct: Percent | None = None
    trail_pct: Percent | None = None
    days_left: Annotated[int, Field(ge=0, le=60)] | None = None

    def rules(self) -> ExitRules:
        return ExitRules(**self.model_dump())


class Decline(Said):
    thesis: int
    reason: Words
    answer: Literal["decline"]


class Take(Said):
    thesis: int
    reason: Words
    answer: Literal["take"]
    probability: Probability | None = None
    structures: Annotated[
        list[Annotated[list[OptionLeg], Field(min_length=1, max_length=MAX_LEGS)]],
        Field(min_length=2, max_length=4),
    ]
    exits: Exits

    @model_validator(mode="after")
    def _differ(self) -> Self:
        shapes = {
            tuple((leg.right, leg.ratio) for leg in sorted(legs, key=lambda leg: (leg.right, leg.strike)))
            for legs in self.structures
        }
        if len(shapes) < 2:
            raise ValueError("give two different kinds of structure, not one kind at other strikes")
        return self

    def legs(self, expiry: date) -> tuple[Legs, ...]:
        return tuple(tuple(Leg(x.ratio, x.right, x.strike, expiry) for x in legs) for legs in self.structures)


class CoolOff(Said):
    minutes: Annotated[int, Field(ge=1, le=MAX_COOL_OFF_MINUTES)]
    reason: Words


# Without a discriminator, a bad take would also be told why it is not a decline.
_Answer = Annotated[Take | Decline, Field(discriminator="answer")]


class Answers(Said):
    answers: Annotated[list[_Answer], Field(min_length=1, max_length=10)]
    cool_off: CoolOff | None = None


class Hold(Said):
    position: int
    action: Literal["hold"]


class Tighten(Said):
    position: int
    action: Literal["tighten"]
    stop: Literal["below", "above", "premium"]
    closer_pct: Annotated[int, Field(ge=5, le=90)]


class Close(Said):
    position: int
    action: Literal["close"]
    no_longer_true: Words


_Action = Annotated[Hold | Tighten | Close, Field(discriminator="action")]


class Actions(Said):
    actions: Annotated[list[_Action], Field(min_length=1, max_length=20)]


class PostMortem(Said):
    what_happened: Paragraph
    lesson: Words

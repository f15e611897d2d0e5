"""The two ways to say no: a gate's answer, and input that cannot be used."""

from msgspec import Struct


class Gate(Struct, frozen=True, omit_defaults=True):
    """One check, with its figure against its limit, both already worded for the operator."""

    gate: str
    passed: bool
    observed: str = ""
    limit: str = ""


class Refusal(Struct, frozen=True, omit_defaults=True):
    gate: str
    reason: str
    observed: str = ""
    limit: str = ""
    would_flip: str = ""

    def as_gate(self) -> Gate:
        return Gate(self.gate, False, self.observed, self.limit)


class BadInput(Exception):
    """Something the user gave us cannot be used. The message is one line that names the cause."""

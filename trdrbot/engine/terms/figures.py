"""A figure that may be unknown, in words. Unknown is never shown as zero."""


def figure(value: float | None, style: str) -> str:
    return "unknown" if value is None else format(value, style)

"""The sources of theses that `force` and `sources` can name."""

from enum import StrEnum


class Source(StrEnum):
    research = "research"
    discovery = "discovery"
    muse = "muse"

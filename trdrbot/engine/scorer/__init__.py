"""Takes each thesis to its horizon, and each closed trade to its verdict."""

from trdrbot.engine.scorer.scorer import Scorer

__all__ = ["Scorer"]

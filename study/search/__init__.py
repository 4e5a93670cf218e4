"""Find the stretches of a run's recordings that match a phrase."""

from study.search.searcher import Match, Searcher

__all__ = ["Match", "Searcher"]

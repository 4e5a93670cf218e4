"""Learning while a person corrects: heads that are refitted after each edit, and guesses that are made again."""

from study.training.online.guessing import Guesser
from study.training.online.learner import Learner

__all__ = ["Guesser", "Learner"]

"""From labels as people write them to ConceptNet's terms.

Inflections come from a few rules, not from a dictionary, which would take longer to load than a query takes to run.
A rule may make up a word, such as "cutted". Looking that up in the graph finds nothing, and does no harm.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

PartOfSpeech = Literal["verb", "noun"]

ARTICLES = frozenset({"a", "an", "the"})
TYPESET_MARKS = str.maketrans("\u2010\u2013\u2014\u2212\u2018\u2019\u201c\u201d", "----''\"\"", "\u00ad\u200b\ufeff")
"""The dashes and quotes that word processors put in place of plain ones, and the characters that cannot be seen."""
NOT_A_LETTER = re.compile(r"_|(?!(?<=[^\W_])'[^\W_])[^\w\s]")
"""An apostrophe within a word counts as a letter."""
WORD_BREAK = re.compile(
    r"""
    [_;!?"()\[\]{}]
    | (?<=[^\W\d])[.,] | [.,](?!\d)  # But not the point in 1.5 or .5.
    | (?<=[^\s(\[])-+(?=\w) | (?:^|(?<=\s))-+(?=\s+\w)  # But not the sign in A- or -20.
    """,
    re.VERBOSE,
)
SPACE_BY_SIGN = re.compile(r" (?=[+%&°=<>]|-$)|(?<=[+&=<>#]) ")
PLURAL_ENDINGS = (("ies", "y"), ("ves", "f"), ("ves", "fe"), ("s", ""), ("es", ""))
"""Each plural ending, with the singular ending that it may have replaced."""
IRREGULAR_PARTICIPLES = {
    "take": "taken", "eat": "eaten", "drink": "drunk", "wear": "worn", "write": "written", "break": "broken",
    "throw": "thrown", "hold": "held", "shake": "shaken", "tear": "torn", "grind": "ground", "sweep": "swept",
    "hang": "hung", "make": "made", "draw": "drawn", "choose": "chosen", "freeze": "frozen", "sew": "sewn",
}  # fmt: skip


def readings(label: str) -> list[str]:
    """Return what a label says in plain words: one phrase for each side of a slash that has any words.

    >>> readings("Turn-On"), readings("board:chopping"), readings("inspect/read"), readings("tube A+")
    (['turn on'], ['chopping board'], ['inspect', 'read'], ['tube a'])
    """
    phrases = (" ".join(NOT_A_LETTER.sub(_mark_or_space, side).split()) for side in _sides(label.casefold()))
    return [phrase for phrase in phrases if phrase]


def wordings(label: str) -> list[str]:
    """Return a label's `readings` with the signs that tell it from others. Only what parts its words is dropped.

    >>> wordings("Turn-On"), wordings("tube A-"), wordings("(1.5 ml)/50%")
    (['turn on'], ['tube a-'], ['1.5 ml', '50%'])
    """
    phrases = (" ".join(WORD_BREAK.sub(" ", side).split()) for side in _sides(label))
    return [phrase for phrase in phrases if phrase]


def label_key(label: str) -> str:
    """Return a key that is equal for labels that differ only in case and in how their words are parted.

    A label with no words, such as "?", is its own key.

    >>> label_key("Tube_A +") == label_key("tube a+") != label_key("tube a-")
    True
    """
    return SPACE_BY_SIGN.sub("", "/".join(wordings(label))) or label.strip()


def _sides(label: str) -> Iterator[str]:
    """Yield each side of a label's slashes in lower case, with `board:chopping` turned round."""
    for side in unicodedata.normalize("NFKC", label).lower().translate(TYPESET_MARKS).split("/"):
        head, *modifiers = side.split(":")
        yield " ".join([*modifiers, head])


def _mark_or_space(match: re.Match[str]) -> str:
    """Keep a combining mark, which is a vowel in Hindi and Thai, though `re` does not count it as a letter."""
    return match[0] if unicodedata.category(match[0]).startswith("M") else " "


def to_term(phrase: str) -> str:
    """Return ConceptNet's spelling of a phrase. Articles and a leading "to" are dropped, unless nothing else is left.

    >>> to_term("To cut the Bread"), to_term("/c/en/knife/n"), to_term("a")
    ('cut_bread', 'knife', 'a')
    """
    if phrase.startswith("/c/en/"):
        return phrase.split("/")[3]
    words = " ".join(readings(phrase)).split()
    kept = [word for word in words if word not in ARTICLES]
    if kept and kept[0] == "to":
        kept = kept[1:]
    return "_".join(kept or words)


def to_phrase(term: str) -> str:
    """Return a term as people write it.

    >>> to_phrase("chopping_board")
    'chopping board'
    """
    return term.replace("_", " ")


def singulars(term: str) -> Iterator[str]:
    """Yield the spellings that `term` may be the plural of. The graph decides which one is a word.

    >>> list(singulars("tomatoes")), list(singulars("glass"))
    (['tomatoe', 'tomato'], [])
    """
    if len(term) <= 3 or term.endswith("ss"):  # "Gas" and "glass" are not plurals.
        return
    for plural, singular in PLURAL_ENDINGS:
        if term.endswith(plural):
            yield term.removesuffix(plural) + singular


def gerund(verb: str) -> str:
    """Return a verb, or a phrase that starts with one, in its "-ing" form. One that is in that form is unchanged.

    >>> [gerund(verb) for verb in ("cut", "take", "open", "turn on", "tie", "mix", "unwrap")]
    ['cutting', 'taking', 'opening', 'turning on', 'tying', 'mixing', 'unwrapping']
    """
    word, *rest = re.split(r"([ _])", verb, maxsplit=1)
    if re.search(r"[aeiouy].*ing$", word):  # The earlier vowel tells "cutting" from "bring".
        return verb
    stem = word[:-2] + "y" if word.endswith("ie") else _stem(word)
    return "".join([stem, "ing", *rest])


def infinitives(word: str) -> list[str]:
    """Return the spellings that `word` may be the gerund of, or the word itself if it is none. The graph decides.

    >>> infinitives("taking"), infinitives("putting"), infinitives("open")
    (['take'], ['putt', 'putte', 'put'], ['open'])
    """
    stem = word.removesuffix("ing")
    return [verb for verb in (stem, stem + "e", stem[:-1]) if gerund(verb) == word] or [word]


def verb_forms(term: str) -> list[str]:
    """Return the verb, its gerund and its past participle, which ConceptNet keeps as separate terms.

    >>> verb_forms("dry"), verb_forms("turn_on")[1:]
    (['dry', 'drying', 'dried'], ['turning_on', 'turned_on'])
    """
    word, *rest = re.split(r"(_)", term, maxsplit=1)
    return [term, gerund(term), "".join([_past_participle(word), *rest])]


def _past_participle(word: str) -> str:
    if word in IRREGULAR_PARTICIPLES:
        return IRREGULAR_PARTICIPLES[word]
    return re.sub(r"(?<=[^aeiou])y$", "i", _stem(word)) + "ed"  # "Dry" gives "dried", but "spray" gives "sprayed".


def _stem(word: str) -> str:
    """Return a verb as it is spelt before "-ing" or "-ed": "cut" doubles its last letter, and "take" loses it."""
    is_short_syllable = re.fullmatch(r"(un|re)?[^aeiou]+[aeiou][^aeiouwxy]", word)
    if is_short_syllable:
        return word + word[-1]
    has_silent_e = len(word) > 2 and word.endswith("e") and not word.endswith("ee")
    return word[:-1] if has_silent_e else word

"""From labels as people write them to ConceptNet's terms."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

PartOfSpeech = Literal["verb", "noun"]

ARTICLES = frozenset({"a", "an", "the"})
PLURAL_ENDINGS = (("ies", "y"), ("ves", "f"), ("ves", "fe"), ("s", ""), ("es", ""))
IRREGULAR_FORMS = {
    "take": "taken", "eat": "eaten", "drink": "drunk", "wear": "worn", "write": "written", "break": "broken",
    "throw": "thrown", "hold": "held", "shake": "shaken", "tear": "torn", "grind": "ground", "sweep": "swept",
    "hang": "hung", "make": "made", "draw": "drawn", "choose": "chosen", "freeze": "frozen", "sew": "sewn",
}  # fmt: skip


def readings(label: str) -> list[str]:
    """What a label says in plain words: one phrase for each side of a slash.

    >>> readings("Turn-On"), readings("board:chopping"), readings("inspect/read")
    (['turn on'], ['chopping board'], ['inspect', 'read'])
    """
    phrases = []
    for side in unicodedata.normalize("NFKC", label).casefold().split("/"):
        head, *modifiers = side.split(":")
        if words := re.findall(r"[^\W_]+(?:'[^\W_]+)*", " ".join([*modifiers, head])):
            phrases.append(" ".join(words))
    return phrases


def label_key(label: str) -> str:
    """Equal for labels that differ only in case and punctuation."""
    return "/".join(readings(label)) or label.strip()


def to_term(phrase: str) -> str:
    """ConceptNet's spelling of a phrase.

    >>> to_term("To cut the Bread"), to_term("/c/en/knife/n"), to_term("a")
    ('cut_bread', 'knife', 'a')
    """
    if phrase.startswith("/c/en/"):
        return phrase.split("/")[3]
    words = " ".join(readings(phrase)).split()
    kept = [word for word in words if word not in ARTICLES]
    return "_".join((kept[1:] if kept[:1] == ["to"] else kept) or words)


def singulars(term: str) -> Iterator[str]:
    """Spellings that `term` may be the plural of. The graph decides which one is a word.

    >>> list(singulars("tomatoes")), list(singulars("glass"))
    (['tomatoe', 'tomato'], [])
    """
    if len(term) > 3 and not term.endswith("ss"):
        yield from (term.removesuffix(plural) + one for plural, one in PLURAL_ENDINGS if term.endswith(plural))


def gerund(verb: str) -> str:
    """
    >>> [gerund(verb) for verb in ("cut", "take", "open", "turn on", "tie", "mix", "unwrap")]
    ['cutting', 'taking', 'opening', 'turning on', 'tying', 'mixing', 'unwrapping']
    """
    word, *rest = re.split(r"([ _])", verb, maxsplit=1)
    if re.search(r"[aeiouy].*ing$", word):
        return verb
    stem = word[:-2] + "y" if word.endswith("ie") else _stem(word)
    return "".join([stem, "ing", *rest])


def verb_forms(term: str) -> list[str]:
    """The verb and its inflections, which ConceptNet keeps as separate terms.

    >>> verb_forms("dry"), verb_forms("turn_on")[1:]
    (['dry', 'drying', 'dried'], ['turning_on', 'turned_on'])
    """
    word, *rest = re.split(r"(_)", term, maxsplit=1)
    participle = IRREGULAR_FORMS.get(word) or re.sub(r"(?<=[^aeiou])y$", "i", _stem(word)) + "ed"
    return [term, gerund(term), "".join([participle, *rest])]


def _stem(word: str) -> str:
    if re.fullmatch(r"(un|re)?[^aeiou]+[aeiou][^aeiouwxy]", word):
        return word + word[-1]
    return word[:-1] if len(word) > 2 and word.endswith("e") and not word.endswith("ee") else word

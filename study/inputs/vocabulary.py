"""Which verbs and nouns a run chooses among, when several sources could supply them."""

from collections.abc import Sequence
from dataclasses import replace

from grounding.objects.photos import Photos
from grounding.vocabulary import Vocabulary
from kg.index.index import Index
from kg.queries.word_lists import Words, domain_words, household_words, open_words
from kg.terms import label_key
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from study.adapter import Adapter
from study.inputs.codebook import read_vocabulary
from study.inputs.labels import labels_of
from study.inputs.manifest import ManifestRow

CODEBOOK = "codebook"
"""The key under which an adapter's `training` may list the words that its labels were chosen among."""


def choose_vocabulary(
    verbs: StrPath | None = None,
    nouns: StrPath | None = None,
    *,
    pairs: StrPath | None = None,
    activities: StrPath | None = None,
    drawn: Words | None = None,
    labelled: Sequence[ManifestRow] = (),
    adapter: Adapter | None = None,
    events_model: StrPath | None = None,
) -> Vocabulary:
    """A vocabulary whose verbs, and whose nouns, each come from the first of these that is given.

    1. The file `verbs` or `nouns`.
    2. The file `activities`.
    3. The words `drawn` from the graph by `drawn_words`.
    4. The labels of a manifest's `labelled` rows.
    5. The labels that the adapter, or else the event model, was trained with.
    6. The household graph.
    """
    words = drawn or (labels_of(labelled, nouns_alone=True) if labelled else trained_words(adapter, events_model))
    return read_vocabulary(verbs, nouns, pairs=pairs, activities=activities, otherwise=words)


def look_vocabulary(
    nouns: StrPath | None = None,
    *,
    drawn: Words | None = None,
    adapter: Adapter | None = None,
    photos: Photos | None = None,
) -> Vocabulary:
    """A vocabulary for fixations, whose nouns come from the first of these that has any.

    1. The file `nouns`.
    2. The words `drawn` from the graph by `drawn_words`.
    3. The labels that the adapter was trained with, and those of the photos.
    4. The household graph.
    """
    trained_verbs, trained_nouns = trained_words(adapter, None) or ([], [])
    spellings: dict[str, str] = {}
    for noun in (*trained_nouns, *(adapter.look_answers if adapter else ()), *(photos.files if photos else ())):
        spellings.setdefault(label_key(noun), noun)
    own_nouns = [noun for noun in spellings.values() if noun]
    household_verbs, household_nouns = household_words()
    words = drawn or (trained_verbs or household_verbs, own_nouns or household_nouns)
    return read_vocabulary(nouns=nouns, otherwise=words)


def drawn_words(index: Index, *, domain: str | None = None, open_world: bool = False) -> Words | None:
    """The graph's words for a place such as `kitchen`, or for the open world; None if neither is asked for."""
    if domain and open_world:
        raise KgtoolError("Give --domain or --open, not both.")
    if domain:
        return domain_words(index, domain)
    return open_words(index) if open_world else None


def with_codebook(adapter: Adapter, vocabulary: Vocabulary) -> Adapter:
    """A copy of an adapter whose runs choose among all of a vocabulary's words, and not only those that had labels."""
    codebook = {"verbs": list(vocabulary.verbs), "nouns": list(vocabulary.nouns)}
    return replace(adapter, training=adapter.training | {CODEBOOK: codebook})


def trained_words(adapter: Adapter | None, events_model: StrPath | None) -> Words | None:
    """The labels that an adapter, or else an event model, was trained with; None if neither had any."""
    if adapter and (codebook := adapter.training.get(CODEBOOK)):
        return codebook["verbs"], codebook["nouns"]
    if adapter and adapter.nouns and adapter.is_supervised:
        return adapter.verbs, adapter.nouns
    if not events_model:
        return None
    from exact_bridge.model.card import Card

    card, _ = Card.load(events_model)
    verbs, nouns = zip(*card.pairs, strict=True)
    return list(dict.fromkeys(verbs)), list(dict.fromkeys(nouns))

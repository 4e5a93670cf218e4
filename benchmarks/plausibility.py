"""How well affinities tell a data set's real pairs from the rest. Settings were chosen on half of EPIC's nouns."""

import csv
from collections import Counter
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.common import DATA, extract_home, show
from kg import PAPER_KNOWLEDGE, KnowledgeGraph, KnowledgeSettings
from study.inputs.codebook import read_labels

METHODS = {
    "eq. 2, three edges": replace(PAPER_KNOWLEDGE, max_edges=3),
    "eq. 2, two edges": PAPER_KNOWLEDGE,
    "ConceptNet and Numberbatch": KnowledgeSettings(sources=("conceptnet",)),
    "with the household graph": KnowledgeSettings(),
}


def pairs_in(file: str) -> set[tuple[str, str]]:
    with (DATA / file).open() as text:
        return {(row["verb"], row["noun"]) for row in csv.DictReader(text) if row["noun"] not in ("", "None")}


def mean_auc(real: np.ndarray, scores: np.ndarray) -> str:
    mixed = [row for row in zip(real, scores, strict=True) if 0 < row[0].sum() < len(row[0])]
    return f"{np.mean([roc_auc_score(*row) for row in mixed]):.3f}"


def report(name: str, pairs: set[tuple[str, str]], verbs: list[str], nouns: list[str], columns: np.ndarray) -> None:
    knowledge = KnowledgeGraph().knowledge()
    real = np.array([[(verb, noun) in pairs for noun in nouns] for verb in verbs])
    # It peeks at the answers: a noun's count of real pairs with the other verbs.
    show(name, "noun popularity", mean_auc(real[:, columns], (real.sum(axis=0) - real)[:, columns]), "", "")
    for method, settings in METHODS.items():
        matrix = knowledge.affinity(verbs, nouns, settings).matrix[:, columns]
        first, count = Counter(matrix.argmax(axis=0)[matrix.any(axis=0)].tolist()).most_common(1)[0]
        show(
            name,
            method,
            mean_auc(real[:, columns], matrix),
            mean_auc(real[:, columns].T, matrix.T),
            f"{verbs[first]} {count / len(columns):.0%}",
        )


def main() -> None:
    extract_home()
    show("pairs", "method", "AUC per verb", "AUC per noun", "commonest first verb")
    pairs = pairs_in("labels/epic100/verb_noun_counts_validation.csv")
    verbs, nouns = (
        list(read_labels(DATA / f"labels/epic100/EPIC_100_{kind}_classes.csv", kind)) for kind in ("verb", "noun")
    )
    occurring = np.flatnonzero(np.isin(nouns, [noun for _, noun in pairs]))
    report("EPIC, other half of the nouns that occur", pairs, verbs, nouns, occurring[1::2])
    never = np.setdiff1d(np.arange(1, len(nouns), 2), occurring)
    report("EPIC, with half of those that never occur", pairs, verbs, nouns, np.union1d(occurring[1::2], never))
    for name, file in (("EGTEA", "egtea/manifest.csv"), ("Charades-Ego", "labels/charades_ego/actions.csv")):
        pairs = pairs_in(file)
        verbs, nouns = (sorted(set(side)) for side in zip(*pairs, strict=True))
        report(name, pairs, verbs, nouns, np.arange(len(nouns)))


if __name__ == "__main__":
    main()

"""A synthetic stand-in for the official files: the real extract, padded to their counts, line length and hub sizes."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

from benchmarks.common import BUILD, EXTRACT, VECTORS
from kg.sources.conceptnet import read_assertions

ROWS, ENGLISH_ROWS, ENGLISH_TERMS, VECTOR_ROWS, PARTS = 34_074_917, 3_423_004, 1_165_000, 516_782, 200
OTHER_RELATIONS = {"ExternalURL": 0.31, "RelatedTo": 0.25, "Synonym": 0.21, "FormOf": 0.14, "DerivedFrom": 0.09}
LANGUAGES = {"en": 0.2, "fr": 0.28, "it": 0.1, "de": 0.09, "es": 0.08, "ru": 0.07, "pt": 0.06, "ja": 0.06, "la": 0.06}
JSON = (
    '{{"dataset": "/d/wiktionary/{}", "license": "cc:by-sa/4.0", "sources": [{{"contributor": '
    '"/s/resource/wiktionary/{}", "process": "/s/process/wikiparsec/2"}}], "weight": {}}}'
)


def stand_in() -> tuple[Path, Path]:
    """The assertions and the vectors, made once."""
    files = BUILD / "synthetic-assertions.csv.gz", BUILD / "synthetic-numberbatch.txt.gz"
    if not files[1].exists():
        rng, real = (
            np.random.default_rng(0),
            read_assertions(EXTRACT)[0].with_columns(pl.col("relation").cast(pl.String)),
        )
        english, terms = _english(real, rng)
        with files[0].open("wb") as file, ThreadPoolExecutor(2) as pool:
            for member in pool.map(lambda part: gzip.compress(_part(english, terms, part), 6), range(PARTS)):
                file.write(member)
        _write_vectors(files[1], terms, rng)
    return files


def _english(real: pl.DataFrame, rng: np.random.Generator) -> tuple[pl.DataFrame, pl.Series]:
    """Padded edges join the ends of real edges, so hubs grow with the graph, to about four times their size."""
    ends = pl.concat([real["start"], real["end"]])
    known = ends.unique().sort()
    letters = rng.integers(97, 123, (ENGLISH_TERMS - len(known), 9), np.uint8).view("S9").ravel()
    terms, count = pl.concat([known, pl.Series(letters).cast(pl.String)]), ENGLISH_ROWS - len(real)
    new = terms[len(known) + np.arange(count) % len(letters)]
    old = ends[rng.integers(len(ends), size=count)]
    padding = pl.DataFrame({
        "start": new.zip_with(pl.Series(np.arange(count) <= 1.4 * len(letters)), old),
        "relation": real["relation"][rng.integers(len(real), size=count)],
        "end": ends[rng.integers(len(ends), size=count)],
        "weight": np.minimum(22.9, 1 + rng.pareto(3, count) * (rng.random(count) < 0.15)).round(3),
    })  # fmt: skip
    return pl.concat([real.select(padding.columns), padding]).sort("relation", "start"), terms


def _part(english: pl.DataFrame, terms: pl.Series, part: int) -> bytes:
    rng = np.random.default_rng(part)
    own, count = english[_share(ENGLISH_ROWS, part)], len(range(ROWS - ENGLISH_ROWS)[_share(ROWS - ENGLISH_ROWS, part)])
    own = own.with_columns(
        pl.format("/c/en/{}", "start").alias("start"),
        pl.format("/c/en/{}/n", "end").alias("end"),
        language=pl.lit("en"),
    )
    near = terms[np.sort(rng.integers(len(terms) // 20, size=count)) + part % 20 * (len(terms) // 20)]
    drawn = {
        name: pl.Series(list(shares))[rng.choice(len(shares), count, p=list(shares.values()))]
        for name, shares in (("relation", OTHER_RELATIONS), ("language", LANGUAGES))
    }
    is_link, link = pl.col("relation") == "ExternalURL", pl.format("http://fr.wiktionary.org/wiki/{}", "term")
    others = pl.DataFrame({"term": near, **drawn}).sort("relation", "language", maintain_order=True).select(
        start=pl.format("/c/{}/{}/n", "language", "term"),
        relation="relation",
        end=pl.when(is_link).then(link).otherwise(pl.format("/c/nl/{}en", "term")),
        weight=pl.when(is_link).then(0.25).otherwise(1.0),
        language="language",
    )  # fmt: skip
    uri, relation = pl.format("/a/[/r/{}/,{}/,{}/]", "relation", "start", "end"), pl.format("/r/{}", "relation")
    lines = pl.concat([own, others]).select(
        a=uri, r=relation, s="start", e="end", j=pl.format(JSON, "language", "language", "weight")
    )
    return lines.write_csv(separator="\t", quote_style="never", include_header=False).encode()


def _share(total: int, part: int) -> slice:
    return slice(total * part // PARTS, total * (part + 1) // PARTS)


def _write_vectors(file: Path, terms: pl.Series, rng: np.random.Generator) -> None:
    real = gzip.decompress(VECTORS.read_bytes()).splitlines(keepends=True)[1:]
    names = (
        terms.filter(~terms.is_in([line.split()[0].decode() for line in real]))
        .sample(VECTOR_ROWS - len(real), seed=0)
        .sort()
    )
    with igzip.open(partial := file.with_suffix(".partial"), "wb") as output:
        output.write(b"%d 300\n" % VECTOR_ROWS + b"".join(real))
        for part in names.to_frame("name").iter_slices(20_000):
            rows = part.hstack(pl.DataFrame(rng.normal(0, 0.058, (len(part), 300)).astype(np.float32)))
            output.write(
                rows.write_csv(separator=" ", float_precision=4, quote_style="never", include_header=False).encode()
            )
    partial.rename(file)


if __name__ == "__main__":
    print(*stand_in())

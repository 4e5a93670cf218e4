import numpy as np
import pytest

from kg import KgtoolError
from kg.sources.numberbatch import read_vectors
from tests.builders import assertions, vectors


def test_both_key_styles_and_glove_give_the_same_unit_vectors(write):
    bare, _ = read_vectors(write("en.txt", vectors("knife nan null")))
    keyed = vectors("knife nan null couteau", prefix="/c/en/").replace("/c/en/couteau", "/c/fr/couteau")
    assert read_vectors(write("all.txt", keyed))[0].equals(bare)
    assert read_vectors(write("glove.txt", vectors("knife nan null").partition("\n")[2]))[0].equals(bare)
    assert bare["name"].to_list() == ["knife", "nan", "null"]
    assert np.linalg.norm(bare["embedding"].to_numpy(), axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (vectors("a b c").rsplit("\n", 2)[0], "promises 3 vectors and holds 2"),
        (vectors("a b c")[:-200], "incomplete"),
        (assertions(), "not word vectors"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_files_name_their_cause(write, content, cause):
    with pytest.raises(KgtoolError, match=cause):
        read_vectors(write("file", content))

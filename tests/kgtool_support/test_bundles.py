import numpy as np
import pytest

from kgtool_support.bundles import bundle_digest, check_vacant, load_bundle, save_bundle
from kgtool_support.errors import KgtoolError


@pytest.fixture
def bundle(tmp_path):
    save_bundle(tmp_path, "adapter", 2, {"nouns": ["cup"]}, {"weights": np.arange(6.0).reshape(2, 3).T})
    return tmp_path


def test_what_is_saved_is_loaded(bundle):
    facts, arrays = load_bundle(bundle, "adapter", 2)
    assert facts == {"nouns": ["cup"]}
    assert arrays["weights"].tolist() == [[0, 3], [1, 4], [2, 5]]


def test_new_arrays_replace_the_old_and_change_the_digest(bundle):
    before = bundle_digest(bundle, "adapter")
    save_bundle(bundle, "adapter", 2, {"nouns": ["cup"]}, {"weights": np.ones(2)})
    assert bundle_digest(bundle, "adapter") != before
    assert sorted(file.suffix for file in bundle.iterdir()) == [".json", ".safetensors"]


def test_a_later_format_is_refused(bundle):
    with pytest.raises(KgtoolError, match="Upgrade"):
        load_bundle(bundle, "adapter", 1)


@pytest.mark.parametrize("pattern", ["*.json", "*.safetensors"])
def test_damage_is_reported(bundle, pattern):
    next(bundle.glob(pattern)).write_text("{")
    with pytest.raises(KgtoolError, match="damaged"):
        load_bundle(bundle, "adapter", 2)


def test_a_bundle_is_replaced_only_by_force(bundle):
    check_vacant(bundle, "adapter", force=True)
    with pytest.raises(KgtoolError, match="--force"):
        check_vacant(bundle, "adapter", force=False)

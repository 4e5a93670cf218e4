import pytest

from reasoning import Bond, Configuration, Generator


def test_arity_is_enforced():
    with pytest.raises(ValueError, match="arity is 1"):
        Configuration(
            (Generator("a", "action", 2), Generator("b", "object", 1)), (Bond(0, 1, "r", "s", 1, 0),) * 2, 1.0
        )

import json

import pytest

from kg import KgtoolError
from study import Adapter


def test_a_later_adapter_is_refused(write):
    with pytest.raises(KgtoolError, match="later kgtool"):
        Adapter.load(write("a/adapter.json", json.dumps({"format": 99})).parent)

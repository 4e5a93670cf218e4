import numpy as np

from tests.reasoning.builders import in_rows
from tests.scripted import scripted


def test_unreliable_evidence_counts_for_less_and_is_unsure():
    sure, doubtful = (
        scripted().timeline(in_rows(["cut bread"], reliability=np.array([share])))[0] for share in (1, 0.05)
    )
    assert (sure.unsure, doubtful.unsure) == (False, True)
    assert sure.confidence > 0.9

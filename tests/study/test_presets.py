import pytest

from kg import KgtoolError
from study import PRESETS


def test_a_config_overrides_a_preset_or_names_the_setting(write):
    settings = PRESETS["paper"].configured(write("c.toml", "decay = 0.5\n[perception]\nviews = [{crop = 0.3}]\n"))
    assert (settings.knowledge.decay, settings.perception.views[0].crop, settings.reasoning.solver) == (
        0.5,
        0.3,
        "anneal",
    )
    for text in (
        "decai = 1",
        "moments_per_s = 0",
        "solver = 'guess'",
        "views = [{crap = 1}]",
        "decay = nan",
        "decay =",
    ):
        with pytest.raises(KgtoolError, match=r"c\.toml"):
            PRESETS["best"].configured(write("c.toml", text))

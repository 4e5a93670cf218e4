from tests.reasoning.builders import in_rows
from tests.scripted import scripted


def test_a_timeline_is_a_data_frame_and_shows_itself():
    timeline = scripted().timeline(in_rows(["take jar", "open jar"]), "<b>.mp4")
    assert timeline.to_frame()["verb"].to_list() == ["take", "open"]
    assert "&lt;b&gt;.mp4" in timeline._repr_html_()

import pytest

from kg import Edge, GraphPath


def path_of(origin, edges):
    return GraphPath(origin, tuple(Edge(*edge.split(), 2.0, "household") for edge in edges))


@pytest.mark.parametrize(
    ("origin", "edges", "text"),
    [
        (
            "open",
            ["lidded_container ReceivesAction open", "jar IsA lidded_container"],
            "jar -IsA-> lidded container -ReceivesAction-> open",
        ),
        ("jar", ["jar IsA container"], "jar -IsA-> container"),
        (
            "cut",
            ["cutting FormOf cut", "cutting_bread HasWord cutting", "cutting_bread HasWord bread"],
            "bread <-HasWord- cutting bread -HasWord-> cutting -FormOf-> cut",
        ),
        ("jar", [], "jar"),
    ],
)
def test_a_path_is_written_from_the_end_that_makes_most_arrows_point_right(origin, edges, text):
    assert str(path_of(origin, edges)) == text


def test_a_tie_is_written_from_the_origin():
    assert str(path_of("cut", ["knife UsedFor cut", "knife IsA tool"])) == "cut <-UsedFor- knife -IsA-> tool"


def test_a_symmetric_relation_always_points_right():
    path = path_of("cut", ["bread ReceivesAction cut", "bread Synonym loaf"])
    assert str(path) == "loaf -Synonym-> bread -ReceivesAction-> cut"

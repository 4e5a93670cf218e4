import pytest

from kg import KgtoolError
from kg.edges import Assertion
from kg.sources import own


@pytest.mark.parametrize(
    "text",
    [
        "start,relation,end,weight\npipette,UsedFor,move liquid,1.5\n",
        "\ufeffLab terms\r\n\r\nEnd;Start;Weight;RELATION\r\n;;;\r\nMove the liquid;Pipette;1,5;used for\r\n",
        "/c/en/pipette\t/r/UsedFor\t/c/en/move_liquid\t1.5\n",
    ],
)
def test_knowledge_files_as_people_save_them(write, text):
    assert own.read_changes(write("k.csv", text)) == [("pipette", "UsedFor", "move_liquid", 1.5, "add")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,Likes,b,,", "not a ConceptNet relation"),
        ("a,IsA,a,,", "two different"),
        ("a,IsA,b,-1,", "positive"),
        ("a,IsA,b,,drop", "add, ban or forget"),
    ],
)
def test_a_bad_knowledge_row_is_named(write, row, cause):
    with pytest.raises(KgtoolError, match=f"line 2: .*{cause}"):
        own.read_changes(write("k.csv", f"start,relation,end,weight,action\n{row}\n"))


def test_the_last_change_to_an_edge_wins_in_either_direction_of_a_symmetric_relation():
    changes = [
        own.Change("mug", "Synonym", "cup", 3.0, "add"),
        own.Change("cup", "Synonym", "mug", 2.0, "ban"),
        own.Change("cup", "IsA", "vessel", 2.0, "forget"),
    ]
    before = [Assertion("cup", "IsA", "vessel", 1.0), Assertion("vessel", "IsA", "cup", 1.0)]
    assert own.apply_changes(changes, before) == [("cup", "Synonym", "mug", 0.0), ("vessel", "IsA", "cup", 1.0)]


@pytest.mark.parametrize(("heading", "cell"), [("actions", "ban"), ("Allow", "no"), ("banned", "TRUE")])
def test_a_ban_is_read_under_any_plain_heading(write, heading, cell):
    changes = own.read_changes(write("k.csv", f"start,relation,end,{heading}\na,IsA,b,{cell}\nc,IsA,d,\n"))
    assert [change.action for change in changes] == ["ban", "add"]


@pytest.mark.parametrize(("heading", "cell"), [("todo", "ban"), ("keep", "no"), ("acton", "drop"), ("wieght", "3")])
def test_a_column_that_may_change_an_edge_is_refused_by_name(write, heading, cell):
    with pytest.raises(KgtoolError, match=f"the column '{heading}'"):
        own.read_changes(write("k.csv", f"start,relation,end,{heading}\na,IsA,b,{cell}\n"))

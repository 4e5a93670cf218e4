from kg import KnowledgeGraph
from kg.queries.routines import routines


def test_the_household_graph_orders_actions_and_says_nothing_of_an_unknown_verb():
    order = routines(KnowledgeGraph().knowledge().index, ["take", "put", "zzyzx"])
    assert order.follows[0, 1] > 0
    assert order.follows_edges[0, 1].relation == "HasPrerequisite"
    assert order.grip.tolist() == [1, -1, 0]
    assert not order.follows[2].any()
    assert not order.follows[:, 2].any()

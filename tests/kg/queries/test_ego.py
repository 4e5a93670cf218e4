from xml.etree import ElementTree

import networkx as nx

from kg import write_graph
from tests.builders import KITCHEN
from tests.kg.builders import knowledge_of


def test_ego_graphs_and_their_exports(tmp_path):
    knowledge = knowledge_of(tmp_path, KITCHEN + "; knife IsA <b>&co 1; tool IsA thing 1")
    ego = knowledge.ego("knives")
    assert set(ego) == {"knife", "cut", "tool", "sharp", "<b>&co"}
    assert "thing" in knowledge.ego("knife", radius=2)
    write_graph(ego, tmp_path / "e.graphml")
    write_graph(ego, tmp_path / "e.svg")
    assert nx.read_graphml(tmp_path / "e.graphml")["knife"]["sharp"]["weight"] == 3
    assert "<b>&co" in [element.text for element in ElementTree.parse(tmp_path / "e.svg").iter()]

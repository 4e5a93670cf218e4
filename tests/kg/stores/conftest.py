import pytest

from tests.builders import assertions, vectors


@pytest.fixture
def files(write):
    return write("a.csv", assertions()), write("n.txt", vectors("knife=dagger bread cut"))


@pytest.fixture
def loaded(graph, files):
    graph.load_conceptnet(files[0], numberbatch=files[1])
    return graph

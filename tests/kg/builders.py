"""Small graphs, made for the tests."""

from kg import Knowledge
from kg.index.building import write_index
from kg.index.cache import edge_frame


def knowledge_of(folder, rows):
    if isinstance(rows, str):
        rows = [(*part.split()[:3], float(part.split()[3])) for part in rows.split(";")]
    write_index(folder / "index", {"conceptnet": edge_frame(rows)})
    return Knowledge(folder / "index")

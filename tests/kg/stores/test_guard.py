import pytest

from kg import KgtoolError
from kg.stores.guard import check_read_only


@pytest.mark.parametrize(
    "query",
    [
        "explain MATCH (n) RETURN n;",
        "CALL db.labels()",
        "MATCH (n) CALL { RETURN 1 AS x } RETURN x",
        "MATCH (call:Call) RETURN call, {call: 1}",
        "RETURN 'LOAD CSV' // ; CALL other()",
    ],
)
def test_a_query_that_keeps_to_the_graph_passes(query):
    check_read_only(query)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("PROFILE ;", "is empty"),
        ("RETURN 1; RETURN 2", "more than one statement"),
        ("LOAD FROM 'rows.csv' RETURN *", "reads a file"),
        ("SHOW TRANSACTIONS YIELD transactionId AS id TERMINATE TRANSACTIONS id", "stops a transaction"),
        ("RETURN `apoc.version`()", "calls a plugin"),
        ("CALL db.labels.other()", "calls db.labels.other"),
        ("CHECKPOINT", "starts with CHECKPOINT"),
    ],
)
def test_a_refusal_names_its_cause(query, cause):
    with pytest.raises(KgtoolError, match=cause):
        check_read_only(query)

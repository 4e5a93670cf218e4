import json

from study import import_rows


def test_an_old_boris_project_and_a_table_of_aggregated_events(write):
    events = [[11.0, "", "cut bread", "", ""], [12.5, "", "cut bread", "", ""], [13.0, "", "nod", "", ""]]
    behaviours = {"0": {"code": "cut bread", "type": "State event"}, "1": {"code": "nod", "type": "Point event"}}
    observation = {"file": ["D:\\films\\a.avi"], "time offset": 10, "events": events}
    write("old/a.boris", json.dumps({"behaviors_conf": behaviours, "observations": {"first": observation}}))
    table = write(
        "old/b.tsv",
        "Observation id\tSubject\tBehavior\tModifier #1\tStart (s)\tStop (s)\tMedia file name\no\tP1\tpour\tmilk\t1,5\t2\tb.mp4\n",
    )
    found = [(row.name, row.span.start_s, row.span.end_s, row.verb, row.noun) for row in import_rows(table.parent)]
    assert found == [("a.avi", 1, 2.5, "cut", "bread"), ("a.avi", 3, 3, "nod", ""), ("b.mp4", 1.5, 2, "pour", "milk")]

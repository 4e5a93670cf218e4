def test_done_to_differs_from_used_for(extract):
    roles = {(found.verb, found.role) for found in extract.affordances("knife")}
    assert {("cut", "used for"), ("wash", "done to")} < roles
    assert ("cut", "done to") not in roles
    assert {("knife", "used for"), ("bread", "done to")} < {
        (found.noun, found.role) for found in extract.objects("cut", limit=40)
    }

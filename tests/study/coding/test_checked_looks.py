from dataclasses import replace

from reasoning.looks import Look
from study.coding.corrections.looks import CheckLooks, Place, ResetLooks, coded_looks


def guess(start_s, end_s, x=0.5):
    return Look("a", start_s, end_s, x, 0.5, "jar", 0.6, False)


def answers(checked, guesses):
    return [(one.look.start_s, one.look.noun, one.checked) for one in coded_looks(checked, guesses, file="a")]


def test_a_checked_fixation_holds_where_a_later_run_finds_much_the_same_one():
    checked = CheckLooks((Place(1, 1.4, 0.5, 0.5), Place(3, 3.2, 0.5, 0.5)), "cup")([])
    checked = CheckLooks((Place(3, 3.2, 0.5, 0.5),), None)(checked)
    assert answers(checked, [guess(0.6, 1), guess(1.05, 1.5), guess(1.5, 2)]) == [
        (0.6, "jar", False),
        (1.05, "cup", True),
        (1.5, "jar", False),
        (3, None, True),
    ]
    assert answers(checked[:1], [guess(1, 1.3, x=0.9)]) == [(1, "jar", False), (1, "cup", True)]
    assert ResetLooks((Place(1.05, 1.5, 0.5, 0.5),))(checked) == checked[1:]


def test_on_a_still_image_the_point_tells_fixations_apart():
    checked = CheckLooks((Place(0, 0, 0.51, 0.5),), "cup")([])
    first = guess(0, 0)
    assert answers(checked, [first, replace(first, x=0.51)]) == [(0, "jar", False), (0, "cup", True)]

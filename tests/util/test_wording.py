import pytest

from reportgen._util.wording import listed, number, percent, separating_digits


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.9412, "0.941"),
        (1, "1.000"),
        (0, "0.000"),
        (-0.0, "0.000"),
        (0.99996, "0.99996"),
        (0.0004, "0.0004"),
        (3e-11, "3.0e-11"),
        (-0.25, "−0.250"),
        (None, "n/a"),
    ],
)
def test_never_a_false_0_or_1(value, text):
    assert number(value) == text


def test_percentages_lists_and_digits():
    assert (percent(0.99999), percent(0.00002), percent(1)) == ("99.999%", "0.002%", "100.0%")
    assert (listed("a"), listed("ab"), listed("abcdefg")) == ("a", "a and b", "a, b, c, d and 3 more")
    assert (separating_digits([0.9, 0.9, 0.8]), separating_digits([0.94121, 0.94124, None])) == (3, 5)

import pytest

from epidash.datasets.columns import implied_event


@pytest.mark.parametrize(
    ("levels", "event"),
    [
        (["No", "Yes"], "Yes"),
        (["Censored", "Stroke"], "Stroke"),
        (["Censored", "Death", "Stroke"], None),
        (["1", "2"], None),
    ],
)
def test_an_event_is_implied_only_where_it_is_certain(levels, event):
    assert implied_event(levels) == event

"""Each kind of row, family, imputation and weighting together give R's answer, or a refusal."""

import pytest

import epidash as ed
from tests.pairings import PAIRINGS
from tests.support import as_in_r


@pytest.mark.parametrize("pairing", [p for p in PAIRINGS if p.in_r], ids=str)
def test_the_answer_is_rs(pairing):
    terms = ed.fit(pairing.project.data, pairing.question).coefficients
    found = terms[terms.term.str.contains("smoker")].iloc[0]
    assert (found.estimate, found.std_error) == as_in_r((pairing.in_r["b"], pairing.in_r["se"]))


@pytest.mark.parametrize("pairing", [p for p in PAIRINGS if not p.in_r], ids=str)
def test_the_rest_are_refused(pairing):
    with pytest.raises(ed.InputError) as refusal:
        ed.fit(pairing.project.data, pairing.question)
    assert refusal.value.code == "unsupported"
    # The page offers to remove these, and the description would put its own straight back.
    assert all(getattr(pairing.question, field) for field in refusal.value.settings)

"""Every model page takes each kind of row with each family, imputation and weighting."""

import pytest

from epidash.models.question.described import as_described
from tests.pairings import PAIRINGS
from tests.ui.touring import MODEL_PAGES, Tour

_QUICK = (
    "spells weibull imputed adjusted",
    "counted cox complete weighted",
    "totals negative_binomial complete adjusted",
    "visits linear imputed adjusted",
)


def _marks(pairing):
    return [] if str(pairing) in _QUICK else [pytest.mark.validation]


@pytest.mark.parametrize(
    "pairing", [pytest.param(each, marks=_marks(each)) for each in PAIRINGS], ids=str
)
def test_the_pages_answer_as_the_model_does(pairing):
    tour = Tour(pairing.project, str(pairing))
    if pairing.in_r:
        tour.visit(MODEL_PAGES)
        assert "answer" in {topic.kind for topic in tour.findings}
    else:
        tour.visit(["fit", "confounding", "briefing"], 0)
        assert not tour.findings
    tour.verdict()
    asked, kept = pairing.question, tour.project.question
    assert as_described(tour.project.data, kept) == as_described(tour.project.data, asked)

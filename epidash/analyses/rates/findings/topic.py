"""What every result of the Rates page starts from."""

from epidash.analyses.rates.joining import build_strata, population_table
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.strata import Strata
from epidash.core.errors import InputError
from epidash.datasets.describe.questions import require_answered
from epidash.present.finding import Topic
from epidash.present.workbench import Workbench

MOST_GROUPS = 4_500
"""For a chart or a table on a page."""


class RateTopic(Topic):
    rates: RateSpec

    @property
    def tables_used(self) -> tuple[str, ...]:
        return () if self.rates.table is None else (self.rates.table,)


def strata_for(bench: Workbench, spec: RateSpec) -> Strata:
    """No result on a page may rest on an open question."""
    people = population_table(bench.data, spec, bench.tables)
    joined = spec.replace(reference=(), per=1, confidence=0.95)
    strata = bench.cached(("strata", joined), lambda: build_strata(bench.data, joined, people))
    require_answered(strata.notices)
    for notice in strata.notices:
        if notice.level == "question":
            raise InputError(notice.message, code=notice.code, column=notice.column)
    return strata


def within_limit(strata: Strata) -> Strata:
    if len(strata.groups) > MOST_GROUPS:
        raise InputError(
            f"This has {len(strata.groups):,} groups, and a page shows up to {MOST_GROUPS:,}. "
            "Choose fewer columns or years, or use rate_table in Python, which gives them all.",
            code="unsupported",
        )
    return strata

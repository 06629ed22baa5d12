"""Download the rates' strata, with an R script that works them out again."""

from functools import partial

from epidash.analyses.rates.findings.topic import strata_for, within_limit
from epidash.analyses.rates.spec import RateSpec
from epidash.report.reproduction.r_rates import rates_bundle
from epidash.ui import state
from epidash.ui.display import paragraph
from epidash.ui.downloads import download_button


def script_tab(spec: RateSpec) -> None:
    strata = within_limit(strata_for(state.bench(), spec))
    paragraph(
        "For a colleague who checks your figures: the cases and population in each group and age "
        "band, and a script in base R that gives the rates, ratios and limits again. The counts "
        "are exact, however small."
    )
    download_button(
        "Download the counts and the script",
        partial(rates_bundle, strata, spec),
        "rates-HOLDS-DATA.zip",
        holds_data=True,
        key="rates-bundle",
    )

"""The outbreak scenarios that are being compared."""

from epidash.epidemic.comparison import Option, Plan
from epidash.epidemic.scenario import FewerContacts, Hospital, Scenario, Vaccination
from epidash.epidemic.uncertainty import Uncertainty
from epidash.notices import Request
from epidash.present.findings.scenarios import ScenarioComparison

_DISTANCING = FewerContacts(start=25, end=81, reduction=0.4)
_CAMPAIGN = Vaccination(start=25, rate=0.01, coverage=0.6, efficacy=0.8)
FIRST_PLAN = Plan(
    baseline=Scenario.from_r0(
        r0=2,
        infectious_period=5,
        population=100_000,
        initial_infected=10,
        days=180,
        hospital=Hospital(share=0.02, stay=7, capacity=200),
    ),
    options=(
        Option(name="Distancing", interventions=(_DISTANCING,)),
        Option(name="Vaccination", interventions=(_CAMPAIGN,)),
        Option(name="Both together", interventions=(_DISTANCING, _CAMPAIGN)),
    ),
    uncertainty=Uncertainty(r0=0.1, infectious_period=0.1),
)


class ScenarioSet(Request):
    """Every field has a default, so that a new project opens on a working comparison."""

    plan: Plan = FIRST_PLAN
    fitted_to: str = ""
    """The counts that the baseline was fitted to, in words. Empty if it was set by hand."""

    def comparison(self) -> ScenarioComparison:
        return ScenarioComparison(plan=self.plan, fitted_to=self.fitted_to)

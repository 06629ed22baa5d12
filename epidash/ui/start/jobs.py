"""The jobs that people come with, and where each is done."""

from typing import NamedTuple

from epidash.project.record import Project

SETTING = "job"


class Job(NamedTuple):
    title: str
    gives: str
    needs: str
    """What the user's own file must hold."""
    example: str
    page: str
    part: str | None = None
    """Where the page has several."""


JOBS = {
    "effect": Job(
        "Link an exposure to an outcome",
        "An adjusted risk, odds or rate ratio, checked for confounding.",
        "A row for each person, with the outcome, the exposure and whatever you would adjust for. "
        "A table of counts will do too.",
        "heart-disease",
        "fit",
    ),
    "survey": Job(
        "Analyse a survey",
        "Prevalence and ratios for the population, from a weighted sample.",
        "A row for each person sampled, with the sampling weight. Include the strata and clusters, "
        "or the replicate weights, if the survey has them.",
        "cholesterol-survey",
        "explore",
        "Population",
    ),
    "cohort": Job(
        "Follow a cohort or a registry",
        "Survival curves and hazard ratios, with competing risks.",
        "A row for each person, with how follow-up ended and how long it lasted. If you have dates "
        "instead, or the deaths are in another file, Prepare on the Data page deals with that.",
        "colon-cancer",
        "explore",
        "Survival",
    ),
    "rates": Job(
        "Compare rates between places",
        "Crude and age-standardised rates, in a table and on a map.",
        "Cases and the population, by place, year or age. The population can be in a second file, "
        "which you add afterwards.",
        "infant-deaths",
        "rates",
    ),
    "source": Job(
        "Find an outbreak's source",
        "Attack rates for every food or exposure, with the likeliest first.",
        "A row for each person asked, ill or well. One column says who fell ill, and there is one "
        "for each food or other exposure.",
        "oswego",
        "explore",
        "Attack rates",
    ),
    "situation": Job(
        "Report on an outbreak",
        "A situation report from a line list, with the epidemic curve and Rt.",
        "A row for each case, with the date of onset. The date of report, age, sex, place and "
        "outcome are used if they are there.",
        "measles",
        "simulate",
        "Line list",
    ),
    "trends": Job(
        "Watch a trend",
        "Unusual weeks, excess deaths, or the change after a new policy.",
        "A count for each day, week, month or year, or a row for each case with its date.",
        "salmonella",
        "trends",
    ),
    "responses": Job(
        "Simulate responses",
        "Fit an epidemic model, then try vaccination or distancing.",
        "A count of cases for each day or week. To compare responses with no data at all, go "
        "straight to the Simulate page.",
        "boarding-school",
        "simulate",
        "Fit to data",
    ),
}


def job_of(project: Project) -> Job | None:
    """The one for which these data were opened."""
    return JOBS.get(str(project.settings.get(SETTING)))


def with_job_of_example(project: Project, example: str) -> Project:
    name = next((name for name, job in JOBS.items() if job.example == example), None)
    return project.with_setting(SETTING, name) if name else project


def first_part(project: Project, page: str, usual: str) -> str:
    """The part of this page to show until the user chooses another."""
    job = job_of(project)
    return job.part if job and job.page == page and job.part else usual


def lacks_its_design(project: Project) -> bool:
    """Whether the data were opened as a survey, and nothing yet says what their rows are."""
    return job_of(project) is JOBS["survey"] and project.data.rows is None

"""The bundled examples, laid out by what each one shows."""

import streamlit as st

from epidash.datasets.dataset import Dataset
from epidash.project.examples import examples
from epidash.ui import state, widgets
from epidash.ui.display import paragraph

GALLERY = {
    "Risks and confounding": {
        "heart-disease": "A cohort, by logistic regression",
        "oswego": "An outbreak, traced to one food",
        "childhood-obesity": "Prevalence ratios from a survey",
        "cholesterol-survey": "A survey with strata and weights",
        "liver-disease": "Missing values, imputed",
        "whickham": "Age reverses an association",
        "kidney-stones": "Simpson's paradox",
        "birth-weight": "Choosing and validating a model",
    },
    "Rates and survival": {
        "british-doctors": "Rates from person-years",
        "british-doctors-additive": "Additive or multiplicative?",
        "infant-deaths": "Rates by place, with a map",
        "colon-cancer": "Survival, by Cox regression",
        "leukaemia": "Time ratios, by a Weibull model",
        "gammopathy": "Competing risks",
        "heart-transplant": "An exposure that begins late",
    },
    "Trends and outbreaks": {
        "seat-belts": "An interrupted time series",
        "boarding-school": "Fitting an SIR model",
        "flu-2009": "Growth rate and Rt",
        "salmonella": "Weekly alerts for every state",
        "measles": "A situation report from a line list",
        "hus-2011": "Correcting for late reports",
    },
    "Other designs": {
        "infertility": "Matched cases and controls",
        "wheeze": "Repeated measures, by GEE",
        "respiratory-trial": "An outcome with ordered levels",
        "mammography": "An outcome with unordered levels",
        "epilepsy": "Counts that vary widely",
        "endometrial-cancer": "An empty cell: Firth's method",
    },
}
_ANSWER_PAGES = {
    "whickham": "confounding",
    "kidney-stones": "confounding",
    "birth-weight": "build",
    "infant-deaths": "rates",
    "seat-belts": "trends",
    "boarding-school": "simulate",
    "flu-2009": "simulate",
    "salmonella": "trends",
    "measles": "simulate",
    "hus-2011": "simulate",
}


def answer_page(data: Dataset) -> str:
    """Where the question is answered: on Fit, except for some examples."""
    pages = {examples()[name].title: page for name, page in _ANSWER_PAGES.items()}
    return pages.get(data.name, "fit") if data.public else "fit"


def example_gallery() -> None:
    paragraph("Choose an example, and it opens on its answer.", "sentence")
    for place, (column, subject) in enumerate(zip(st.columns(len(GALLERY)), GALLERY, strict=True)):
        with column.container(key=f"gallery-{place}", gap="xsmall"):
            paragraph(subject, "title")
            for name, lesson in GALLERY[subject].items():
                label = f"**{examples()[name].title}**  \n:small[{lesson}]"
                if st.button(label, width="stretch", wrap=True):
                    state.open_example(name)
                    widgets.open_page(answer_page(state.project().data))

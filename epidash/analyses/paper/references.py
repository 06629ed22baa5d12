"""The sources that a paper's methods cite."""

from typing import NamedTuple

from epidash.models.design.variables import Continuous
from epidash.models.result import FittedModel


class Reference(NamedTuple):
    authors: str
    year: int
    title: str
    source: str

    def __str__(self) -> str:
        return f"{self.authors}. {self.title}. {self.source.format(self.year)}."


REFERENCES = {
    "glm": Reference(
        "Nelder JA, Wedderburn RWM",
        1972,
        "Generalized linear models",
        "J R Stat Soc A {};135:370–384",
    ),
    "cox": Reference(
        "Cox DR", 1972, "Regression models and life-tables", "J R Stat Soc B {};34:187–220"
    ),
    "efron": Reference(
        "Efron B",
        1977,
        "The efficiency of Cox's likelihood function for censored data",
        "J Am Stat Assoc {};72:557–565",
    ),
    "fine_gray": Reference(
        "Fine JP, Gray RJ",
        1999,
        "A proportional hazards model for the subdistribution of a competing risk",
        "J Am Stat Assoc {};94:496–509",
    ),
    "modified_poisson": Reference(
        "Zou G",
        2004,
        "A modified Poisson regression approach to prospective studies with binary data",
        "Am J Epidemiol {};159:702–706",
    ),
    "firth": Reference(
        "Firth D", 1993, "Bias reduction of maximum likelihood estimates", "Biometrika {};80:27–38"
    ),
    "ordinal": Reference(
        "McCullagh P", 1980, "Regression models for ordinal data", "J R Stat Soc B {};42:109–142"
    ),
    "gee": Reference(
        "Liang KY, Zeger SL",
        1986,
        "Longitudinal data analysis using generalized linear models",
        "Biometrika {};73:13–22",
    ),
    "splines": Reference(
        "Durrleman S, Simon R",
        1989,
        "Flexible regression models with cubic splines",
        "Stat Med {};8:551–561",
    ),
    "survey": Reference(
        "Binder DA",
        1983,
        "On the variances of asymptotically normal estimators from complex surveys",
        "Int Stat Rev {};51:279–292",
    ),
    "mice": Reference(
        "van Buuren S, Groothuis-Oudshoorn K",
        2011,
        "mice: multivariate imputation by chained equations in R",
        "J Stat Softw {};45(3):1–67",
    ),
    "rubin": Reference(
        "Rubin DB", 1987, "Multiple Imputation for Nonresponse in Surveys", "New York: Wiley; {}"
    ),
    "propensity": Reference(
        "Li F, Morgan KL, Zaslavsky AM",
        2018,
        "Balancing covariates via propensity score weighting",
        "J Am Stat Assoc {};113:390–400",
    ),
    "kaplan_meier": Reference(
        "Kaplan EL, Meier P",
        1958,
        "Nonparametric estimation from incomplete observations",
        "J Am Stat Assoc {};53:457–481",
    ),
    "aalen_johansen": Reference(
        "Aalen OO, Johansen S",
        1978,
        "An empirical transition matrix for non-homogeneous Markov chains based on censored "
        "observations",
        "Scand J Stat {};5:141–150",
    ),
    "gray": Reference(
        "Gray RJ",
        1988,
        "A class of K-sample tests for comparing the cumulative incidence of a competing risk",
        "Ann Stat {};16:1141–1154",
    ),
    "holm": Reference(
        "Holm S",
        1979,
        "A simple sequentially rejective multiple test procedure",
        "Scand J Stat {};6:65–70",
    ),
    "fdr": Reference(
        "Benjamini Y, Hochberg Y",
        1995,
        "Controlling the false discovery rate: a practical and powerful approach to multiple "
        "testing",
        "J R Stat Soc B {};57:289–300",
    ),
    "attributable": Reference(
        "Greenland S, Drescher K",
        1993,
        "Maximum likelihood estimation of the attributable fraction from logistic models",
        "Biometrics {};49:865–872",
    ),
}
_OF_FAMILY = {
    "logistic": ["glm"],
    "poisson": ["glm"],
    "log_binomial": ["glm"],
    "risk_ratio": ["modified_poisson"],
    "firth": ["firth"],
    "ordinal": ["ordinal"],
    "cox": ["cox", "efron"],
    "fine_gray": ["fine_gray", "efron"],
}


def model_sources(model: FittedModel) -> list[str]:
    """The keys in REFERENCES for its family and for all that it allows for."""
    spec, variables = model.spec, (model.propensity or model).design.variables.values()
    has_spline = any(isinstance(v, Continuous) and v.shape == "spline" for v in variables)
    used = {
        "gee": spec.correlation,
        "splines": has_spline or spec.time_varying,
        "survey": model.sample.survey,
        "propensity": spec.propensity,
        "mice": model.pooling,
        "rubin": model.pooling,
    }
    return [*_OF_FAMILY.get(spec.family, []), *(key for key, value in used.items() if value)]

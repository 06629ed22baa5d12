"""The cases and population behind a table of rates, with an R script that works it out again."""

import numpy as np
import pandas as pd

from epidash.analyses.rates.cautions import group_names
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.strata import Strata, group_index
from epidash.analyses.rates.table import is_reference, rates_of
from epidash.report.formats.spreadsheets import inert
from epidash.report.reproduction.bundle import zipped

_README = """\
THIS BUNDLE HOLDS EXACT COUNTS. Nothing in it is suppressed.
Share it only with people who may see them.

strata.csv    the cases and the population in each group and age band, as epidash joined them,
              with the standard population's weights. Groups are compared within each `set`.
              A group's first row also has its cases of unknown age (`ageless`), and any at
              ages that were not asked for (`elsewhere`).
reproduce.R   works out the rates from strata.csv, in base R
rates.csv     the figures that it should give

Unzip the bundle, and in its folder run `Rscript reproduce.R`.
"""
_SCRIPT = """\
# Rates, their ratios, and observed over expected cases, worked out independently of epidash.
per <- {per}
tail <- {tail!r}
is_standardised <- {is_standardised}
expected_from <- "{expected_from}"
same_people <- {same_people}  # Whether the groups compared, such as causes, share one population.
all_ages <- {all_ages}  # Whether the cases of unknown age surely belong to these bands.
strata <- read.csv("strata.csv", encoding = "UTF-8", colClasses = c(name = "character"))

# All cases over those of known age, as in Cancer Incidence in Five Continents.
correction <- function(d) {{
  known <- sum(d$cases, d$elsewhere, na.rm = TRUE)
  if (sum(d$ageless) == 0) 1 else if (known == 0) NA else 1 + sum(d$ageless) / known
}}
observed <- function(d) sum(d$cases) + all_ages * sum(d$ageless)
uncounted <- function(d) if (all_ages) 1 else correction(d)
people <- function(d) sum(d$population, na.rm = TRUE) / uncounted(d)

# A weighted sum of Poisson counts: its value, its variance, and what one more case could add.
weighted <- function(d) {{
  if (is_standardised) d$population <- d$population / correction(d)
  else d <- data.frame(cases = observed(d), population = people(d), weight = 1)
  each <- ifelse(d$population == 0, 0, d$weight / d$population)
  c(rate = sum(each * d$cases), variance = sum(each^2 * d$cases), step = max(each))
}}
one_more <- function(r) r + c(r[["step"]], r[["step"]]^2, 0)
shape <- function(r) r[["rate"]]^2 / r[["variance"]]

# Fay and Feuer's gamma limits, which are the exact ones for a crude rate.
gamma_limits <- function(r) {{
  at <- function(p, r) qgamma(p, shape(r), scale = r[["variance"]] / r[["rate"]])
  c(if (isTRUE(r[["rate"]] == 0)) 0 else at(tail, r), at(1 - tail, one_more(r)))
}}

# Fay's F limits.
ratio <- function(a, b) {{
  if (anyNA(c(a, b)) || b[["rate"]] == 0) return(rep(NA, 3))
  at <- function(p, a, b) {{  # By way of the beta, since qf is only rough for large counts.
    share <- qbeta(p, shape(a), shape(b))
    share / (1 - share) * shape(b) / shape(a) * a[["rate"]] / b[["rate"]]
  }}
  c(a[["rate"]] / b[["rate"]], if (a[["rate"]] == 0) 0 else at(tail, a, one_more(b)),
    at(1 - tail, one_more(a), b))
}}

exact <- function(cases, size) {{
  if (is.na(cases) || is.na(size) || size == 0) return(rep(NA, 3))
  c(cases / size, poisson.test(cases, size, conf.level = 1 - 2 * tail)$conf.int)
}}

# Several groups as one, without any whose count is not known.
pooled <- function(d) {{
  d <- d[!d$group %in% d$group[is.na(d$cases)], ]
  band <- factor(d$band, unique(strata$band))
  size <- function(x) if (all(is.na(x))) NA else if (same_people) x[1] else sum(x, na.rm = TRUE)
  data.frame(cases = c(tapply(d$cases, band, sum)),
             ageless = c(tapply(d$ageless, band, sum)),
             elsewhere = c(tapply(d$elsewhere, band, sum)),
             population = c(tapply(d$population, band, size)),
             weight = strata$weight[seq_len(nlevels(band))])
}}

rates <- do.call(rbind, lapply(split(strata, strata$set), function(set) {{
  reference <- pooled(set[set$reference == 1, ])
  usual <- if (expected_from == "reference") reference else pooled(set)
  do.call(rbind, lapply(split(set, set$group), function(d) {{
    cases <- observed(d)
    own <- weighted(d)
    expected <- sum((usual$cases / usual$population * d$population)[which(d$population > 0)]) *
      correction(usual) / uncounted(d)
    if (expected_from == "nobody" || is.na(cases)) expected <- NA
    figures <- c(per * exact(cases, people(d)),
                 if (is_standardised) per * own[["rate"]] else NA, per * gamma_limits(own),
                 if (d$reference[1] == 1) rep(NA, 3) else ratio(own, weighted(reference)),
                 expected, exact(cases, expected))
    names(figures) <- c({figures})
    data.frame(group = d$group[1], name = d$name[1], cases, t(figures))
  }}))
}}))
rates <- rates[order(rates$group), ]
print(rates, row.names = FALSE)
write.csv(rates, "rates_r.csv", row.names = FALSE)
"""
_FIGURES = (
    *("crude", "crude_low", "crude_high", "standardised", "conf_low", "conf_high"),
    *("ratio", "ratio_low", "ratio_high", "expected", "smr", "smr_low", "smr_high"),
)


def rates_bundle(strata: Strata, spec: RateSpec) -> bytes:
    """The bytes of a zip file."""
    compared, *others = list(strata.groups) or [""]
    groups = pd.DataFrame({"group": np.arange(len(strata.groups)) + 1})
    groups["name"] = [inert(name) for name in group_names(strata.groups)]
    cells = groups.assign(
        set=group_index(strata.groups, others) + 1, reference=is_reference(strata, spec).astype(int)
    )
    bands = strata.bands or ["All ages"]
    cells = cells.merge(pd.DataFrame({"band": bands, "weight": strata.weights}), how="cross")
    cells = cells.assign(cases=strata.cases.ravel(), population=strata.population.ravel())
    for name in ("ageless", "elsewhere"):
        cells[name] = np.outer(getattr(strata, name), np.arange(len(bands)) == 0).ravel()
    unstated = "nobody" if compared in strata.shared else "everyone"
    script = _SCRIPT.format(
        per=spec.per,
        tail=round((1 - spec.confidence) / 2, 12),
        is_standardised=str(strata.weights is not None).upper(),
        expected_from="reference" if spec.reference else unstated,
        same_people=str(compared in strata.shared).upper(),
        all_ages=str(strata.is_all_ages).upper(),
        figures=", ".join(f'"{name}"' for name in _FIGURES),
    )
    rates = groups.join(rates_of(strata, spec)[["cases", *_FIGURES]])
    files = {
        "README.txt": _README,
        "reproduce.R": script,
        "strata.csv": cells.to_csv(index=False),
        "rates.csv": rates.to_csv(index=False),
    }
    return zipped(files)

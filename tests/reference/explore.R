source("tests/reference/common.R")
suppressMessages({ library(survival); library(epiR); library(MASS) })
z <- qnorm(0.975)
heart <- example("heart-disease"); birth <- example("birth-weight"); colon <- example("colon-cancer")
oswego <- example("oswego"); doctors <- example("british-doctors")
birth$race <- factor(birth$race, c("White", "Black", "Other"))
birth$visits <- factor(birth$visits, c("None", "One", "Two or more"))
colon$treatment <- factor(colon$treatment, c("Observation", "Levamisole", "Levamisole + 5-FU"))
flat <- function(x) as.vector(unlist(x))
test <- function(found) flat(c(found$statistic, found$p.value))

# Table 1
described <- function(x) flat(c(sum(!is.na(x)), mean(x, na.rm = TRUE), sd(x, na.rm = TRUE), quantile(x, na.rm = TRUE)))
largest <- function(parts, gap) max(combn(parts, 2, function(pair) gap(pair[[1]], pair[[2]])))
mean_gap <- function(a, b) abs(mean(a) - mean(b)) / sqrt((var(a) + var(b)) / 2)
level_gap <- function(a, b) {
  p <- flat(prop.table(table(a)))[-1]; q <- flat(prop.table(table(b)))[-1]
  sqrt(mahalanobis(p, q, (diag(p) - p %o% p + diag(q) - q %o% q) / 2))
}
table_one <- with(birth, list(
  cholesterol = described(heart$cholesterol),
  cholesterol_type_a = described(heart$cholesterol[heart$behaviour == "Type A"]),
  cholesterol_p = t.test(cholesterol ~ behaviour, heart)$p.value,
  age = c(largest(split(age, race), mean_gap), test(oneway.test(age ~ race))),
  mother_weight = c(largest(split(mother_weight, race), mean_gap), test(kruskal.test(mother_weight, race))),
  visits = c(largest(split(visits, race), level_gap), test(chisq.test(visits, race))),
  smoker = c(largest(split(smoker == "Yes", race), function(a, b) {
    abs(mean(a) - mean(b)) / sqrt((mean(a) * mean(!a) + mean(b) * mean(!b)) / 2)
  }), test(chisq.test(smoker, race))),
  hypertension_by_race = fisher.test(hypertension, race)$p.value,
  hypertension_by_low = fisher.test(hypertension, low)$p.value
))

gaps <- c("onset", "meal", "incubation", "mashed_potato", "chocolate_ice_cream")
missing <- as.list(p.adjust(sapply(gaps, function(name) {
  counts <- table(is.na(oswego[[name]]), oswego$ill)
  pearson <- suppressWarnings(chisq.test(counts, correct = FALSE))
  if (min(pearson$expected) < 5) fisher.test(counts)$p.value else pearson$p.value
}), "holm"))

# Two measurements
fit <- lm(birth_weight ~ mother_weight, birth)
grid <- data.frame(mother_weight = seq(80, 250, length.out = 61))
smoother <- loess(birth_weight ~ mother_weight, birth, span = 0.5, degree = 1, surface = "direct")
line <- list(
  coefficients = flat(t(cbind(coef(fit), confint(fit), coef(summary(fit))[, 4]))),
  fit = c(summary(fit)$r.squared, sigma(fit)),
  curve = flat(cbind(predict(fit, grid, interval = "confidence"),
                    predict(fit, grid, interval = "prediction")[, -1], predict(smoother, grid))[c(1, 12, 30, 61), ])
)
cells <- with(birth, interaction(smoker, race))
boxes <- list(
  quartiles = flat(lapply(split(birth$birth_weight, cells), quantile, 1:3 / 4)),
  whiskers = flat(lapply(split(birth$birth_weight, cells), function(x) {
    range(x[x >= quantile(x, 0.25) - 1.5 * IQR(x) & x <= quantile(x, 0.75) + 1.5 * IQR(x)])
  })),
  tests = c(test(oneway.test(birth$birth_weight ~ cells)), test(kruskal.test(birth$birth_weight, cells)))
)

known <- heart[!is.na(heart$cholesterol), ]
limits <- function(r, variance) tanh(atanh(r) + c(0, -z, z) * sqrt(variance))
partial <- function(by, variance) {
  d <- with(known, data.frame(x = by(bmi), y = by(cholesterol), a = by(age), smoker))
  r <- cor(resid(lm(x ~ a + smoker, d)), resid(lm(y ~ a + smoker, d)))
  c(limits(r, variance(r) / (nrow(d) - 5)), coef(summary(lm(y ~ x + a + smoker, d)))["x", 4])
}
spearman <- cor.test(heart$bmi, heart$cholesterol, method = "spearman", exact = FALSE)
correlation <- list(
  pearson = flat(cor.test(heart$bmi, heart$cholesterol)[c("estimate", "conf.int", "p.value")]),
  spearman = flat(c(limits(spearman$estimate, (1 + spearman$estimate^2 / 2) / (nrow(known) - 3)), spearman$p.value)),
  partial_pearson = partial(identity, function(r) 1),
  partial_spearman = partial(rank, function(r) 1 + r^2 / 2),
  matrix = lapply(list(pearson = "pearson", spearman = "spearman"), function(method) {
    r <- cor(heart[c("age", "cholesterol", "bmi", "systolic")], method = method, use = "pairwise")
    r[lower.tri(r)]
  })
)

# Risks and rates
foods <- names(oswego)[7:20]
tables <- lapply(oswego[foods], function(ate) table(ate, oswego$ill)[2:1, 2:1])
exact <- sapply(tables, function(counts) fisher.test(counts)$p.value)
attack <- Map(function(counts, p, adjusted) {
  c(flat(epi.2by2(counts)$massoc.detail$RR.strata.wald), p, adjusted, counts[1, 1] / sum(counts[, 1]))
}, tables, exact, p.adjust(exact, "holm"))

# The delta method on a numerical gradient, for 1 - exp(f(counts)) with independent Poisson counts.
fraction <- function(counts, f) {
  error <- sqrt(sum(numDeriv::grad(f, counts)^2 * counts))
  1 - exp(f(counts) + c(0, z, -z) * error)
}
cohort <- epi.2by2(tables$vanilla_ice_cream)$massoc.detail
vanilla <- c(t(tables$vanilla_ice_cream))
unexposed_over_all <- function(n) log(n[3] / (n[3] + n[4]) * sum(n) / (n[1] + n[3]))
two_by_two <- list(
  odds_ratio = flat(cohort$OR.strata.wald), difference = flat(cohort$ARisk.strata.wald) / 100,
  exposed = flat(cohort$AFRisk.strata.wald), everyone = fraction(vanilla, unexposed_over_all),
  prevented = fraction(c(t(tables$chocolate_ice_cream)), function(n) -unexposed_over_all(n)),
  case_control = fraction(vanilla, function(n) log(n[3] / (n[1] + n[3]) * (n[2] + n[4]) / n[4])),
  chi_squared = test(chisq.test(tables$vanilla_ice_cream, correct = FALSE)),
  risk = flat(prop.test(43, 54, correct = FALSE)[c("estimate", "conf.int")]),
  empty_cell = flat(fisher.test(matrix(c(10, 0, 6, 14), 2, byrow = TRUE))$p.value)
)
sums <- aggregate(cbind(deaths, person_years) ~ smoking, doctors, sum)[2:1, ]
timed <- epi.2by2(as.table(as.matrix(sums[-1])), method = "cohort.time", units = 1)$massoc.detail
rate_fit <- glm(deaths ~ smoking + offset(log(person_years)), poisson, sums)
rates <- with(sums, list(
  ratio = flat(exp(c(coef(rate_fit)[2], confint.default(rate_fit)[2, ]))),
  difference = flat(timed$ARate.strata.wald),
  rate = flat(poisson.test(deaths[1], person_years[1])[c("estimate", "conf.int")]),
  p = poisson.test(deaths, person_years)$p.value,
  everyone = fraction(deaths, function(n) log(n[2] / person_years[2] * sum(person_years) / sum(n))),
  no_events = flat(poisson.test(c(0, 7), c(120, 200))[c("conf.int", "p.value")])
))

fifths <- cut(heart$age, c(-Inf, quantile(heart$age, 1:4 / 5), Inf))
ill <- tapply(heart$chd == "Yes", fifths, sum)
by_age <- aggregate(cbind(deaths, person_years) ~ age, doctors, sum)
score_test <- function(term) {
  null <- glm(deaths ~ offset(log(person_years)), poisson, by_age, control = tight)
  residual <- by_age$deaths - fitted(null)
  x <- model.matrix(~term)
  drop(residual %*% x %*% solve(crossprod(x, fitted(null) * x), crossprod(x, residual)))
}
trend <- list(
  events = flat(ill), dose = test(prop.trend.test(ill, table(fifths), tapply(heart$age, fifths, mean))),
  ordered = with(birth, test(prop.trend.test(tapply(low == "Yes", visits, sum), table(visits)))),
  rates = c(score_test(1:5), score_test(factor(1:5)))
)

# Survival
summarised <- function(formula, data, horizon) {
  fit <- survfit(formula, data, conf.type = "log-log")
  at <- summary(fit, times = horizon); totals <- summary(fit, rmean = horizon)$table
  list(
    at_horizon = flat(t(cbind(at$surv, at$lower, at$upper))), at_risk = at$n.risk,
    medians = flat(t(totals[, c("median", "0.95LCL", "0.95UCL")])),
    means = flat(totals[, "rmean"]), errors = flat(totals[, "se(rmean)"])
  )
}
late <- input("09_cox_ties_entry")
survival <- list(
  colon = summarised(Surv(years, died == "Yes") ~ treatment, colon, 5),
  log_rank = survdiff(Surv(years, died == "Yes") ~ treatment, colon)$chisq,
  stratified = survdiff(Surv(years, died == "Yes") ~ treatment + strata(spread), colon)$chisq,
  late = summarised(Surv(entry, year, died) ~ exposed, late, 3),
  # survdiff takes no entry times, but the log-rank test is Mantel-Haenszel over the risk sets.
  late_log_rank = with(survSplit(Surv(entry, year, died) ~ exposed, late, cut = 1:2),
                       flat(mantelhaen.test(exposed, died, year, correct = FALSE)$statistic))
)

# Log-linear models
fitted_to <- function(counts, margins) {
  fit <- loglin(counts, margins, eps = 1e-12, iter = 1000, print = FALSE, fit = TRUE)
  c(fit$lrt, fit$pearson, fit$df)
}
three <- with(birth, table(low, smoker, race))
five <- with(heart, table(chd, behaviour, smoker, arcus, age > 45))
log_linear <- list(
  three = lapply(list(list(1, 2, 3), list(1, 2:3), list(2, c(1, 3)), list(3, 1:2), list(2:3, c(1, 3)),
                      list(2:3, 1:2), list(c(1, 3), 1:2), list(1:2, c(1, 3), 2:3)), fitted_to, counts = three),
  residuals = flat(aperm(residuals(loglm(~ low + smoker + race, three, fitted = TRUE), "pearson"))),
  five = fitted_to(five, combn(5, 2, simplify = FALSE))
)

save_reference(mget(c("table_one", "missing", "line", "boxes", "correlation", "attack", "two_by_two",
                      "rates", "trend", "survival", "log_linear")), "explore")

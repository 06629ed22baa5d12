# Each family with each kind of row, way with missing values and weighting: Rscript tests/reference/pairings.R
# A pairing that has no figure here must be refused.
source("tests/reference/common.R")
suppressMessages({library(survey); library(survival); library(sandwich)})

set.seed(7); n <- 320
d <- data.frame(id = 1:n, household = rep(1:(n / 4), each = 4), visit = 1:4, age = round(rnorm(n, 50, 10), 1), ward = sample(5, n, TRUE))
d$smoker <- rbinom(n, 1, plogis(0.04 * (d$age - 50) + 0.2 * (d$ward - 3)))
score <- 0.6 * d$smoker + 0.015 * (d$age - 50) + 0.08 * (d$ward - 3)
d <- transform(d, level = round(10 + score + rnorm(n), 2), ill = rbinom(n, 1, 0.2 * exp(score)), years = round(rweibull(n, 1.5, 4) + 0.1, 2),
               grade = cut(score + rlogis(n), c(-Inf, -0.3, 1.2, Inf), labels = FALSE), people = sample(3, n, TRUE), size = sample(5:12, n, TRUE),
               weight = round(runif(n, 20, 120)), stratum = (household - 1) %% 4 + 1, psu = (household - 1) %% 16 + 1)
d <- transform(d, calls = rpois(n, years * exp(score)), stays = rnbinom(n, 2, mu = years * exp(score)), cases = rbinom(n, size, 0.2 * exp(score)),
               moved = (1 - ill) * rbinom(n, 1, 0.3), deprivation = ifelse(runif(n) < 0.08 + 0.15 * ill, NA, ward))
write.csv(d, "tests/inputs/pairings.csv", row.names = FALSE, quote = FALSE, na = "")

# Each fitter gives the exposure's coefficient, its model-based variance, and each row's influence on it.
part <- function(b, V, U, at) list(b = unname(b[at]), v = V[at, at], u = if (!is.null(U)) U[, at])
by_glm <- function(f, at = "smoker") part(coef(f), vcov(f), estfun(f) %*% bread(f) / nobs(f), at)
settled <- function(X, y, family, w, start, ...) {
  for (again in 1:12) start <- coef(f <- stats::glm(y ~ X - 1, family, weights = w, start = start, control = tight, ...))
  by_glm(f, 2)
}
linear_in <- function(outcome, family, first) function(X, d, w) settled(X, d[[outcome]], family, w, c(first, 0 * X[1, -1]))
# Newton steps on each row's log-likelihood finish what a library's search began.
by_likelihood <- function(each_row, b, w, at) {
  for (again in 1:3) {
    scores <- w * numDeriv::jacobian(each_row, b); V <- solve(-numDeriv::hessian(function(by) sum(w * each_row(b + by)), 0 * b, method.args = list(eps = 0.02)))
    b <- b + drop(V %*% colSums(scores))
  }
  part(b, V, scores %*% V, at)
}
exact <- coxph.control(eps = 1e-11, toler.chol = 1e-13)
fitters <- list(
  linear = linear_in("level", gaussian, 0), logistic = linear_in("ill", binomial, 0), risk_ratio = linear_in("ill", poisson, -1),
  risk_difference = linear_in("ill", gaussian, 0), log_binomial = linear_in("ill", binomial("log"), -1.5),
  poisson = function(X, d, w) settled(X, d$calls, poisson, w, 0 * X[1, ], offset = log(d$years)),
  rate_difference = function(X, d, w) settled(X * d$years, d$calls, poisson("identity"), w, c(1, 0 * X[1, -1])),
  negative_binomial = function(X, d, w) by_glm(MASS::glm.nb(d$stays ~ X - 1 + offset(log(d$years)), weights = w, control = glm.control(1e-13, 200)), 2),
  cox = function(X, d, w) { f <- coxph(Surv(d$years, d$ill) ~ X[, -1], weights = w, robust = FALSE, control = exact)
    part(coef(f), vcov(f), as.matrix(resid(f, "dfbeta", weighted = TRUE)), 1) },
  weibull = function(X, d, w) { f <- survreg(Surv(d$years, d$ill) ~ X[, -1], weights = w, rel.tolerance = 1e-13)
    part(coef(f), vcov(f), resid(f, "dfbeta", weighted = TRUE), 2) },
  ordinal = function(X, d, w) by_likelihood(function(b) { cuts <- c(-Inf, b[1:2], Inf); eta <- drop(X[, -1, drop = FALSE] %*% b[-(1:2)])
    log(plogis(cuts[d$grade + 1] - eta) - plogis(cuts[d$grade] - eta)) }, coef(ordinal::clm(factor(d$grade) ~ X[, -1], weights = w)), w, 3),
  multinomial = function(X, d, w) by_likelihood(function(b) log(prop.table(exp(cbind(0, X %*% matrix(b, ncol(X)))), 1)[cbind(seq_along(w), d$grade)]),
    c(t(coef(nnet::multinom(factor(d$grade) ~ X[, -1], weights = w, trace = FALSE)))), w, 2),
  firth = function(X, d, w) { f <- stats::glm(d$ill ~ X - 1, binomial, method = brglm2::brglmFit, type = "MPL_Jeffreys", epsilon = 1e-13, maxit = 1000)
    part(coef(f), vcov(f), NULL, 2) },
  conditional_logistic = function(X, d, w) { f <- clogit(d$ill ~ X[, -1] + strata(d$household), control = exact); part(coef(f), vcov(f), NULL, 1) },
  fine_gray = function(X, d, w) {
    long <- finegray(Surv(years, end) ~ ., data.frame(years = d$years, end = factor(d$ill + 2 * d$moved), X[, -1], row = seq_along(w)), etype = "1")
    f <- coxph(Surv(fgstart, fgstop, fgstatus) ~ smoker + age + ward, long, weights = fgwt, robust = FALSE, control = exact)
    part(coef(f), vcov(f), rowsum(resid(f, "dfbeta", weighted = TRUE), long$row), 1) }
)
terms_of <- function(d) cbind(1, smoker = d$smoker, age = (d$age - 50) / 10, ward = d$ward - 3)

# For the effect in the exposed. The influence of estimating the weights is stacked on the model's own.
weighted <- function(family, d, w) {
  Z <- terms_of(d)[, -2]; f <- glm(d$smoker ~ Z - 1, binomial, weights = w, control = tight); e <- fitted(f)
  found <- fitters[[family]](terms_of(d)[, 1:2], d, w * ifelse(d$smoker == 1, 1, e / (1 - e)))
  found$u <- found$u + drop(estfun(f) %*% bread(f) %*% crossprod(Z * (1 - d$smoker), found$u)) / nobs(f)
  found
}
fit <- function(family, d, propensity, w = rep(1, nrow(d))) suppressWarnings(if (propensity) weighted(family, d, w) else fitters[[family]](terms_of(d), d, w))

independent <- function(family, d, propensity) {
  f <- fit(family, d, propensity)
  list(b = f$b, se = sqrt(if (propensity || family %in% c("risk_ratio", "risk_difference", "fine_gray")) sum(f$u^2) else f$v))
}
# With the factors of sandwich::vcovCL, of which survival's models take none.
clustered <- function(family, d, propensity, by = d$household) {
  f <- fit(family, d, propensity); G <- length(unique(by)); factor <- if (family %in% c("cox", "weibull", "fine_gray")) 1 else G / (G - 1)
  if (family %in% c("linear", "risk_difference")) factor <- factor * (nrow(d) - 1) / (nrow(d) - if (propensity) 2 else 4)
  list(b = f$b, se = sqrt(factor * sum(rowsum(f$u, by)^2)))
}
linked <- function(family, d, propensity) if (family == "conditional_logistic") independent(family, d, FALSE) else clustered(family, d, propensity)
design <- svydesign(~psu, strata = ~stratum, weights = ~weight, data = d)
counts <- c("poisson", "negative_binomial", "rate_difference"); risks <- c("logistic", "risk_ratio", "risk_difference", "log_binomial", "firth")
unweighted <- c("firth", "conditional_logistic", "fine_gray"); every <- names(fitters); by_gee <- c("linear", "logistic", "risk_ratio", "risk_difference", "poisson")

kinds <- list(
  people = list(families = every, run = independent),
  clusters = list(families = setdiff(every, c("firth", "conditional_logistic")), run = clustered),
  matched = list(families = setdiff(every, "firth"), run = linked),
  visits = list(families = setdiff(every, "firth"), unimputed = every, unweighted = by_gee, run = linked),
  # Splitting follow-up changes no survival model. A person's counts fall in their second spell, but for one.
  spells = list(families = c(counts, "cox", "weibull"), unweighted = every, run = function(family, d, propensity) {
    if (family %in% counts) d <- transform(rbind(transform(d, calls = pmin(calls, 1), stays = pmin(stays, 1)),
                                                 transform(d, calls = pmax(calls - 1, 0), stays = pmax(stays - 1, 0))), years = years / 2)
    clustered(family, d, propensity, d$id)
  }),
  counted = list(families = every, unimputed = every, run = function(family, d, propensity) independent(family, d[rep(seq_len(nrow(d)), d$people), ], propensity)),
  totals = list(families = c(risks, counts), unimputed = risks, unweighted = counts, run = function(family, d, propensity) {
    if (family %in% counts) return(independent(family, transform(d, calls = cases, stays = cases, years = size), propensity))
    independent(family, transform(d[rep(seq_len(nrow(d)), d$size), ], ill = as.numeric(sequence(d$size) <= cases)), propensity)
  }),
  survey = list(families = setdiff(every, unweighted), run = function(family, d, propensity) {
    f <- fit(family, d, propensity, d$weight / 70)
    list(b = f$b, se = sqrt(drop(svyrecvar(as.matrix(replace(numeric(n), d$id, f$u)), design$cluster, design$strata, design$fpc))))
  })
)

# The ward gives the deprivation exactly, so every imputation is the whole table.
out <- list()
for (name in names(kinds)) for (family in kinds[[name]]$families) for (missing in c("complete", "imputed")) for (propensity in c(FALSE, TRUE)) {
  kind <- kinds[[name]]
  if (propensity && family %in% c(unweighted, kind$unweighted)) next
  if (missing == "imputed" && family %in% c("firth", "conditional_logistic", kind$unimputed)) next
  rows <- if (missing == "imputed") d else d[!is.na(d$deprivation), ]
  out[[paste(name, family, missing, if (propensity) "weighted" else "adjusted")]] <- kind$run(family, rows, propensity)
}
save_reference(out, "pairings")

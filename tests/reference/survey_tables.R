# Explore under a survey's design: Rscript tests/reference/survey_tables.R
source("tests/reference/common.R")
suppressMessages(library(survey))
out <- list()
survey_glm <- function(model, design, family = gaussian()) {
  first <- svyglm(model, design, family = family, control = tight)
  if (inherits(design, "svyrep.design")) return(first)
  do.call(svyglm, list(model, design, family = family, control = tight, start = coef(first)))
}
limits <- function(value, error, design, back = identity) unname(back(value + c(0, -1, 1) * qt(0.975, degf(design)) * drop(error)))
last <- function(fit, design, back = identity) limits(tail(coef(fit), 1), sqrt(tail(diag(vcov(fit)), 1)), design, back)
wald <- function(values, V, design) {
  k <- length(values); d <- degf(design)
  pf(drop(values %*% solve(V, values)) * (d - k + 1) / (k * d), k, d - k + 1, lower.tail = FALSE)
}
joint <- function(fit, design) wald(coef(fit)[-1], vcov(fit)[-1, -1, drop = FALSE], design)
share <- function(formula, design) {
  logit <- svyciprop(formula, design, "xlogit")
  # The NCHS caps the effective size at n, which R does not: take the wider of the two intervals.
  n <- nrow(design); events <- n * unname(coef(logit)); capped <- qbeta(c(0.025, 0.975), events + 0:1, n - events + 1:0)
  list(logit = unname(c(coef(logit), confint(logit))), beta = range(confint(svyciprop(formula, design, "beta")), capped),
       effect = unname(c(deff(svymean(formula, design, deff = "replace")))), df = degf(design))
}
rao_scott <- function(formula, design) with(svychisq(formula, design), unname(c(statistic, parameter, p.value)))

nh <- transform(example("cholesterol-survey"), high = as.numeric(high_cholesterol == "Yes"))
des <- subset(svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = nh), !is.na(high))
out$nhanes <- list(everyone = share(~high, des), small = share(~high, subset(des, race == "Other" & age_group == "60 and over")),
                   race = rao_scott(~ race + high, des), population = sum(weights(des)))

d <- transform(input("weighting/schools"), w = pw * (1 + api00 %% 3), stratum = dnum %% 2, good = as.numeric(api00 > 650),
               poor = as.numeric(meals > 50), band = mobility %% 3, time = mobility + 1)
d <- transform(d, entry = time * (api00 %% 4) / 4, end = factor(ifelse(good == 1, 1, ifelse(meals > 70, 2, 0))))
mid_rank <- sapply(d$api00, function(y) sum(d$w[d$api00 < y]) + sum(d$w[d$api00 == y]) / 2)
d$ranks <- mid_rank / sum(d$w)
replicated <- function(factors, ...) svrepdesign(data = d, repweights = factors * d$w, weights = ~w, combined.weights = TRUE, ...)
designs <- list(
  linearised = svydesign(~dnum, strata = ~stratum, weights = ~w, fpc = ~fpc, data = d),
  jackknife = replicated(outer(d$dnum, unique(d$dnum), "!=") * 15 / 14, type = "JK1", scale = 14 / 15),
  fay = replicated(0.5 + outer(d$dnum, 1:16) %% 17 / 16, type = "Fay", rho = 0.3, mse = TRUE)
)
# Fisher's z for scores and free meals, given English learners.
z <- function(w) {
  V <- solve(cov.wt(d[c("api00", "meals", "ell")], w / sum(w))$cov)
  atanh(-V[1, 2] / sqrt(V[1, 1] * V[2, 2]))
}
# survfit's weighted estimates in the middle band at time 16, and each one's slope in every row's weight.
fitted <- function(model, weight) { d$w <- weight; survfit(model, d[d$band == 1, ], weights = w, se.fit = FALSE) }
on_curves <- function(w) {
  plain <- fitted(Surv(time, good) ~ 1, w); at <- function(fit) findInterval(16, fit$time)
  late <- fitted(Surv(entry, time, good) ~ 1, w); several <- fitted(Surv(time, end) ~ 1, w)
  c(log(-log(plain$surv[at(plain)])), log(-log(late$surv[at(late)])),
    sum(diff(c(0, pmin(plain$time, 16), 16)) * c(1, plain$surv)), log(several$pstate[at(several), 2]))
}
curve_slopes <- t(sapply(seq_len(nrow(d)), function(i) { step <- 1e-3 * (seq_len(nrow(d)) == i); (on_curves(d$w + step) - on_curves(d$w - step)) / 2e-3 }))
scores <- residuals(coxph(Surv(time, good) ~ factor(band), d, weights = w, ties = "breslow", init = c(0, 0), iter.max = 0), "score", weighted = FALSE)
curves <- function(design) {
  value <- on_curves(d$w); error <- SE(svytotal(curve_slopes, design)); total <- svytotal(scores, design)
  band <- function(k) limits(value[k], -error[k], design, function(x) exp(-exp(x)))
  list(survival = band(1), late_entry = band(2), restricted_mean = limits(value[3], error[3], design),
       incidence = pmin(limits(value[4], error[4], design, exp), 1), log_rank = wald(coef(total), vcov(total), design))
}
for (name in names(designs)) {
  des <- designs[[name]]; part <- subset(des, poor == 1)
  mean <- svymean(~api00, part, deff = "replace")
  z_variance <- if (name == "linearised") {
    slopes <- sapply(seq_len(nrow(d)), function(i) { step <- 1e-3 * (seq_len(nrow(d)) == i); (z(d$w + step) - z(d$w - step)) / 2e-3 })
    vcov(svytotal(as.matrix(slopes), des))
  } else vcov(withReplicates(des, function(w, data) z(w)))
  by_band <- svyby(~good, ~band, des, svymean, covmat = TRUE)
  sizes <- c(tapply(d$w, d$band, sum)); trend <- svycontrast(by_band, unname(sizes * (0:2 - weighted.mean(0:2, sizes))))
  rate <- svyratio(~good, ~time, part)
  out[[name]] <- list(
    share = share(~good, part), mean = limits(coef(mean), SE(mean), part), mean_effect = unname(c(deff(mean))),
    sd = sqrt(c(unname(coef(svyvar(~api00, part))))), quartiles = unname(coef(svyquantile(~api00, part, c(0.25, 0.5, 0.75), ci = FALSE))),
    shares = c(prop.table(svytable(~ band + poor, des), 2)[, 2]), rao_scott = rao_scott(~ band + good, des), two_by_two = rao_scott(~ poor + good, des),
    means = joint(survey_glm(api00 ~ factor(band), des), des), ranks = joint(survey_glm(ranks ~ factor(band), des), des),
    trend = wald(coef(trend), vcov(trend), des), slope = last(survey_glm(api00 ~ meals, des), des),
    ratio = last(survey_glm(good ~ poor, des, quasipoisson()), des, exp), odds = last(survey_glm(good ~ poor, des, quasibinomial()), des, exp),
    difference = last(survey_glm(good ~ poor, des), des), rate = limits(log(coef(rate)), SE(rate) / coef(rate), part, exp),
    rate_ratio = last(survey_glm(good ~ poor + offset(log(time)), des, quasipoisson()), des, exp),
    curves = curves(des),
    correlation = limits(z(d$w), sqrt(z_variance), des, tanh)
  )
}
save_reference(out, "survey_tables")

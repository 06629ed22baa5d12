# Reference figures for the checks of a model: Rscript tests/reference/diagnostics.R
source("tests/reference/common.R")
library(survival)

d <- cbind(input("cohort"), input("further_outcomes"))
repeated <- d[rep(seq_len(nrow(d)), d$people), ]
base <- list(exposure = "exposed", covariates = c("age", "group"))
ask <- function(...) modifyList(base, list(...))
model <- function(left, more = "") as.formula(paste(left, "~ exposed + age + group", more))
plain <- function(values) I(unname(as.numeric(values)))
bends <- function(x) splines::ns(x, knots = quantile(x, c(0.35, 0.65)), Boundary.knots = quantile(x, c(0.05, 0.95)))
d$curve <- bends(d$age)[, 1:2]
first <- 1:25

hazards <- function(spec, fit, input = "cohort") {
  zph <- cox.zph(fit, transform = "km", global = length(attr(terms(fit), "term.labels")) > 1)
  list(spec = spec, input = input, statistic = plain(zph$table[, "chisq"]),
       p_value = plain(zph$table[, "p"]), concordance = concordance(fit)$concordance)
}
cox <- function(time = "time", ...) ask(family = "cox", outcome = "died", time = time, ...)
tied <- input("09_cox_ties_entry")
alone <- list(family = "cox", outcome = "died", time = "year", exposure = "exposed")
zph <- list(
  "tied times" = hazards(cox(), coxph(model("Surv(time, died)"), d)),
  "exact times" = hazards(cox(time = "exact"), coxph(model("Surv(exact, died)"), d)),
  "late entry and strata" = hazards(cox(entry = "entry", strata = "region"), coxph(model("Surv(entry, time, died)", "+ strata(region)"), d)),
  "counted rows" = hazards(cox(frequency = "people"), coxph(model("Surv(time, died)"), repeated)),
  "sorted ties" = hazards(alone, coxph(Surv(year, died) ~ exposed, tied), "09"),
  "sorted ties, late entry" = hazards(c(alone, entry = "entry"), coxph(Surv(entry, year, died) ~ exposed, tied), "09")
)

linear <- lm(model("level"), d)
weighted <- lm(model("level"), d, weights = weight)
logistic <- glm(model("ill"), binomial, d, control = tight)
counts <- glm(model("visits", "+ offset(log(years))"), poisson, d, control = tight)
spells <- MASS::glm.nb(model("spells", "+ offset(log(years))"), d, control = tight)
hazard <- coxph(model("Surv(time, died)"), d)
weibull <- survreg(model("Surv(exact, died)"), d)
specs <- list(
  linear = ask(family = "linear", outcome = "level"),
  weighted = ask(family = "linear", outcome = "level", weights = "weight"),
  logistic = ask(family = "logistic", outcome = "ill"),
  poisson = ask(family = "poisson", outcome = "visits", time = "years", errors = "model"),
  negative_binomial = ask(family = "negative_binomial", outcome = "spells", time = "years"),
  cox = cox(),
  weibull = ask(family = "weibull", outcome = "died", time = "exact"),
  ordinal = ask(family = "ordinal", outcome = "grade")
)

score_test <- function(fit) {
  X <- model.matrix(fit); w <- fit$weights; r <- residuals(fit, "working")
  deviance(lm(r ~ 0 + X, weights = w)) - deviance(lm(r ~ 0 + X + d$curve, weights = w))
}
curved <- lm(model("level", "+ curve"), d)
curvature <- list(
  linear = anova(linear, curved)$F[2],
  weighted = anova(weighted, lm(model("level", "+ curve"), d, weights = weight))$F[2],
  logistic = anova(logistic, glm(model("ill", "+ curve"), binomial, d, control = tight), test = "Rao")$Rao[2],
  poisson = score_test(counts), negative_binomial = score_test(spells),
  cox = coxph(model("Surv(time, died)", "+ curve"), d, init = c(coef(hazard), 0, 0), iter.max = 0)$score
)

gvif <- function(fit) plain(suppressWarnings(car::vif(fit))[, "GVIF"])
pull <- function(fit, change) list(leverage = plain(hatvalues(fit)[first]), cooks_distance = plain(cooks.distance(fit)[first]), change = plain(change[first]))
# One Newton step from the full fit, without the row.
one_step <- function(fit) sapply(first, function(row) {
  X <- model.matrix(fit)[-row, ]
  lm.wfit(X, residuals(fit, "working")[-row], fit$weights[-row])$coefficients["exposed"]
})
sets <- input("07_matched_sets")
matched <- clogit(case ~ exposed + kcal + strata(set), sets, method = "efron")
influence <- list(
  linear = pull(linear, -dfbeta(linear)[, "exposed"]), weighted = pull(weighted, -dfbeta(weighted)[, "exposed"]),
  logistic = pull(logistic, one_step(logistic)), poisson = pull(counts, one_step(counts)),
  negative_binomial = pull(spells, one_step(spells)),
  cox = list(change = plain(-residuals(hazard, "dfbeta")[first, 1])),
  weibull = list(change = plain(-residuals(weibull, "dfbeta")[first, 2]))
)

# Brant (1990), from the logistic fits at each cut point.
splits <- lapply(1:3, function(cut) glm(model(paste0("I(grade > ", cut, ")")), binomial, d, control = tight))
X <- model.matrix(splits[[1]])
between <- function(j, l) {
  shared <- fitted(splits[[max(j, l)]]) - fitted(splits[[j]]) * fitted(splits[[l]])
  vcov(splits[[j]]) %*% crossprod(X, X * shared) %*% vcov(splits[[l]])
}
brant <- sapply(list(2, 3, 4:5), function(at) {
  V <- do.call(rbind, lapply(1:3, function(j) do.call(cbind, lapply(1:3, function(l) between(j, l)[at, at, drop = FALSE]))))
  D <- cbind(1, -diag(2)) %x% diag(length(at)); gap <- D %*% unlist(lapply(splits, function(fit) coef(fit)[at]))
  drop(t(gap) %*% solve(D %*% V %*% t(D), gap))
})

doctors <- glm(deaths ~ smoking + age + offset(log(person_years)), poisson, example("british-doctors"), control = tight)
grouped <- glm(model("cbind(10 * cases + 40, 10 * (trials - cases) + 40)"), binomial, d, control = tight)
table_fit <- function(fit) list(pearson = sum(residuals(fit, "pearson")^2), deviance = deviance(fit), df = df.residual(fit))
scaled <- cox.zph(coxph(model("Surv(exact, died)"), d), terms = FALSE)$y[, "age"]

save_reference(list(
  specs = specs, zph = zph, curvature = curvature, influence = influence, brant = plain(brant),
  gvif = list(linear = gvif(linear), logistic = gvif(logistic), poisson = gvif(counts), cox = gvif(hazard)),
  breusch_pagan = unname(lmtest::bptest(linear)$statistic),
  durbin_watson = unname(lmtest::dwtest(linear)$statistic),
  outlier = max(abs(rstudent(weighted))),
  clusters = anova(lm(residuals(linear) ~ factor(d$clinic)))$F[1],
  auc = as.numeric(pROC::auc(d$ill, fitted(logistic), quiet = TRUE)),
  brier = mean((d$ill - fitted(logistic))^2),
  expected_zeros = sum(dnbinom(0, mu = fitted(spells), size = spells$theta)),
  concordance = list(weibull = concordance(weibull)$concordance, ordinal = concordance(d$grade ~ MASS::polr(model("factor(grade)"), d, control = list(reltol = 1e-14))$lp)$concordance),
  martingale = plain(residuals(hazard, "martingale")[first]), deviance = plain(residuals(hazard, "deviance")[first]),
  schoenfeld = plain(scaled[first]),
  matched = list(change = plain(-residuals(matched, "dfbeta")[first, 1]), concordance = concordance(matched)$concordance),
  doctors = table_fit(doctors), grouped = table_fit(grouped)
), "diagnostics")

# Reference figures for selection, validation and prediction: Rscript tests/reference/building.R
source("tests/reference/common.R")
suppressMessages(library(rms))

births <- transform(example("birth-weight"), low = as.numeric(low == "Yes"))
d <- input("cohort")
candidates <- ~ smoker + age + mother_weight + race + premature + hypertension + irritability + visits
path <- function(fit) list(terms = I(sort(attr(terms(fit), "term.labels"))), aic = AIC(fit))
chosen <- function(start, ...) path(step(start, trace = 0, ...))
full <- stats::glm(update(candidates, low ~ .), binomial, births, control = tight)
empty <- stats::glm(low ~ 1, binomial, births, control = tight)
steps <- list(
  backward = chosen(full, direction = "backward"),
  forward = chosen(empty, scope = candidates, direction = "forward"),
  stepwise = chosen(empty, scope = candidates, direction = "both"),
  bic = chosen(full, direction = "backward", k = log(nrow(births))),
  linear = chosen(lm(update(candidates, birth_weight ~ .), births), direction = "backward"),
  cox = chosen(coxph(Surv(time, died) ~ 1, d), scope = ~ exposed + age + group + dose + weight, direction = "forward")
)
screen <- add1(empty, candidates, test = "LRT")[-1, "Pr(>Chi)"]

# rms draws each resample with sample(n, replace = TRUE), so the same seed gives the same rows.
resamples <- 20
validated <- function(fit, ...) { set.seed(3); validate(fit, B = resamples, ...)[, "index.corrected"] }
set.seed(3)
draws <- replicate(resamples, paste(tabulate(sample(nrow(d), replace = TRUE), nrow(d)), collapse = ""))
logistic <- validated(lrm(ill ~ exposed + age + group + dose, d, x = TRUE, y = TRUE, eps = 1e-10))
linear <- validated(ols(level ~ exposed + age + group + dose, d, x = TRUE, y = TRUE))
# validate.cph stops its fits at a fixed 1e-4, so the same algorithm is spelt out for Cox.
precise <- coxph.control(eps = 1e-11, toler.chol = 1e-13)
# Graf's Brier score at time 3. Whoever reaches that time is known, like whoever failed before it.
brier <- function(risk, on) {
  failed <- on$died == 1 & on$exact <= 3
  weighted.mean((failed - risk)^2, rttright(Surv(pmin(on$exact, 3), failed | on$exact >= 3) ~ 1))
}
judged <- function(rows, on, family) {
  if (family == "cox") {
    fit <- coxph(Surv(exact, died) ~ exposed + age + group + dose, rows, control = precise, model = TRUE)
    score <- predict(fit, on)
    risk <- 1 - c(summary(survfit(fit, on, se.fit = FALSE), times = 3)$surv)
  } else {
    fit <- survreg(Surv(exact, died) ~ exposed + age + group + dose, rows, rel.tolerance = 1e-13)
    score <- -predict(fit, on, type = "lp") / fit$scale
    risk <- psurvreg(3, predict(fit, on, type = "lp"), fit$scale)
  }
  c(concordance = concordance(Surv(on$exact, on$died) ~ score, reverse = TRUE)$concordance, brier = brier(risk, on),
    slope = unname(coef(coxph(Surv(on$exact, on$died) ~ score, control = precise))))
}
corrected <- function(family) as.list(judged(d, d, family) - rowMeans(sapply(strsplit(draws, ""), function(times) {
  rows <- d[rep(seq_len(nrow(d)), as.integer(times)), ]
  judged(rows, rows, family) - judged(rows, d, family)
})))

new <- data.frame(exposed = c(1, 0), age = c(35, 70), group = c("b", "c"), region = c(2, 5), years = 1)
wald <- function(fit) {
  p <- predict(fit, new, se.fit = TRUE)
  family(fit)$linkinv(unname(p$fit + outer(p$se.fit, c(0, -1, 1) * qnorm(0.975))))
}
line <- lm(level ~ exposed + age + group, d)
hazards <- coxph(Surv(time, died) ~ exposed + age + group + strata(region), d, control = precise)
curves <- summary(survfit(hazards, new, conf.type = "log-log"), times = 3)
weibull <- survreg(Surv(exact, died) ~ exposed + age + group, d)
d$grade <- factor(pmin(d$visits, 2))
graded <- ordinal::clm(grade ~ exposed + age + group, data = d, gradTol = 1e-10)
# nnet stops short of the maximum, so the multinomial model is fitted in its Poisson form.
levels <- sort(unique(d$grade))
long <- transform(merge(cbind(d, person = factor(seq_len(nrow(d)))), data.frame(k = levels)), y = as.numeric(grade == k))
by_level <- function(rows) do.call(cbind, lapply(levels[-1], function(k) (rows$k == k) * model.matrix(~ exposed + age + factor(group, sort(unique(d$group))), rows)))
Z <- by_level(long)
kinds <- glm(y ~ 0 + Z + person, poisson, long, control = tight)
own <- seq_len(ncol(Z))
multinomial <- do.call(rbind, lapply(1:2, function(i) {
  X <- by_level(merge(new[i, ], data.frame(k = levels)))
  p <- prop.table(exp(drop(X %*% coef(kinds)[own])))
  slopes <- sweep(X, 2, p %*% X) / (1 - p)
  plogis(qlogis(p) + outer(sqrt(diag(slopes %*% vcov(kinds)[own, own] %*% t(slopes))), c(0, -1, 1) * qnorm(0.975)))
}))

save_reference(list(
  steps = steps, screen = screen, draws = draws,
  validation = list(
    logistic = list(auc = logistic[["Dxy"]] / 2 + 0.5, brier = logistic[["B"]], slope = logistic[["Slope"]]),
    linear = list(r_squared = linear[["R-square"]], slope = linear[["Slope"]]),
    cox = corrected("cox"), weibull = corrected("weibull")
  ),
  predictions = list(
    linear = unname(cbind(predict(line, new, interval = "confidence"), predict(line, new, interval = "prediction")[, -1])),
    logistic = wald(glm(ill ~ exposed + age + group, binomial, d, control = tight)),
    poisson = wald(glm(visits ~ exposed + age + group + offset(log(years)), poisson, d, control = tight)),
    cox = 1 - cbind(curves$surv, curves$upper, curves$lower),
    weibull = unname(cbind(psurvreg(3, predict(weibull, new, type = "lp"), weibull$scale))),
    ordinal = unname(sapply(predict(graded, new, interval = TRUE)[c("fit", "lwr", "upr")], function(p) c(t(p)))),
    multinomial = unname(multinomial)
  )
), "building")

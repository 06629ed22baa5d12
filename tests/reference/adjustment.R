# Change in estimate, interaction and strata in every family beyond the commonest.
source("tests/reference/common.R")
suppressMessages({ library(survival); library(epiR) })

d <- cbind(input("cohort"), input("further_outcomes"))
d <- transform(d, group = factor(group), wing = clinic %% 2, band = pmin(grade, 3), start = 0)
d <- d[order(d$clinic, d$visit), ]
exact <- coxph.control(eps = 1e-11, toler.chol = 1e-13)
rows <- function(terms, data = d) model.matrix(reformulate(terms), data)

delta <- function(fit, f, back = identity) {
  slope <- numDeriv::jacobian(f, fit$b)
  margin <- qnorm(0.975) * sqrt(diag(slope %*% fit$V %*% t(slope)))
  c(back(unname(rbind(f(fit$b), f(fit$b) - margin, f(fit$b) + margin))))
}
wald <- function(fit, f) {
  slope <- numDeriv::jacobian(f, fit$b)
  pchisq(drop(f(fit$b) %*% solve(slope %*% fit$V %*% t(slope), f(fit$b))), nrow(slope), lower.tail = FALSE)
}
gain <- function(larger, smaller) {
  pchisq(2 * (larger$log_likelihood - smaller$log_likelihood), length(larger$b) - length(smaller$b), lower.tail = FALSE)
}

# A fit is its parameters, with functions of them and of design rows: the linear predictor, and
# where there are any the outcome, and the share of people whom a risk is taken among.
fitted <- function(fit, b = coef(fit), V = vcov(fit), linear = function(b, X) X %*% b[seq_len(ncol(X))], ...) {
  list(b = b, V = V, log_likelihood = if (!inherits(fit, "geeglm")) as.numeric(logLik(fit)), linear = linear, ...)
}
for_outcomes <- function(fit) if (is.null(fit$recentred)) fit else fit$recentred
no_intercept <- function(b, X) X[, -1, drop = FALSE] %*% b[seq_len(ncol(X) - 1)]
from_null <- function(y, X, family, first) {
  start <- c(first, rep(0, ncol(X) - 1))
  for (again in 1:20) start <- coef(fit <- stats::glm(y ~ X - 1, family, start = start, control = tight))
  fit
}
shares <- function(b, X) prop.table(exp(cbind(0, X %*% matrix(b, ncol(X)))), 1)
multinomial <- function(level) function(terms) {
  run <- function(...) nnet::multinom(reformulate(terms, "factor(band)"), d, trace = FALSE, Hess = TRUE, ...)
  fit <- run(reltol = 1e-14, maxit = 1000); X <- rows(terms)
  for (again in 1:3) {
    b <- c(t(coef(fit))) + solve(fit$Hessian, c(crossprod(X, residuals(fit)[, -1])))
    fit <- run(Wts = c(rbind(0, cbind(0, matrix(b, ncol(X))))), maxit = 0)
  }
  fitted(fit, c(t(coef(fit))), linear = function(b, X) X %*% matrix(b, ncol(X))[, level - 1],
         outcome = function(b, X) shares(b, X)[, level], among = function(b, X) rowSums(shares(b, X)[, c(1, level)]))
}
gee <- function(y, family, correlation) function(terms) {
  fit <- geepack::geeglm(reformulate(terms, y), family, d, id = clinic, waves = visit, corstr = correlation,
                         control = geepack::geese.control(epsilon = 1e-12, maxit = 200))
  fitted(fit, outcome = function(b, X) family$linkinv(X %*% b))
}
episodes <- survSplit(Surv(start, time, died) ~ ., d, cut = c(2, 6), episode = "period")
halves <- which.min(abs(cumsum(table(d$grade))[1:3] / nrow(d) - 0.5))

families <- list(
  "log-binomial" = list(list(family = "log_binomial", outcome = "rare"), function(terms) {
    fitted(from_null(d$rare, rows(terms), binomial("log"), -2), outcome = function(b, X) exp(X %*% b))
  }),
  firth = list(list(family = "firth", outcome = "ill"), function(terms) {
    fit <- stats::glm(reformulate(terms, "ill"), binomial, d, method = brglm2::brglmFit, type = "MPL_Jeffreys", epsilon = 1e-13)
    # Risks take the intercept from plain likelihood.
    b <- coef(fit); X <- rows(terms)
    b[1] <- b[1] + coef(stats::glm(d$ill ~ 1, binomial, offset = predict(fit), control = tight))
    recentred <- list(b = b, V = solve(crossprod(X * sqrt(dlogis(drop(X %*% b))))))
    fitted(fit, outcome = function(b, X) plogis(X %*% b), recentred = recentred)
  }),
  "negative binomial" = list(list(family = "negative_binomial", outcome = "spells", time = "years"), function(terms) {
    fit <- MASS::glm.nb(reformulate(c(terms, "offset(log(years))"), "spells"), d, control = glm.control(1e-13, 200))
    fitted(fit, outcome = function(b, X) exp(X %*% b) * d$years / mean(d$years))
  }),
  "rate difference" = list(list(family = "rate_difference", outcome = "visits", time = "years"), function(terms) {
    fitted(from_null(d$visits, rows(terms) * d$years, poisson("identity"), 1), outcome = function(b, X) X %*% b * d$years / mean(d$years))
  }),
  ordinal = list(list(family = "ordinal", outcome = "grade"), function(terms) {
    linear <- function(b, X) no_intercept(b[-(1:3)], X)
    fit <- ordinal::clm(reformulate(terms, "factor(grade)"), data = d, gradTol = 1e-10)
    fitted(fit, linear = linear, outcome = function(b, X) plogis(linear(b, X) - b[halves]))
  }),
  "multinomial, second level" = list(list(family = "multinomial", outcome = "band"), multinomial(2), equation = 0),
  "multinomial, last level" = list(list(family = "multinomial", outcome = "band"), multinomial(3), equation = 1),
  matched = list(list(family = "conditional_logistic", outcome = "ill", strata = "clinic"), function(terms) {
    fitted(clogit(reformulate(c(terms, "strata(clinic)"), "ill"), d, control = exact), linear = no_intercept)
  }),
  weibull = list(list(family = "weibull", outcome = "died", time = "exact"), function(terms) {
    fit <- survreg(reformulate(terms, "Surv(exact, died)"), d, rel.tolerance = 1e-13)
    risk <- function(b, X) pweibull(horizon, exp(-tail(b, 1)), exp(X %*% head(b, -1)))
    fitted(fit, c(coef(fit), log(fit$scale)), outcome = risk)
  }),
  "GEE logistic" = list(
    list(family = "logistic", outcome = "ill", cluster = "clinic", visit = "visit", correlation = "exchangeable"),
    gee("ill", binomial(), "exchangeable")
  ),
  "GEE risk ratio" = list(
    list(family = "risk_ratio", outcome = "ill", cluster = "clinic", visit = "visit", correlation = "ar1"),
    gee("ill", poisson(), "ar1")
  ),
  "Cox, middle period" = list(list(family = "cox", outcome = "died", time = "time", periods = c(2, 6)), function(terms) {
    X <- with(episodes, cbind(rows(terms, episodes)[, -1], exposed * (period == 1), exposed * (period == 3)))
    fitted(coxph(Surv(start, time, died) ~ X, episodes, control = exact), linear = no_intercept)
  }, equation = 1)
)
horizon <- signif(median(d$exact), 2)

setting <- function(exposed, group = d$group, data = d) {
  data$exposed <- exposed
  data$group <- factor(rep_len(group, nrow(data)), levels(d$group))
  data
}
# Effects in the three groups, from a function of the parameters and of design rows.
by_group <- function(f, terms, link = identity) function(b) sapply(levels(d$group), function(group) {
  diff(link(sapply(0:1, function(x) mean(f(b, rows(terms, setting(x, group)))))))
})
scale_of <- function(fit, effects, back) {
  gaps <- function(b) effects(b)[-1] - effects(b)[1]
  list(effects = delta(fit, effects, back), contrasts = delta(fit, gaps, back), p_value = wald(fit, gaps))
}
# Firth's test keeps the whole model's penalty.
penalised_gain <- function(fit, X, at) {
  value <- function(b) {
    p <- plogis(drop(X %*% b))
    sum(dbinom(d$ill, 1, p, log = TRUE)) + determinant(crossprod(X * sqrt(p * (1 - p))))$modulus[1] / 2
  }
  control <- list(reltol = 1e-16, parscale = sqrt(diag(fit$V))[-at], ndeps = rep(1e-5, ncol(X) - length(at)))
  loss <- optim(fit$b[-at], function(free) -value(replace(0 * fit$b, -at, free)), method = "BFGS", control = control)
  pchisq(2 * (value(fit$b) + loss$value), length(at), lower.tail = FALSE)
}

plain <- c("exposed", "age", "group"); product <- c(plain, "exposed:group")
cases <- lapply(families, function(each) {
  spec <- each[[1]]; run <- each[[2]]
  back <- if (spec$family == "rate_difference") identity else exp
  adjusted <- function(covariates) {
    terms <- c("exposed", covariates); fit <- run(terms)
    averages <- function(f, b) sapply(0:1, function(x) mean(f(b, rows(terms, setting(x)))))
    among <- if (is.null(fit$among)) function(b, X) 1 else fit$among
    found <- list(effect = delta(fit, function(b) diff(averages(fit$linear, b)), back))
    if (!is.null(fit$outcome)) found$ratio <- delta(for_outcomes(fit), function(b) diff(log(averages(fit$outcome, b) / averages(among, b))), exp)
    found
  }
  fit <- run(product)
  own <- scale_of(fit, by_group(fit$linear, product), back)
  case <- list(
    spec = c(spec, list(design = "cohort", exposure = "exposed", covariates = c("age", "group"))),
    equation = if (is.null(each$equation)) 0 else each$equation,
    adjusted = lapply(list(none = NULL, age = "age", group = "group", both = c("age", "group")), adjusted),
    own = own,
    p_value = if (spec$family == "firth") penalised_gain(fit, rows(product), 6:7)
      else if (is.null(spec$correlation)) gain(fit, run(plain)) else own$p_value
  )
  if (!is.null(fit$outcome)) {
    is_additive <- spec$family == "rate_difference"
    case$other <- scale_of(for_outcomes(fit), by_group(fit$outcome, product, if (is_additive) log else identity), if (is_additive) exp else identity)
  }
  case
})

# Modifiers that have no effect of their own: a Cox model's strata, and a matching variable.
within_sets <- function(run, by) {
  each <- model.matrix(~ 0 + factor(by)) * d$exposed
  fit <- fitted(run(cbind(d$age, each)))
  list(effects = delta(fit, function(b) b[-1], exp), p_value = gain(fit, fitted(run(cbind(d$age, d$exposed)))))
}
absorbed <- list(
  region = within_sets(function(X) coxph(Surv(time, died) ~ X + strata(region), d, control = exact), d$region),
  wing = within_sets(function(X) clogit(ill ~ X + strata(clinic), d, control = exact), d$wing)
)

# A second interaction stays in, and effects are averaged over it.
logistic <- function(terms) fitted(glm(reformulate(terms, "ill"), binomial, d, control = tight))
both <- c(product, "exposed:age"); fit <- logistic(both)
second <- list(
  own = scale_of(fit, by_group(fit$linear, both), exp),
  other = scale_of(fit, by_group(function(b, X) plogis(X %*% b), both), identity),
  p_value = gain(fit, logistic(c(plain, "exposed:age")))
)

tables <- function(data, events, others) {
  as.table(aperm(xtabs(cbind(events, others) ~ factor(exposed, 1:0) + group, data), c(1, 3, 2)))
}
pooled <- function(table) with(mantelhaen.test(table), unname(c(estimate, conf.int)))
upper <- tables(d, +(d$grade > halves), +(d$grade <= halves))
middle <- subset(episodes, period == 2)
rates <- epi.2by2(tables(middle, middle$died, middle$time - middle$start), "cohort.time")
strata <- list(
  ordinal = list(OR = pooled(upper), RR = unname(unlist(epi.2by2(upper)$massoc.detail$RR.mh.wald))),
  "multinomial, last level" = list(OR = pooled(tables(d, +(d$band == 3), +(d$band == 1)))),
  "Cox, middle period" = list(IRR = unname(unlist(rates$massoc.detail$IRR.mh.wald)))
)

save_reference(list(families = cases, horizon = horizon, absorbed = absorbed, second = second, strata = strata), "adjustment")

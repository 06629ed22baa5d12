# Reference figures for every family and option: Rscript tests/reference/models.R
source("tests/reference/common.R")
library(survival)
library(sandwich)

set.seed(20)
n <- 400
d <- data.frame(
  exposed = rbinom(n, 1, 0.4), age = round(runif(n, 20, 80), 1), dose = round(rexp(n) + 0.1, 3),
  group = sample(c("a", "b", "c"), n, TRUE), clinic = sample(50, n, TRUE), region = sample(8, n, TRUE),
  people = sample(4, n, TRUE), weight = round(runif(n, 0.5, 3), 2), years = round(runif(n, 0.5, 4), 2)
)
eta <- with(d, 0.5 * exposed + 0.02 * (age - 50) + 0.3 * (group == "b") + 0.2 * dose)
d$level <- round(10 + 3 * eta + rnorm(n, sd = 1 + d$exposed), 3)
d$ill <- rbinom(n, 1, plogis(eta - 1.3))
d$visits <- rpois(n, d$years * exp(eta - 0.5))
d$spells <- rnbinom(n, mu = d$years * exp(eta), size = 1.5)
d$trials <- sample(3:9, n, TRUE)
d$cases <- rbinom(n, d$trials, plogis(eta - 1.3))
d$exact <- round(rexp(n, 0.15 * exp(eta)), 7)
d$time <- ceiling(d$exact)
d$entry <- floor(d$time * runif(n) * rbinom(n, 1, 0.5))
d$died <- rbinom(n, 1, 0.7)
write.csv(d, "tests/inputs/cohort.csv", row.names = FALSE, quote = FALSE)
repeated <- d[rep(seq_len(n), d$people), ]
one_each <- d[rep(seq_len(n), d$trials), ]
one_each$cases <- as.numeric(sequence(d$trials) <= one_each$cases)

base <- list(exposure = "exposed", covariates = c("age", "group"))
terms <- function(left, extra = "") as.formula(paste(left, "~ exposed + age + group", extra))
cases <- list()
add <- function(name, spec, fit, V = vcov(fit), df = Inf, more = list()) {
  b <- coef(fit); se <- sqrt(diag(V)); margin <- qt(0.975, df) * se
  cases[[name]] <<- c(list(
    spec = modifyList(base, spec), estimate = I(unname(b)), std_error = I(unname(se)),
    conf_low = I(unname(b - margin)), conf_high = I(unname(b + margin)),
    p_value = I(unname(2 * pt(-abs(b / se), df)))
  ), more)
}
likelihood <- function(fit, test) list(
  statistics = list(log_likelihood = as.numeric(logLik(fit)), aic = AIC(fit), bic = BIC(fit)),
  term_p = I(drop1(fit, test = test)[-1, if (test == "F") "Pr(>F)" else "Pr(>Chi)"])
)
wald <- function(fit, V) list(term_p = I(car::Anova(fit, vcov. = V, test.statistic = "Wald")[, "Pr(>Chisq)"]))

linear <- function(fit) {
  s <- summary(fit); figures <- likelihood(fit, "F")
  figures$statistics <- c(figures$statistics, r_squared = s$r.squared, adjusted_r_squared = s$adj.r.squared,
                          residual_sd = s$sigma, residual_squares = deviance(fit))
  c(figures, overall_f = unname(s$fstatistic[1]))
}
s <- list(family = "linear", outcome = "level")
f <- lm(level ~ exposed + age + group, d)
add("linear", s, f, df = f$df.residual, more = linear(f))
add("linear HC3", c(s, errors = "robust"), f, vcovHC(f, "HC3"), f$df.residual)
add("linear cluster", c(s, cluster = "clinic"), f, vcovCL(f, d$clinic), 49)
add("linear few clusters", c(s, cluster = "region"), f, vcovCL(f, d$region), 7)
f <- lm(level ~ exposed + age + group, d, weights = weight)
add("linear weighted", c(s, weights = "weight"), f, df = f$df.residual, more = linear(f))
add("linear weighted HC3", c(s, weights = "weight", errors = "robust"), f, vcovHC(f, "HC3"), f$df.residual)
f <- lm(level ~ exposed + age + group, repeated)
add("linear counted", c(s, frequency = "people"), f, df = f$df.residual, more = linear(f))
add("linear counted HC3", c(s, frequency = "people", errors = "robust"), f, vcovHC(f, "HC3"), f$df.residual)
f <- lm(level ~ age, d)
add("linear simple", c(s, list(exposure = "age", covariates = list())), f, df = f$df.residual, more = linear(f))

s <- list(family = "logistic", outcome = "ill")
f <- glm(ill ~ exposed + age + group, binomial, d, control = tight)
add("logistic", s, f, more = likelihood(f, "Chisq"))
add("logistic robust", c(s, errors = "robust"), f, sandwich(f), more = wald(f, sandwich(f)))
add("logistic cluster", c(s, cluster = "clinic"), f, vcovCL(f, d$clinic))
add("logistic few clusters", c(s, cluster = "region"), f, vcovCL(f, d$region), 7)
f <- glm(ill ~ exposed + age + group, binomial, repeated, control = tight)
add("logistic counted", c(s, frequency = "people"), f, more = likelihood(f, "Chisq"))
add("logistic counted cluster", c(s, frequency = "people", cluster = "clinic"), f, vcovCL(f, repeated$clinic))
add("logistic trials", list(family = "logistic", outcome = "cases", trials = "trials"),
    glm(terms("cbind(cases, trials - cases)"), binomial, d, control = tight))

shaped <- function(name, formula, extra) {
  spec <- c(s, list(exposure = "dose", covariates = I("exposed")), extra)
  add(paste("shape", name), spec, glm(formula, binomial, d, control = tight))
}
shape <- function(name) list(shapes = list(dose = name))
middle <- round(median(d$dose), 1)
shaped("log", ill ~ log(dose) + exposed, shape("log"))
shaped("sqrt", ill ~ sqrt(dose) + exposed, shape("sqrt"))
shaped("exponential", ill ~ exp((dose - middle) / 2) + exposed, c(shape("exponential"), list(units = list(dose = 2))))
shaped("quadratic", ill ~ dose + I((dose - middle)^2) + exposed, shape("quadratic"))
shaped("piecewise", ill ~ dose + pmax(dose - 1, 0) + pmax(dose - 2, 0) + exposed,
       c(shape("piecewise"), list(knots = list(dose = c(1, 2)))))
shaped("spline", ill ~ rms::rcs(dose, quantile(dose, c(0.05, 0.35, 0.65, 0.95))) + exposed, shape("spline"))
add("interactions", c(s, list(interactions = list(c("exposed", "age"), c("exposed", "group")))),
    glm(terms("ill", "+ exposed:age + exposed:group"), binomial, d, control = tight))
add("reference", c(s, list(reference = list(group = "c"))),
    glm(ill ~ exposed + age + relevel(factor(group), "c"), binomial, d, control = tight))

for (family in c("risk_ratio", "risk_difference")) {
  run <- function(outcome, rows) {
    if (family == "risk_ratio") glm(terms(outcome), poisson, rows, control = tight) else lm(terms(outcome), rows)
  }
  s <- list(family = family, outcome = "ill")
  f <- run("ill", d)
  add(family, s, f, sandwich(f))
  add(paste(family, "cluster"), c(s, cluster = "clinic"), f, vcovCL(f, d$clinic))
  f <- run("ill", repeated)
  add(paste(family, "counted"), c(s, frequency = "people"), f, sandwich(f))
  f <- run("cases", one_each)
  add(paste(family, "trials"), list(family = family, outcome = "cases", trials = "trials"), f, sandwich(f))
}

s <- list(family = "poisson", outcome = "visits", time = "years")
f <- glm(visits ~ exposed + age + group + offset(log(years)), poisson, d, control = tight)
figures <- likelihood(f, "Chisq"); figures$statistics$deviance <- deviance(f)
add("poisson rates", s, f, more = figures)
add("poisson robust", c(s, errors = "robust"), f, sandwich(f))
add("poisson cluster", c(s, cluster = "clinic"), f, vcovCL(f, d$clinic))
add("poisson counts", list(family = "poisson", outcome = "visits", errors = "model"), glm(terms("visits"), poisson, d, control = tight))
add("poisson counted", c(s, frequency = "people", errors = "model"),
    glm(terms("visits", "+ offset(log(years))"), poisson, repeated, control = tight))
add("poisson yes/no", list(family = "poisson", outcome = "died", time = "exact"),
    glm(terms("died", "+ offset(log(exact))"), poisson, d, control = tight))
f <- glm(terms("spells", "+ offset(log(years))"), quasipoisson, d, control = tight)
add("poisson overdispersed", list(family = "poisson", outcome = "spells", time = "years"), f, df = f$df.residual)

exact <- coxph.control(eps = 1e-11, toler.chol = 1e-13)
s <- list(family = "cox", outcome = "died", time = "time")
right <- "Surv(time, died)"; late <- "Surv(entry, time, died)"
f <- coxph(Surv(time, died) ~ exposed + age + group, d, control = exact)
add("cox", s, f, more = likelihood(f, "Chisq"))
add("cox untied", list(family = "cox", outcome = "died", time = "exact"), coxph(terms("Surv(exact, died)"), d, control = exact))
add("cox robust", c(s, errors = "robust"), update(f, robust = TRUE))
add("cox cluster", c(s, cluster = "clinic"), update(f, cluster = clinic))
few <- update(f, cluster = region)
add("cox few clusters", c(s, cluster = "region"), few, vcov(few) * 8 / 7, 7)
add("cox counted", c(s, frequency = "people"), update(f, data = repeated))
add("cox counted robust", c(s, frequency = "people", errors = "robust"), update(f, data = repeated, robust = TRUE))
add("cox strata", c(s, strata = "clinic"), coxph(terms(right, "+ strata(clinic)"), d, control = exact))
add("cox entry", c(s, entry = "entry"), coxph(terms(late), d, control = exact))
add("cox entry strata cluster", c(s, entry = "entry", strata = "region", cluster = "clinic"),
    coxph(terms(late, "+ strata(region)"), d, cluster = clinic, control = exact))

# Standardisation, by numerical derivatives and so independently of epidash's algebra.
slope <- function(f, at) sapply(seq_along(at), function(j) {
  step <- replace(0 * at, j, 1e-6); (f(at + step) - f(at - step)) / 2e-6
})
limits <- function(estimate, variance, back = identity, df = Inf) back(estimate + c(0, -1, 1) * qt(0.975, df) * sqrt(drop(variance)))
compare <- function(means, V, df = Inf) list(
  outcomes = means, difference = limits(diff(means), c(-1, 1) %*% V %*% c(-1, 1), df = df),
  ratio = limits(diff(log(means)), (c(-1, 1) / means) %*% V %*% (c(-1, 1) / means), exp)
)
standardised <- list()
average <- function(name, spec, fit, V = vcov(fit), weights = rep(1, n), df = Inf) {
  means <- function(b) sapply(0:1, function(x) {
    rows <- model.matrix(delete.response(stats::terms(fit)), transform(d, exposed = x))
    weighted.mean(family(fit)$linkinv(drop(rows %*% b)), weights)
  })
  G <- slope(means, coef(fit))
  standardised[[name]] <<- c(list(spec = c(base, spec)), compare(means(coef(fit)), G %*% V %*% t(G), df))
}
average("logistic", list(family = "logistic", outcome = "ill", interactions = list(c("exposed", "age"))),
        glm(terms("ill", "+ exposed:age"), binomial, d, control = tight))
f <- glm(terms("ill"), poisson, d, control = tight)
average("risk_ratio", list(family = "risk_ratio", outcome = "ill"), f, sandwich(f))
f <- lm(terms("ill"), d)
average("risk_difference", list(family = "risk_difference", outcome = "ill"), f, sandwich(f))
average("linear", list(family = "linear", outcome = "level"), lm(terms("level"), d), df = n - 5)
average("poisson", list(family = "poisson", outcome = "visits", time = "years"),
        glm(terms("visits", "+ offset(log(years))"), poisson, d, control = tight), weights = d$years)

# A sandwich is the sum of squared derivatives with respect to each cluster's weight.
risks <- function(w) {
  fit <- coxph(Surv(exact, died) ~ exposed + age + group, d, weights = w[clinic], control = exact, robust = FALSE, model = TRUE)
  sapply(0:1, function(x) 1 - mean(summary(survfit(fit, transform(d, exposed = x), se.fit = FALSE), times = 3)$surv))
}
G <- slope(risks, rep(1, 50))
spec <- c(base, family = "cox", outcome = "died", time = "exact", cluster = "clinic")
standardised[["cox cluster"]] <- c(list(spec = spec, horizon = 3), compare(risks(rep(1, 50)), G %*% t(G)))

f <- coxph(Surv(entry, time, died) ~ exposed, d, control = exact)
curve <- summary(survfit(f, data.frame(exposed = 0:1)), times = 3)
survival <- list(risk = 1 - drop(curve$surv), std_error = drop(curve$std.err))
f <- coxph(Surv(time, died) ~ exposed + age + group + strata(region), d, control = exact)
base_hazard <- basehaz(f, centered = FALSE)
by_region <- with(subset(base_hazard, time <= 3), tapply(hazard, strata, max))
survival$stratified <- sapply(0:1, function(x) {
  linear <- model.matrix(~ exposed + age + group, transform(d, exposed = x))[, -1] %*% coef(f)
  1 - mean(exp(-by_region[d$region] * exp(drop(linear))))
})

save_reference(list(coefficients = cases, standardised = standardised, survival = survival), "models")

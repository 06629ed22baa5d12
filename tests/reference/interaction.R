# Interaction: epiR, and the delta method with numerical derivatives.
source("tests/reference/common.R")
suppressMessages({ library(epiR); library(survival) })

delta <- function(fit, f, covariance = vcov(fit), back = identity) {
  b <- coef(fit)
  slope <- sapply(seq_along(b), function(i) {
    step <- replace(0 * b, i, 1e-4 * sqrt(vcov(fit)[i, i]))
    (f(b + step) - f(b - step)) / (2 * step[i])
  })
  back(unname(f(b)) + c(0, -1, 1) * qnorm(0.975) * sqrt(drop(slope %*% covariance %*% slope)))
}

# `risks` gives the four groups' risks: neither factor, one, the other, both.
excess <- function(fit, risks, covariance = vcov(fit)) {
  of <- function(g, back = identity) delta(fit, function(b) g(risks(b)), covariance, back)
  list(
    RERI = of(function(r) (r[4] - r[3] - r[2] + r[1]) / r[1]),
    AP = of(function(r) (r[4] - r[3] - r[2] + r[1]) / r[4]),
    S = of(function(r) log((r[4] - r[1]) / (r[2] + r[3] - 2 * r[1])), exp)
  )
}

standardised <- function(fit, data, settings) function(b) sapply(settings, function(setting) {
  data[names(setting)] <- setting
  mean(plogis(model.matrix(delete.response(terms(fit)), data) %*% b))
})
corners <- function(names, first, second) {
  grid <- setNames(expand.grid(first, second), names)
  lapply(1:4, function(row) as.list(grid[row, ]))
}
contrast <- function(fit, risks) delta(fit, function(b) sum(risks(b) * c(1, -1, -1, 1)))

heart <- na.omit(example("heart-disease")[c("chd", "behaviour", "age", "smoker", "systolic", "cholesterol", "bmi", "years")])
heart <- transform(heart, chd = +(chd == "Yes"), A = +(behaviour == "Type A"), smoker = +(smoker == "Yes"))
adjusted <- c("A * smoker", "age", "systolic", "cholesterol", "bmi")
product <- c("A", "smoker", "A:smoker")
ratios <- function(b) exp(c(0, b["A"], b["smoker"], sum(b[product])))
from_epir <- function(fit) {
  found <- epi.interaction(fit, match(product, names(coef(fit))), "product")
  lapply(list(RERI = found$reri, AP = found$apab, S = found$s), function(row) unname(unlist(row)))
}
logistic <- glm(reformulate(adjusted, "chd"), binomial, heart, control = tight)
modified <- glm(reformulate(adjusted, "chd"), poisson, heart, control = tight)
cox <- coxph(reformulate(adjusted, "Surv(years, chd)"), heart)

# Two continuous variables, at their quartiles.
smooth <- glm(chd ~ systolic * age + A, binomial, heart, control = tight)
quartiles <- corners(c("systolic", "age"), quantile(heart$systolic, c(0.25, 0.75)), quantile(heart$age, c(0.25, 0.75)))

# A common outcome, so additive measures come from standardised risks.
births <- transform(example("birth-weight"), low = +(low == "Yes"), smoker = +(smoker == "Yes"), premature = +(premature == "Yes"))
common <- glm(low ~ smoker * premature + mother_weight, binomial, births, control = tight)
birth_risks <- standardised(common, births, corners(c("smoker", "premature"), 0:1, 0:1))
linear <- lm(birth_weight ~ smoker * race + mother_weight, transform(births, race = factor(race, c("White", "Black", "Other"))))
gaps <- c("smoker:raceBlack", "smoker:raceOther")

doctors <- transform(example("british-doctors"), smokes = +(smoking == "Smokers"), rank = as.integer(factor(age)))
even <- glm(deaths ~ smokes + age + offset(log(person_years)), poisson, doctors, control = tight)
trend <- glm(deaths ~ smokes + age + smokes:rank + offset(log(person_years)), poisson, doctors, control = tight)

screen <- sapply(c("age", "smoker", "systolic", "cholesterol", "bmi"), function(x) {
  plain <- stats::glm(chd ~ A + age + smoker + systolic + cholesterol + bmi, binomial, heart, control = tight)
  anova(plain, update(plain, paste(". ~ . + A:", x)), test = "LRT")[2, "Pr(>Chi)"]
})

save_reference(list(
  excess = list(
    logistic = from_epir(logistic), cox = from_epir(cox),
    risk_ratio = excess(modified, ratios, sandwich::sandwich(modified))
  ),
  ratio_of_ratios = delta(logistic, function(b) b["A:smoker"], back = exp),
  difference = contrast(logistic, standardised(logistic, heart, corners(c("A", "smoker"), 0:1, 0:1))),
  continuous = list(difference = contrast(smooth, standardised(smooth, heart, quartiles))),
  common = c(excess(common, birth_risks), list(difference = contrast(common, birth_risks))),
  linear = list(gaps = unname(cbind(coef(linear), confint(linear))[gaps, ]), p_value = drop1(linear, test = "F")["smoker:race", "Pr(>F)"]),
  doctors = list(
    p_value = pchisq(deviance(even), 4, lower.tail = FALSE),
    trend = delta(trend, function(b) b["smokes:rank"], back = exp),
    trend_p_value = anova(even, trend, test = "LRT")[2, "Pr(>Chi)"]
  ),
  screen = list(p_value = unname(screen), p_holm = unname(p.adjust(screen, "holm")))
), "interaction")

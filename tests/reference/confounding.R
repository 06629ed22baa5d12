# Confounding: mantelhaen.test, epiR, and refits with glm, lm and coxph.
source("tests/reference/common.R")
suppressMessages({ library(epiR); library(survival) })

three <- function(rows) unname(as.matrix(rows[, 1:3]))
limits <- function(row) c(three(row))
tested <- function(row) c(row$test.statistic, row$df, row$p.value)

# Exposed cases go top left.
two_by_two <- function(exposed, events, others, stratum) {
  table <- xtabs(cbind(events, others) ~ factor(exposed, c(TRUE, FALSE)) + stratum)
  as.table(aperm(table, c(1, 3, 2)))
}

pooled <- function(table, difference = "ARisk.mh.green") {
  exact <- mantelhaen.test(table)
  found <- suppressWarnings(epi.2by2(table, units = 1))$massoc.detail
  list(
    OR = unname(c(exact$estimate, exact$conf.int)), RR = limits(found$RR.mh.wald),
    RD = limits(found[[difference]]), crude_OR = limits(found$OR.crude.wald),
    p_values = c(exact$p.value, mantelhaen.test(table, correct = FALSE)$p.value),
    strata_OR = three(found$OR.strata.wald), strata_RR = three(found$RR.strata.wald),
    breslow_day = tested(found$bOR.homog), woolf_RR = tested(found$wRR.homog)
  )
}

kidney <- example("kidney-stones")
kidney$size <- factor(kidney$size, c("Small", "Large"))
whickham <- example("whickham")
sparse <- subset(input("11_sparse_strata"), site != "E")
heart <- na.omit(example("heart-disease")[c("chd", "behaviour", "age", "smoker", "systolic", "cholesterol", "bmi", "years")])
heart <- transform(heart, chd = chd == "Yes", A = as.numeric(behaviour == "Type A"))
heart$stratum <- interaction(heart$smoker, cut(heart$age, c(0, quantile(heart$age, 1:3 / 4), Inf)))

tables <- list(
  kidney = pooled(with(kidney, two_by_two(treatment == "Open surgery", successes, patients - successes, size))),
  whickham = pooled(with(whickham, two_by_two(smoking == "Smokers", deaths, women - deaths, age))),
  heart = pooled(with(heart, two_by_two(A == 1, +chd, 1 - chd, stratum)))
)
sparse_table <- with(sparse, two_by_two(exposed == 1, ill, 1 - ill, site))
sparse_test <- mantelhaen.test(sparse_table)

set.seed(4)
pairs <- data.frame(set = rep(1:40, each = 6), exposed = rep(c(0, 0, 0, 1, 1, 1), 40))
pairs$ill <- rbinom(240, 1, 0.3 + 0.2 * pairs$exposed)
small <- suppressWarnings(epi.2by2(with(pairs, two_by_two(exposed == 1, ill, 1 - ill, set)), units = 1))

doctors <- example("british-doctors")
rates <- epi.2by2(
  with(doctors, two_by_two(smoking == "Smokers", deaths, person_years, age)), "cohort.time", units = 1
)$massoc.detail
by_age <- glm(deaths ~ 0 + age + age:smoking + offset(log(person_years)), poisson, doctors, control = glm.control(1e-11))

births <- example("birth-weight")
additive <- lm(birth_weight ~ smoker + race, births)
separate <- lm(birth_weight ~ 0 + race + race:smoker, births)
own <- paste0("race", c("White", "Black", "Other"), ":smokerYes")

covariates <- c("age", "smoker", "systolic", "cholesterol", "bmi")
refitted <- function(terms) {
  fit <- glm(reformulate(c("A", terms), "chd"), binomial, heart, control = tight)
  risk <- sapply(0:1, function(a) mean(predict(fit, transform(heart, A = a), type = "response")))
  list(OR = exp(coef(fit)[["A"]]), RR = risk[2] / risk[1], marginal = exp(diff(qlogis(risk))))
}
cox <- function(terms) exp(coef(coxph(reformulate(c("A", terms), "Surv(years, chd)"), heart))[["A"]])
ordered <- covariates[order(-abs(sapply(covariates, function(x) refitted(x)$RR / refitted(NULL)$RR - 1)))]

share <- tapply(heart$smoker == "Yes", heart$A, mean)

save_reference(list(
  tables = tables,
  sparse = list(OR = unname(c(sparse_test$estimate, sparse_test$conf.int))),
  small_strata = list(ill = pairs$ill, RD = limits(small$massoc.detail$ARisk.mh.sato)),
  rates = list(IRR = limits(rates$IRR.mh.wald), IRD = limits(rates$ARate.mh.wald), strata = unname(exp(cbind(coef(by_age), confint.default(by_age)))[6:10, ])),
  means = list(
    pooled = unname(c(coef(additive)["smokerYes"], confint(additive)["smokerYes", ])),
    strata = unname(cbind(coef(separate), confint(separate))[own, ]),
    p_value = anova(additive, separate)[2, "Pr(>F)"]
  ),
  changes = list(
    crude = refitted(NULL), full = refitted(covariates), order = ordered,
    alone = lapply(ordered, refitted),
    removed = lapply(ordered, function(x) refitted(setdiff(covariates, x))),
    cumulative = lapply(seq_along(ordered), function(k) refitted(ordered[1:k])),
    cox_alone = sapply(covariates, cox, simplify = FALSE)
  ),
  smoking_smd = unname(diff(share) / sqrt(mean(share * (1 - share))))
), "confounding")

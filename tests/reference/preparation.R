# Preparation in R, and the raw line list and cohort that the tests prepare (epitools, GPL >= 2).
source("tests/reference/common.R")
data(oswego, wcgs, package = "epitools")
write.csv(oswego, "tests/inputs/oswego_raw.csv", row.names = FALSE)
raw <- c("age0", "height0", "weight0", "sbp0", "chol0", "ncigs0", "dibpat0", "chd69", "time169")
write.csv(wcgs[raw], "tests/inputs/wcgs_raw.csv", row.names = FALSE, quote = FALSE)

moment <- function(day, time) as.POSIXct(paste(day, time), "UTC", format = "%Y/%m/%d %I:%M %p")
onset <- moment(paste0("1940/", oswego$onset.date), oswego$onset.time)
meal <- moment("1940/4/18", oswego$meal.time)

wcgs$bmi <- 703 * wcgs$weight0 / wcgs$height0^2
bands <- function(x, cuts) as.vector(table(cut(x, c(-Inf, cuts, Inf), right = FALSE)))
adjusted <- glm(chd69 ~ dibpat0 + age0 + I(ncigs0 > 0) + sbp0 + chol0 + bmi, binomial, wcgs,
                control = tight)

save_reference(list(
  onset = format(sort(onset), "%Y-%m-%d %H:%M"),
  incubation = sort(as.numeric(difftime(onset, meal, units = "hours"))),
  age_bands = bands(wcgs$age0, c(40, 45, 55)),
  cholesterol_quarters = bands(wcgs$chol0, quantile(wcgs$chol0, 1:3 / 4, na.rm = TRUE)),
  mean_years = mean(wcgs$time169 / 365.25),
  odds_ratio = exp(coef(adjusted)[["dibpat0"]])
), "preparation")

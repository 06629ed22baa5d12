# Rebuilds the examples for the less common designs: Rscript data/build_families.R
save <- function(frame, name) {
  write.csv(frame, file.path("data", paste0(name, ".csv")), row.names = FALSE, na = "", quote = FALSE)
}
yes <- function(flag) ifelse(flag, "Yes", "No")

data(endometrial, package = "brglm2")
save(with(endometrial, data.frame(
  high_grade = yes(HG == 1), new_vessels = yes(NV == 1), pulsatility = PI, endometrium = EH
)), "endometrial-cancer")

data(muscatine, package = "geepack")
surveyed <- subset(muscatine, occasion == 1 & !is.na(obese))
save(aggregate(cbind(obese = numobese, children = 1) ~ sex + age, FUN = sum, transform(
  surveyed, sex = ifelse(gender == "F", "Girls", "Boys"), age = paste(base_age - 1, "to", base_age + 1)
)), "childhood-obesity")

save(with(aggregate(y ~ subject + trt + base + age, MASS::epil, sum), data.frame(
  seizures = y, weeks = 8, treatment = ifelse(trt == "placebo", "Placebo", "Progabide"), before = base, age
)), "epilepsy")

data(mammoexp, package = "TH.data")
save(with(mammoexp, data.frame(
  mammogram = c("Never", "Within a year", "Over a year ago")[ME], family_history = HIST, taught = BSE, doubt = PB
)), "mammography")

data(respdis, package = "geepack")
save(with(respdis, data.frame(
  status = c("Poor", "Good", "Excellent")[y4], treatment = ifelse(trt == 1, "Active treatment", "Placebo")
)), "respiratory-trial")

times <- function(count) c("None", "One", "Two or more")[count + 1]
save(with(datasets::infert, data.frame(
  set = stratum, infertile = yes(case == 1), miscarriages = times(spontaneous), induced = times(induced), age, parity
)), "infertility")

data(ohio, package = "geepack")
save(with(ohio, data.frame(
  child = id + 1, age = age + 9, wheeze = yes(resp == 1), smoking = yes(smoke == 1)
)), "wheeze")

save(with(MASS::gehan, data.frame(
  relapse = yes(cens == 1), weeks = time, treatment = ifelse(treat == "control", "Control", "Mercaptopurine")
)), "leukaemia")

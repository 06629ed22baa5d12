# Rebuilds examples from the R packages that publish them: Rscript data/build.R
save <- function(frame, name) {
  write.csv(frame, file.path("data", paste0(name, ".csv")), row.names = FALSE, na = "", quote = FALSE)
}
yes <- function(flag) ifelse(flag, "Yes", "No")

data(wcgs, package = "epitools")
save(with(wcgs, data.frame(
  chd = yes(chd69 == 1), behaviour = ifelse(dibpat0 == 1, "Type A", "Type B"), age = age0,
  smoker = yes(ncigs0 > 0), cigarettes = ncigs0, systolic = sbp0, diastolic = dbp0,
  cholesterol = chol0, bmi = round(703 * weight0 / height0^2, 6), arcus = yes(arcus0 == 1),
  years = round(time169 / 365.25, 6)
)), "heart-disease")

save(with(MASS::birthwt, data.frame(
  low = yes(low == 1), smoker = yes(smoke == 1), age, mother_weight = lwt,
  race = c("White", "Black", "Other")[race], premature = yes(ptl > 0), hypertension = yes(ht == 1),
  irritability = yes(ui == 1), visits = c("None", "One", "Two or more")[pmin(ftv, 2) + 1],
  birth_weight = bwt
)), "birth-weight")

save(with(boot::breslow, data.frame(
  age = c("35-44", "45-54", "55-64", "65-74", "75-84")[as.integer(age)],
  smoking = ifelse(smoke == 1, "Smokers", "Non-smokers"), deaths = y, person_years = n
)), "british-doctors")

save(with(subset(survival::colon, etype == 2), data.frame(
  died = yes(status == 1), years = round(time / 365.25, 6),
  treatment = c("Observation", "Levamisole", "Levamisole + 5-FU")[rx], age,
  sex = ifelse(sex == 1, "Male", "Female"), nodes, obstruction = yes(obstruct == 1),
  differentiation = c("Well", "Moderate", "Poor")[differ],
  spread = c("Submucosa", "Muscle", "Serosa", "Nearby structures")[extent]
)), "colon-cancer")

save(with(as.data.frame(Seatbelts), data.frame(
  month = seq(as.Date("1969-01-01"), by = "month", length.out = 192), drivers_killed = DriversKilled,
  drivers, front, rear, distance = kms, petrol_price = round(PetrolPrice, 9)
)), "seat-belts")

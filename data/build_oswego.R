# Rebuilds the church supper example from epitools: Rscript data/build_oswego.R
data(oswego, package = "epitools")
yes <- function(answer) c(Y = "Yes", N = "No")[answer]
moment <- function(day, clock) as.POSIXct(paste0("1940/", day, " ", clock), "UTC", "%Y/%m/%d %I:%M %p")
written <- function(time) format(time, "%Y-%m-%d %H:%M")

onset <- moment(oswego$onset.date, oswego$onset.time)
meal <- moment("4/18", oswego$meal.time)
foods <- lapply(oswego[8:21], yes)
names(foods) <- gsub(".", "_", names(foods), fixed = TRUE)
guests <- data.frame(
  ill = yes(oswego$ill), onset = written(onset), meal = written(meal),
  incubation = as.numeric(onset - meal, units = "hours"), age = oswego$age,
  sex = c(F = "Female", M = "Male")[oswego$sex], foods, row.names = NULL
)
write.csv(guests[order(oswego$id), ], "data/oswego.csv", row.names = FALSE, na = "", quote = FALSE)

# Rebuilds flu-2009 from the R package that publishes it: Rscript data/build_outbreaks.R
data(Flu2009, package = "EpiEstim")
onsets <- with(Flu2009$incidence, data.frame(date = dates, cases = I))
write.csv(onsets, file.path("data", "flu-2009.csv"), row.names = FALSE, quote = FALSE)

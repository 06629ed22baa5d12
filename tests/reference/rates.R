# Rates, ratios and small areas. It also writes the raw files that the tests read.
source(file.path("tests", "reference", "common.R"))
suppressMessages({library(Epi); library(epitools); library(surveillance)})
raw <- function(name) file.path("tests", "inputs", "rates", name)
exact <- function(observed, expected) with(poisson.test(observed, expected), unname(c(estimate, conf.int)))

data(testisDK)
write.csv(testisDK, raw("testis.csv"), row.names = FALSE)
bands <- aggregate(cbind(D, Y) ~ band + P, transform(testisDK, band = A %/% 5), sum)
segi <- c(120, 100, 90, 90, 80, 80, 60, 60, 60, 60, 50, 40, 40, 30, 20, 10, 5, 5)
european <- c(50, 55, 55, 55, 60, 60, 65, 70, 70, 70, 70, 65, 60, 55, 50, 40, 25, 25)
last <- subset(bands, P == 1996)
early <- aggregate(cbind(D, Y) ~ band, subset(bands, P %in% 1970:1979), sum)
direct <- function(rows, standard, ...) unname(1e5 * ageadjust.direct(rows$D, rows$Y, stdpop = standard, ...))
expected <- sum(last$Y * early$D / early$Y)

# Fay (1999), Biometrics 55:1273.
parts <- function(rows, extra) {
  w <- segi / sum(segi) / rows$Y
  c(rate = sum(w * rows$D) + extra * max(w), variance = sum(w^2 * rows$D) + extra * max(w)^2)
}
limit <- function(p, a, b) unname(a[1] / b[1] * qf(p, 2 * a[1]^2 / a[2], 2 * b[1]^2 / b[2]))
testis <- list(
  by_year = t(sapply(split(bands, bands$P), direct, segi)),
  european = direct(last, european, conf.level = 0.9),
  aged_15_to_44 = direct(last[4:9, ], segi[4:9]),
  crude = 1e5 * exact(sum(last$D), sum(last$Y)),
  by_age = 1e5 * t(mapply(exact, last$D, last$Y)),
  expected = expected, smr = exact(sum(last$D), expected),
  crude_ratio = exact(c(sum(last$D), sum(early$D)), c(sum(last$Y), sum(early$Y))),
  ratio = c(direct(last, segi)[2] / direct(early, segi)[2],
    limit(0.025, parts(last, 0), parts(early, 1)), limit(0.975, parts(last, 1), parts(early, 0))))

places <- function(o, population) {
  e <- sum(o) * population / sum(population)
  nb <- MASS::glm.nb(o ~ offset(log(e)), control = glm.control(1e-12, 100))
  shape <- nb$theta; rate <- shape / exp(coef(nb)[[1]])
  z <- 2 * (sqrt(o) - sqrt(e)); edge <- quantile(z, c(0.1, 0.9))
  dispersion <- mean(pmin(pmax(z, edge[1]), edge[2])^2)
  lapply(list(expected = e, smr = t(mapply(exact, o, e)), shape = shape, rate = rate, dispersion = dispersion,
    smoothed = cbind((o + shape) / (e + rate), qgamma(0.025, o + shape, e + rate), qgamma(0.975, o + shape, e + rate)),
    plain = (ppois(o - 1, e, lower.tail = FALSE) < 0.001) - (ppois(o, e) < 0.001),
    widened = sign(z) * (abs(z) > qnorm(0.999) * sqrt(dispersion))), unname)
}

data(measlesWeserEms)
counts <- observed(measlesWeserEms); map <- measlesWeserEms@map
cases <- data.frame(week = c(row(counts)), district = colnames(counts)[col(counts)])[rep(seq_along(counts), counts), ]
write.csv(cases, raw("measles.csv"), row.names = FALSE)
write.csv(data.frame(code = row.names(map), POPULATION = map$POPULATION), raw("districts.csv"), row.names = FALSE)
feature <- function(shape, name) list(type = "Feature", properties = list(AGS = shape@ID, GEN = name),
  geometry = list(type = "MultiPolygon", coordinates = list(lapply(shape@Polygons, function(ring) ring@coords))))
islands <- function(f, shape) {
  is_hole <- sapply(shape@Polygons, slot, "hole")
  f$geometry$coordinates <- unname(split(f$geometry$coordinates[[1]], cumsum(!is_hole)))
  f
}
features <- Map(islands, Map(feature, map@polygons, as.character(map$GEN)), map@polygons)
writeLines(jsonlite::toJSON(list(type = "FeatureCollection", features = unname(features)), auto_unbox = TRUE, digits = 4), raw("districts.geojson"))

infants <- aggregate(cbind(deaths, births) ~ county, example("infant-deaths"), sum)
save_reference(list(testis = testis, measles = places(colSums(counts), map$POPULATION),
  infants = c(places(infants$deaths, infants$births), list(county = infants$county))), "rates")

# Reference figures for time series: Rscript tests/reference/trends.R
source("tests/reference/common.R")
library(sandwich)

d <- transform(example("seat-belts"), t = (0:191) / 12, season = factor(rep(1:12, 16)), law = rep(0:1, c(169, 23)))
d$since <- pmax(0, d$t - 169 / 12)
limits <- function(fit, weights, back = exp, V = NeweyWest(fit, lag = 4, prewhite = FALSE), df = Inf) {
  contrast <- replace(0 * coef(fit), names(weights), weights)
  back(sum(contrast * coef(fit)) + c(0, -1, 1) * qt(0.975, df) * sqrt(drop(contrast %*% V %*% contrast)))
}
count <- function(formula, rows = d) glm(formula, quasipoisson, rows, control = tight)
autoregressive <- function(rows, y = rows$drivers_killed) {
  rows$y <- y
  fit <- count(y ~ t + season + law, rows)
  X <- model.matrix(fit) * sqrt(fitted(fit))
  month <- round(12 * rows$t)
  r <- residuals(fit, "pearson")
  gls <- function(p) {
    shape <- if (p[2] > 0) nlme::corExp(c(-1 / log(p[1]), p[2]), ~month, nugget = TRUE, fixed = TRUE) else nlme::corAR1(p[1], ~month, fixed = TRUE)
    nlme::gls(r ~ X - 1, data.frame(r, X = I(X), month), shape)
  }
  deviance <- function(p) if (min(p) < 0 || max(p) > 0.99) Inf else -2 * as.numeric(logLik(gls(p)))
  brief <- optimize(function(rho) deviance(c(rho, 0)), c(0, 0.99), tol = 1e-9)
  slow <- optim(c(0.8, 0.6), deviance, control = list(reltol = 1e-15))
  p <- if (slow$value < brief$objective) slow$par else c(brief$minimum, 0)
  correlation <- (1 - p[2]) * p[1]^abs(outer(month, month, "-")) + p[2] * diag(length(month))
  influence <- X %*% solve(crossprod(X))
  V <- gls(p)$sigma^2 * t(influence) %*% correlation %*% influence
  limits(fit, c(law = 1), V = V, df = max(3, fit$df.residual / (1 + 2 / (1 - p[1]^2))))
}

plain <- count(drivers_killed ~ t + season + law)
sloped <- count(drivers_killed ~ t + season + law + since)
d$earlier_price <- c(NA, head(d$petrol_price, -1))
lagged <- count(drivers_killed ~ t + season + petrol_price + earlier_price)
placebo <- sapply(37:147, function(first) {
  rows <- transform(head(d, first + 22), law = as.numeric(seq_along(t) >= first))
  limits(count(drivers_killed ~ t + season + law, rows), c(law = 1))
})

save_reference(list(
  step = limits(plain, c(law = 1)), yearly = limits(plain, c(t = 1)),
  dispersion = summary(plain)$dispersion,
  autocorrelation = acf(residuals(plain, "pearson"), plot = FALSE)$acf[2],
  sloped_step = limits(sloped, c(law = 1)), slope = limits(sloped, c(since = 1)),
  quadratic = limits(count(drivers_killed ~ t + I(t^2) + season + law), c(law = 1)),
  rate = limits(count(drivers_killed ~ t + season + law + offset(log(distance))), c(law = 1)),
  measurement = limits(lm(drivers_killed ~ t + season + law, d), c(law = 1), identity),
  control = limits(lm(log(front / rear) ~ t + season + law, d), c(law = 1)),
  lags = limits(lagged, c(petrol_price = 0.02, earlier_price = 0.02)),
  short = autoregressive(tail(d, 120)), gaps = autoregressive(tail(d, 120)[-c(5, 6, 40), ]), long = autoregressive(d),
  drifting = autoregressive(d[-c(5, 6, 40), ], d$front[-c(5, 6, 40)]),
  next_month = unname(predict(plain, data.frame(t = 16, season = factor(1, 1:12), law = 1), type = "response")),
  placebo = list(dates = ncol(placebo), clear = sum(placebo[2, ] > 1 | placebo[3, ] < 1), mean = mean(placebo[1, ]))
), "trends")

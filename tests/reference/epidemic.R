source("tests/reference/common.R")
library(deSolve)

# The textbook compartments, with the unvaccinated (U) and vaccine failures (F) kept apart.
slopes <- function(day, state, p) with(c(as.list(state), p), {
  force <- beta * contacts * I / N
  onsets <- if (sigma > 0) sigma * E else force * (U + F)
  doses <- if (vaccinating) rate / (1 - rate * (day - from)) * U else 0
  list(c(
    -force * U - doses, -force * F + (1 - efficacy) * doses, force * (U + F) - onsets,
    onsets - gamma * removal * I, gamma * removal * I + efficacy * doses,
    force * (U + F), share * onsets - H / stay
  ))
})

# `changes` lists the parameters that change on each day; the solver restarts there.
run <- function(days, first, immune = 0, changes = list(), ...) {
  p <- modifyList(
    list(contacts = 1, removal = 1, sigma = 0, vaccinating = FALSE, efficacy = 0, share = 0, stay = 1),
    list(...)
  )
  rest <- p$N - first
  state <- c(U = rest * (1 - immune), F = 0, E = 0, I = first, R = rest * immune, C = 0, H = 0)
  edges <- c(0, as.numeric(names(changes)), days)
  path <- rbind(c(time = 0, state))
  for (k in seq_len(length(edges) - 1)) {
    if (k > 1) p <- modifyList(p, changes[[k - 1]])
    times <- unique(c(edges[k], ceiling(edges[k]):floor(edges[k + 1]), edges[k + 1]))
    part <- ode(state, times, slopes, p, rtol = 1e-12, atol = ifelse(names(state) == "I", 1e-30, 1e-10))
    state <- part[nrow(part), -1]
    path <- rbind(path, part[-1, , drop = FALSE])
  }
  with(as.data.frame(path[path[, "time"] %% 1 == 0, ]), list(
    susceptible = U + F, exposed = E, infected = I, removed = R,
    new_infections = c(0, diff(C)), in_hospital = H
  ))
}

trajectories <- list(
  sir = run(120, 10, N = 1e5, beta = 0.5, gamma = 0.25)[c(1, 3:5)],
  rebound = run(30, 1, N = 763, beta = 1.669, gamma = 0.4435,
                changes = list("3" = list(contacts = 0.25), "10" = list(contacts = 1)))[c(1, 3:5)],
  long_lockdown = run(200, 5, N = 1e6, beta = 1.5, gamma = 0.5,
                      changes = list("5" = list(contacts = 0), "105" = list(contacts = 1)))[c(1, 3)],
  everything = run(
    150, 20, immune = 0.1, N = 5e4, beta = 0.9, gamma = 0.25, sigma = 1 / 3, share = 0.05, stay = 8,
    changes = list(
      "10" = list(vaccinating = TRUE, from = 10, rate = 0.008, efficacy = 0.7),
      "20" = list(contacts = 0.6), "30" = list(removal = 1 / 0.75), "50" = list(contacts = 1),
      "72.5" = list(vaccinating = FALSE), "80" = list(removal = 1)
    )
  )
)

school <- example("boarding-school")
in_bed <- function(log_r0, log_gamma) {
  run(14, 1, N = 763, beta = exp(log_r0 + log_gamma), gamma = exp(log_gamma))$infected[-1]
}
counted <- school$in_bed
squares <- nls(counted ~ in_bed(a, b), start = list(a = 1.3, b = -0.8),
               control = nls.control(tol = 1e-6, nDcentral = TRUE))
# HC3 errors, widened for the lag-one correlation of the negative binomial's deviance residuals.
jacobian <- squares$m$gradient()
means <- c(fitted(squares))
sandwiched <- sandwich::vcovHC(lm(c(residuals(squares)) ~ jacobian - 1), type = "HC3")
size <- exp(optimize(function(x) {
  information <- crossprod(jacobian / sqrt(means + means^2 / exp(x)))
  log(det(information)) / 2 - sum(dnbinom(counted, mu = means, size = exp(x), log = TRUE))
}, c(-4, 14), tol = 1e-9)$minimum)
deviances <- MASS::negative.binomial(size)$dev.resids(counted, means, 1)
runs <- acf(sign(counted - means) * sqrt(deviances), plot = FALSE)$acf[2]
runs <- min(runs + 2 * (1 + runs) / 14, 0.9)
widening <- qt(0.975, 5) * sqrt((1 + runs) / (1 - runs))
margins <- function(value, contrast) {
  exp(value + c(0, -1, 1) * widening * sqrt(c(contrast %*% sandwiched %*% contrast)))
}
logs <- unname(coef(squares))
likeliest <- optim(c(1.2, -0.6, 2), function(x) {
  -sum(dnbinom(counted, mu = in_bed(x[1], x[2]), size = exp(x[3]), log = TRUE))
}, control = list(reltol = 1e-14, maxit = 2000))$par

flu <- example("flu-2009")
data(Flu2009, package = "EpiEstim")
rt <- function(width, method, ...) {
  starts <- 2:(nrow(flu) - width + 1)
  config <- EpiEstim::make_config(list(t_start = starts, t_end = starts + width - 1, ...))
  found <- suppressWarnings(EpiEstim::estimate_R(flu$cases, method, config = config))$R
  list(day = found$t_end, estimate = found[["Mean(R)"]],
       conf_low = found[["Quantile.0.025(R)"]], conf_high = found[["Quantile.0.975(R)"]])
}
day <- 1:17

save_reference(list(
  trajectories = trajectories,
  least_squares = list(r0 = margins(logs[1], 1:0), beta = margins(sum(logs), c(1, 1)),
                       gamma = margins(logs[2], 0:1)),
  negative_binomial = list(r0 = exp(likeliest[1]), gamma = exp(likeliest[2])),
  growth = unname(coef(MASS::glm.nb(flu$cases[day + 10] ~ day, control = tight))[2]),
  rt = list(
    given = rt(7, "non_parametric_si", si_distr = Flu2009$si_distr),
    gamma = rt(3, "parametric_si", mean_si = 4.7, std_si = 2.9)
  )
), "epidemic")

# Shared by the scripts that write reference figures. Run each from the repository's root.
tight <- glm.control(epsilon = 1e-14, maxit = 100)

# glm reports the covariance of its last step but one, so fit again from the solution.
glm <- function(...) {
  call <- match.call(stats::glm)
  call[[1]] <- quote(stats::glm)
  call$start <- coef(eval.parent(call))
  eval.parent(call)
}

example <- function(name) read.csv(file.path("data", paste0(name, ".csv")), na.strings = "")
input <- function(name) read.csv(file.path("tests", "inputs", paste0(name, ".csv")), na.strings = "")

save_reference <- function(figures, name) {
  json <- jsonlite::toJSON(figures, auto_unbox = TRUE, digits = I(12), na = "null", pretty = TRUE)
  writeLines(json, file.path("tests", "reference", paste0(name, ".json")))
}

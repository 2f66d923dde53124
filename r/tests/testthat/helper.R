# Small tables earn warnings. The tests that are about a warning call slabnet() itself.
quiet <- function(code) suppressWarnings(code, "slabnet_warning")

fit <- function(..., seed = 1) {
  call <- match.call()
  call[[1]] <- quote(slabnet)
  call$seed <- seed
  call$effort <- "quick"
  quiet(eval(call, parent.frame()))
}

# The closed-form kernel takes a moment, which suits the tests of what reaches the library.
sketch <- function(...) {
  call <- match.call()
  call[[1]] <- quote(fit)
  call[c("method", "keep_rows")] <- list("kernel", TRUE)
  eval(call, parent.frame())
}

roles <- function(model) with(summary(model)$columns, stats::setNames(role, name))

expect_refusal <- function(code, message) testthat::expect_error(code, message, class = "slabnet_error")

# Numbers have three decimals, so that a CSV file holds them exactly.
make_houses <- function(rows, seed) {
  set.seed(seed)
  houses <- data.frame(
    area = round(stats::runif(rows, 40, 160), 3),
    district = factor(sample(c("hills", "centre", "docks"), rows, TRUE), c("hills", "centre", "docks")),
    garden = stats::runif(rows) < 0.5,
    sold = as.Date("2020-01-01") + sample(700, rows, TRUE),
    noise = round(stats::rnorm(rows), 3)
  )
  mean <- 2 * houses$area + 60 * (houses$district == "centre") + 30 * houses$garden
  houses$price <- round(mean + stats::rnorm(rows, sd = 10), 3)
  houses$noise[seq(5, rows, by = 10)] <- NA
  houses
}

houses <- make_houses(200, 1)
fresh <- make_houses(300, 2)
delayedAssign("model", fit(price ~ ., houses, keep = "garden"))

# Runs `code` in a new R process, and gives what it prints.
in_new_process <- function(code) {
  script <- tempfile(fileext = ".R")
  writeLines(c("library(slabnet)", deparse(code)), script)
  libraries <- paste0("R_LIBS=", shQuote(paste(.libPaths(), collapse = ":")))
  system2(file.path(R.home("bin"), "Rscript"), shQuote(script), stdout = TRUE, env = c(libraries, "R_TESTS="))
}

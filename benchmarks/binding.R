# What the R package adds to the library's time, for a fit and for 100,000 predictions. It needs Linux.
#
# The library works on threads of its own, and all that the package does is on R's. So one call gives both
# times, which matters because two fits differ by more than the binding costs.

library(slabnet)

# Friedman's function in each container. A mixed one has a factor, text, a logical and dates.
tables <- function(rows, columns = 20) {
  x <- matrix(runif(rows * columns), rows, dimnames = list(NULL, paste0("x", seq_len(columns))))
  y <- 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5] + rnorm(rows)
  mixed <- numbers <- as.data.frame(x)
  mixed$x4 <- cut(x[, 4], 0:8 / 8, letters[1:8])
  mixed$x5 <- as.Date("2020-01-01") + floor(1000 * x[, 5])
  mixed$x6 <- ifelse(x[, 6] > 0.5, "yes", "no")
  mixed$x7 <- x[, 7] > 0.5
  list(x = list(Matrix = x, `Data frame, numbers` = numbers, `Data frame, mixed` = mixed), y = y)
}

# The CPU seconds of all threads, and of R's own.
clocks <- function() {
  own <- scan(sprintf("/proc/self/task/%d/schedstat", Sys.getpid()), quiet = TRUE)[1] / 1e9
  c(whole = sum(proc.time()[1:2]), own = own)
}

# The library's seconds, the package's, and the ratio of the whole to the library's, over `rounds` calls.
timed <- function(call, rounds) {
  before <- clocks()
  for (round in seq_len(rounds)) suppressWarnings(call())
  spent <- (clocks() - before) / rounds
  native <- spent[["whole"]] - spent[["own"]]
  sprintf("%.2f s | %.0f ms | %.3f", native, 1e3 * spent[["own"]], spent[["whole"]] / native)
}

set.seed(0)
training <- tables(5000)
new <- tables(100000)
cat("| Input | Native fit | Added by R | Ratio | Native predictions | Added by R | Ratio |\n")
cat("|---|---|---|---|---|---|---|\n")
for (name in names(training$x)) {
  x <- training$x[[name]]
  y <- training$y
  fit <- timed(rounds = 1, function() {
    model <<- if (is.matrix(x)) slabnet(x, y, threads = 1) else slabnet(y ~ ., cbind(x, y), threads = 1)
  })
  predictions <- timed(rounds = 10, function() predict(model, new$x[[name]], threads = 1))
  cat("|", name, "|", fit, "|", predictions, "|\n")
}

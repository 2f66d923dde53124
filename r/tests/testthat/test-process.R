test_that("a fit and a prediction work after a fork", {
  expected <- predict(model, houses)
  work <- function(child) list(fit(price ~ ., houses, keep = "garden")$bytes, predict(model, houses))
  expect_identical(parallel::mclapply(1:2, work, mc.cores = 2), rep(list(list(model$bytes, expected)), 2))
})

test_that("an interrupt is R's own, and ends the fit's threads", {
  skip_if_not(dir.exists("/proc/self/task"))
  said <- in_new_process(quote({
    threads <- function() length(dir("/proc/self/task"))
    before <- threads()
    rows <- as.data.frame(matrix(runif(40000), 2000))
    # Unless it is stopped, a fit this wide takes far longer than the wait below.
    long <- function() slabnet(V1 ~ ., rows, effort = "thorough", width = 400, threads = 1, verbose = TRUE)
    interrupt <- function(message) {
      tools::pskill(Sys.getpid(), tools::SIGINT)
      invokeRestart("muffleMessage")
    }
    tryCatch(withCallingHandlers(long(), message = interrupt), interrupt = function(it) cat("interrupted\n"))
    for (turn in 1:600) if (threads() > before) Sys.sleep(0.1)
    cat(threads() - before, class(suppressWarnings(slabnet(V1 ~ V2, rows[1:50, ], method = "kernel"))), "\n")
  }))
  expect_identical(said, c("interrupted", "0 slabnet "))
})

test_that("progress comes as messages, if it is asked for", {
  expect_match(capture_messages(fit(price ~ area, houses[1:40, ], verbose = TRUE)), "^note: ", all = FALSE)
  expect_silent(sketch(price ~ area, houses, verbose = FALSE))
  display <- new_display(TRUE, has_bar = TRUE)
  expect_message(display$update(list(stage = "sampling", done = 0.5)), "sampling +\\[={15} {15}\\] +50%")
  expect_message(display$clear(), "^\r +\r$")
})

test_that("a code past the levels is refused", {
  broken <- list(area = list(kind = "text", cells = 2L, levels = "only one"))
  expect_refusal(ask("predict", model, broken), "area.*has the code")
})

test_that("a panic is an error, and R goes on", {
  expect_refusal(native("panic", list()), "a fault in slabnet.*asked to panic")
  expect_length(predict(model, houses), 200)
})

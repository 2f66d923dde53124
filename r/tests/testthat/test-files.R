test_that("a model survives saveRDS and a new process", {
  half <- function(x) x / 2
  computed <- sketch(price ~ half(area) + district, houses)
  file <- tempfile()
  saveRDS(list(model, computed, houses), file)
  in_new_process(bquote({
    saved <- readRDS(.(file))
    saveRDS(lapply(saved[1:2], predict, saved[[3]]), .(file))
  }))
  expect_identical(readRDS(file), list(predict(model, houses), predict(computed, houses)))
})

test_that("a saved model holds no training row, wherever it was fitted", {
  rows <- transform(houses, secret = "the patient's name")
  inside <- function(rows) {
    half <- function(x) {
      rows <- x / 2
      rows
    }
    lists <- as.list(rows)
    formula <- log(lists$price) ~ half(area)
    quiet(do.call(slabnet, list(formula, rows, weights = rows$area, effort = "quick")))
  }
  saved <- serialize(inside(rows), NULL)
  expect_length(grepRaw("patient", saved, fixed = TRUE), 0)
  expect_length(grepRaw(writeBin(rows$area[1:3], raw(), endian = "big"), saved, fixed = TRUE), 0)
})

test_that("a file reads back, and a bad one is refused", {
  file <- tempfile("a --seed 1")
  write_slab(model, file)
  expect_identical(predict(read_slab(file), houses), predict(model, houses))
  writeBin(model$bytes[1:500], file)
  expect_refusal(read_slab(file), "a --seed 1")
  expect_refusal(read_slab(tempfile()), "cannot read")
  expect_warning(write_slab(sketch(price ~ area, houses), file), "the model holds", class = "slabnet_warning")
})

# The repository's ./test names both programs.
run <- function(variable, ...) {
  testthat::skip_if(!nzchar(Sys.getenv(variable)), paste(variable, "is not set"))
  # R's own search path can give Python another build's libpython.
  system2(Sys.getenv(variable), shQuote(c(...)), stdout = TRUE, stderr = FALSE, env = "LD_LIBRARY_PATH=")
}
csv <- tempfile(fileext = ".csv")
utils::write.csv(houses, csv, row.names = FALSE, na = "")

test_that("the command fits the same model, and each reads the other's file", {
  ours <- tempfile()
  theirs <- tempfile()
  run("SLABNET", "fit", csv, "--target=price", "--keep=garden", "--effort=quick", "--seed=1", "--out", theirs)
  expect_identical(predict(read_slab(theirs), houses), predict(model, houses))
  write_slab(model, ours)
  expected <- predict(model, houses, interval = "prediction", spread = TRUE)
  expect_equal(utils::read.csv(text = run("SLABNET", "predict", ours, csv)), expected, tolerance = 1e-5)

  run("SLABNET", "fit", csv, "--target=garden", "--effort=quick", "--seed=1", "--out", theirs)
  classes <- fit(garden ~ ., houses)
  expect_identical(predict(read_slab(theirs), houses, type = "prob"), predict(classes, houses, type = "prob"))
})

test_that("Python fits the same model, and each reads the other's file", {
  ours <- tempfile()
  theirs <- tempfile()
  write_slab(model, ours)
  script <- "
import sys, pandas, slabnet
csv, ours, theirs = sys.argv[1:]
X = pandas.read_csv(csv, parse_dates=['sold'])
y = X.pop('price')
slabnet.SlabRegressor(keep='garden', effort='quick', random_state=1).fit(X, y).save(theirs)
print(*slabnet.load(ours).predict(X), sep='\\n')
"
  expect_equal(as.double(run("SLABNET_PYTHON", "-c", script, csv, ours, theirs)), predict(model, houses))
  expect_identical(predict(read_slab(theirs), houses), predict(model, houses))
})

test_that("every option of the library is an argument", {
  settings <- setdiff(names(summary(model)$settings), c("targets", "weight"))
  expect_identical(setdiff(c(settings, "weights", "threads"), slabnet_options()$argument), character())
  expect_false(any(grepl("--", slabnet_options()$help)))
  given <- sketch(price ~ ., houses, ignore = c(sold, noise), missing = c(-999, 1e5), penalty = 1 / 3)
  expected <- list(ignore = list("sold", "noise"), missing = list("-999", "100000"), penalty = 1 / 3)
  expect_identical(summary(given)$settings[names(expected)], expected)
})

test_that("weights are a column, a name, an expression or a vector", {
  rows <- transform(houses[c("area", "price")], w = rep(1:2, 100))
  expected <- sketch(price ~ ., rows, weights = w)
  expect_identical(roles(expected)[["w"]], "weight")
  expect_identical(sketch(price ~ area, rows, weights = "w")$bytes, expected$bytes)
  expect_identical(sketch(price ~ ., rows, weights = rows$w)$bytes, expected$bytes)
  expect_equal(predict(sketch(price ~ area, rows, weights = 4 * w), rows), predict(expected, rows))
  expect_equal(predict(sketch(rows[1], rows$price, weights = rep(1:2, 100)), rows), predict(expected, rows))
  expect_false(identical(predict(sketch(price ~ area, rows), rows), predict(expected, rows)))
  expect_identical(roles(sketch(price ~ area + w, rows, weights = w))[["w"]], "input")
  expect_refusal(slabnet(price ~ area, rows, weights = 1:3), "`weights` must name a column or have a value")
  expect_refusal(slabnet(price ~ area, rows, weights = "v"), '`weights`: there is no column "v"')
})

test_that("repeats add evidence, and weights do not", {
  counts <- as.data.frame(Titanic)
  width <- function(found) with(predict(found, counts, interval = "confidence"), mean(upper_Yes - lower_Yes))
  # The rows stand for 2,201 people.
  cases <- fit(Survived ~ ., counts, repeats = Freq)
  expect_lt(width(cases), 0.6 * width(fit(Survived ~ ., counts, weights = Freq)))
})

test_that("set.seed governs a fit that names no seed", {
  drawn <- function(seed) {
    set.seed(seed)
    quiet(slabnet(price ~ area, houses[1:40, ], effort = "quick"))$bytes
  }
  expect_identical(drawn(1), drawn(1))
  expect_false(identical(drawn(1), drawn(2)))
  state <- .Random.seed
  sketch(price ~ area, houses, seed = 3e9)
  expect_identical(.Random.seed, state)
})

test_that("errors and warnings name arguments, not flags", {
  error <- expect_refusal(slabnet(price ~ ., houses, link_penalty = 1), '`link_penalty` .* method = "sample"')
  expect_identical(error$argument, "link_penalty")
  expect_refusal(slabnet(price ~ ., houses, efort = "quick"), 'no argument "efort"; the nearest are "effort"')
  expect_refusal(slabnet(price ~ ., houses, effort = c("quick", "thorough")), "`effort`: give one value")
  expect_refusal(slabnet(price ~ ., houses, subset = area > 50), 'no argument "subset"')
  expect_refusal(slabnet(price ~ ., houses, seed = 1.5), "`seed`")
  expect_refusal(slabnet(price ~ ., houses, "quick"), "by name")
  expect_refusal(slabnet(price ~ area, houses, keep = "noise"), "not in the formula")
  for (family in list("poisson", poisson, poisson())) {
    expect_refusal(slabnet(price ~ ., houses, family = family), 'use family = "count"')
  }
  leaky <- data.frame(houses[c("price", "area")], "copy --raw" = houses$price^2, check.names = FALSE)
  quiet(expect_warning(slabnet(price ~ ., leaky, method = "kernel"), '"copy --raw".*`ignore`'))
})

test_that("the version is the library's", {
  expect_identical(as.character(utils::packageVersion("slabnet")), native("constants")$version)
})

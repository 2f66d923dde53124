test_that("every kind of table gives the same model", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("tibble")
  frame <- data.frame(area = houses$area, garden = as.double(houses$garden), noise = houses$noise)
  x <- as.matrix(frame)
  price <- houses$price
  expected <- sketch(price ~ ., cbind(frame, price))
  for (table in list(frame, tibble::as_tibble(frame), x, Matrix::Matrix(x, sparse = TRUE))) {
    found <- sketch(x = table, y = price)
    expect_identical(found$bytes, expected$bytes)
    expect_identical(predict(found, table), predict(expected, frame))
  }
  unnamed <- sketch(unname(x), price)
  expect_identical(predict(unnamed, unname(x)), predict(expected, frame))
  expect_identical(predict(sketch(price ~ x), list(x = x)), predict(expected, frame))
  expect_refusal(predict(unnamed, unname(x[, 1:2])), "2 columns without names, and the model has 3")
  expect_refusal(slabnet(Matrix::sparseMatrix(1, 1, dims = c(200, 5e6)), price), "would take 8 GB")
})

test_that("types mean what they do in R", {
  typed <- with(houses, data.frame(
    price, sold, garden, code = factor(round(area / 40)), wait = as.difftime(area, units = "days"),
    moment = as.POSIXct("2021-03-01", tz = "America/New_York") + 20000 * area,
    land = ifelse(garden, "NA", "EU")
  ))
  found <- sketch(price ~ ., typed)
  expect_identical(summary(found)$columns$kind, c(NA, "time", "text", "text", "number", "time", "text"))
  restated <- typed
  units(restated$wait) <- "hours"
  restated$moment <- as.POSIXlt(typed$moment, tz = "Asia/Tokyo")
  expect_equal(predict(found, restated), predict(found, typed))
  expect_match(effects(found, "sold")$label, "^202[01]-")
  expect_setequal(effects(found, "land")$label, c("NA", "EU"))
})

test_that("a logical is a number where only a number will do", {
  rising <- fit(price ~ area + garden, houses, increasing = garden)
  expect_gt(quiet(contrast(rising, houses, "garden", FALSE, TRUE))$lower, 0)
  expect_identical(predict(rising, transform(houses, garden = as.double(garden))), predict(rising, houses))
})

test_that("a blank input keeps its row, and a blank target loses it with a warning", {
  expect_identical(nobs(model), 200)
  gaps <- transform(houses, price = replace(price, 1:3, NA))
  quiet(expect_warning(found <- slabnet(price ~ area, gaps, method = "kernel"), "left out 3 rows"))
  expect_identical(nobs(found), 197)
})

test_that("text in any encoding is the same text", {
  towns <- data.frame(price = houses$price, town = ifelse(houses$price > 230, "Z\u00fcrich", "Gen\u00e8ve"))
  found <- sketch(price ~ town, towns)
  latin <- transform(towns, town = iconv(town, "UTF-8", "latin1"))
  expect_identical(predict(found, latin), predict(found, towns))
  towns$town[1] <- "\xff"
  Encoding(towns$town) <- "UTF-8"
  expect_refusal(predict(found, towns), '"town" holds text that is not valid')
})

test_that("a bad table is refused with its cause", {
  expect_refusal(slabnet(price ~ ., cbind(houses, z = 1i)), '"z" is of the type complex')
  expect_refusal(slabnet(price ~ ., cbind(houses, area = 1)), 'two columns are named "area"')
  expect_refusal(slabnet(x = houses[1:2], y = 1:50), "50 rows")
  expect_refusal(slabnet(x = houses$area, y = houses$price), "`x` must be a data frame or a matrix")
  expect_refusal(slabnet(x = houses), "needs `y`")
  expect_refusal(slabnet(price ~ ., houses[0, ]), "rows")
  error <- expect_refusal(slabnet(price ~ ., transform(houses, area = replace(area, 7, Inf))), "row 7")
  expect_identical(error[c("row", "column")], list(row = 7, column = "area"))
})

expect_plain <- function(table, names) {
  testthat::expect_identical(class(table), "data.frame")
  testthat::expect_true(all(vapply(table, is.atomic, NA)))
  testthat::expect_identical(names(table)[seq_along(names)], names)
}

means_in <- function(groups, values, rows) as.vector(tapply(values, rows$district, mean)[groups$group])

test_that("inclusion finds the columns that matter", {
  found <- inclusion(model)
  expect_named(found, names(houses)[1:5])
  expect_true(all(found[c("area", "district", "garden")] > 0.9) && found[["noise"]] < 0.5)
  expect_plain(columns(model, fdr = 0.01), c("name", "inclusion", "selected", "importance"))
  expect_identical(inclusion(sketch(price ~ area, houses)), c(area = NA_real_))
})

test_that("effects recover the slope and the step", {
  curves <- effects(model)
  expect_plain(curves, c("target", "column", "value", "label", "effect", "lower", "upper"))
  steps <- with(curves[curves$column == "district", ], stats::setNames(effect, label))
  expect_lt(abs(steps[["centre"]] - steps[["hills"]] - 60), 8)
  shares <- effects(model, type = "shares")
  expect_identical(shares$column[1], "area")
  expect_lt(abs(shares$slope[1] - 2), 0.2)
  expect_plain(effects(model, type = "interactions"), c("target", "column", "other", "share"))
  expect_refusal(effects(model, "aera"), "area")
  expect_refusal(effects(model, pionts = 3), "no argument `pionts`")
})

test_that("contributions add up to the prediction", {
  found <- explain(model, houses[1:4, ], spread = TRUE)
  expect_plain(found, c("prediction", "baseline", "area"))
  inputs <- intersect(names(houses), names(found))
  totals <- unname(found$baseline + rowSums(found[inputs]))
  expect_equal(totals, predict(model, houses[1:4, ]), tolerance = 1e-4)
  expect_true(all(found$sd_area > 0))
  expect_lt(abs(median(explain(model, houses, gradients = TRUE)$area) - 2), 0.3)
  clash <- sketch(price ~ baseline, transform(houses, baseline = area))
  expect_named(explain(clash, data.frame(baseline = 90)), c("prediction", "_baseline", "baseline"))
})

test_that("a contrast is given for all rows, for each, and by group", {
  whole <- contrast(model, houses, "garden", FALSE, TRUE)
  expect_plain(whole, c("difference", "lower", "upper", "rows"))
  # Its standard error is 1.4.
  expect_lt(abs(whole$difference - 30), 5)
  each <- contrast(model, houses, "garden", FALSE, TRUE, rows = TRUE)
  expect_equal(mean(each$difference), whole$difference, tolerance = 1e-4)
  groups <- contrast(model, houses, "garden", FALSE, TRUE, by = "district")
  expect_equal(groups$difference, means_in(groups, each$difference, houses), tolerance = 1e-4)
  dates <- quiet(contrast(model, houses, "sold", as.Date("2020-03-01"), as.Date("2021-03-01")))
  expect_lt(abs(dates$difference), 8)
})

test_that("scores are those of the predictions, and the report gives them too", {
  errors <- quiet(predict(model, fresh)) - fresh$price
  found <- quiet(score(model, fresh))
  expect_plain(found, c("target", "rows", "log_likelihood", "rmse"))
  expect_equal(found$rmse, sqrt(mean(errors^2)), tolerance = 1e-4)
  groups <- quiet(score(model, fresh, by = "district"))
  expect_equal(groups$mae, means_in(groups, abs(errors), fresh), tolerance = 1e-4)
  file <- tempfile(fileext = ".html")
  expect_identical(quiet(report(model, fresh, file, title = "Houses <b>")), found)
  expect_match(paste(readLines(file), collapse = ""), "Houses &(lt|#60);b")
  expect_refusal(report(model, houses, file.path(file, "a --raw.html")), "a --raw.html")
})

test_that("cross-validation pools its folds", {
  found <- quiet(cross_validate(price ~ . - sold - noise, houses, folds = 2, effort = "quick", seed = 1))
  expect_plain(found, c("target", "metric", "value", "standard_error", "fold_1", "fold_2"))
  rmse <- found[found$metric == "rmse", ]
  expect_equal(rmse$value^2, (rmse$fold_1^2 + rmse$fold_2^2) / 2)
  expect_equal(rmse$standard_error, abs(rmse$fold_1 - rmse$fold_2) / 2)
  expect_lt(rmse$value, 15)
  expect_refusal(cross_validate(price ~ ., houses, folds = 1), "`folds`")
})

test_that("a model prints, and no name steers the terminal", {
  expect_output(print(model), "price \\(normal\\).*constant.*Selected . of 5 columns: area")
  expect_output(print(summary(model)), "inclusion.*district")
  expect_identical(summary(model)$held_out$fit, c("model", "linear", "constant"))
  odd <- sketch(x = list("a\033[2J" = houses$area), y = houses$price)
  expect_false(any(grepl("\033", capture.output(print(odd), print(summary(odd))))))
})

test_that("plots draw what they return, and leave the device as it was", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  before <- graphics::par("mai", "mfrow")
  expect_identical(plot(model, main = "Houses")$name[1], "area")
  expect_identical(plot(model, "effects"), effects(model))
  expect_identical(graphics::par("mai", "mfrow"), before)
  drawn <- plot(sketch(district ~ price + area, houses), "effects", "price")
  expect_setequal(drawn$target, levels(houses$district))
})

test_that("text is read by its words, and effects lists them", {
  verdict <- rep(c("superb", "awful", "plain"), 40)
  y <- rep(c(2, -2, 0), 40) + sin(1:120) / 2
  reviews <- data.frame(note = paste("Order", 1:120, "was", verdict), y = y)
  terms <- effects(slabnet(y ~ note, reviews, effort = "quick", seed = 1), type = "terms")
  expect_plain(terms, c("target", "column", "term", "effect"))
  expect_identical(terms$term[c(1, nrow(terms))], c("superb", "awful"))
})

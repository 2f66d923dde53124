test_that("the dot, subtraction and the order of terms mean what they do in lm", {
  expected <- sketch(price ~ area + district, houses)$bytes
  expect_identical(sketch(price ~ district + (area + 1), houses)$bytes, expected)
  expect_identical(sketch(price ~ . - (garden + sold) - noise, houses)$bytes, expected)
  expect_identical(sketch("price ~ area + district", houses)$bytes, expected)
  expect_identical(with(houses, sketch(price ~ area + district))$bytes, expected)
  logged <- sketch(log(price) ~ . - sold, houses)
  expect_named(roles(logged), c("area", "district", "garden", "noise", "log(price)"))
})

test_that("a computed input is computed again, with the constants of training", {
  unit <- 10
  computed <- sketch(price ~ scale(area) + I(area / unit) + poly(area, 2) + factor(garden), houses)
  expected <- predict(computed, houses)[1:5]
  unit <- 1000
  expect_equal(predict(computed, houses[1:5, ]), expected, tolerance = 1e-5)
  # lm would quietly take this one.
  area <- houses$area
  expect_refusal(predict(computed, houses["garden"]), "is missing")
})

test_that("a term that depends on the other rows is refused, unless it is a weight", {
  lists <- list(area = houses$area)
  terms <- c(
    "I(area - mean(area))", "rank(area)", "cut(area, 3)", "cumsum(area)", "as.integer(factor(area > 99))",
    "lists$area", "noise + offset(area / max(area))"
  )
  for (term in terms) expect_refusal(slabnet(paste("price ~", term), houses), "from a new row alone")
  breaks <- c(0, 100, 200)
  kept <- sketch(
    price ~ cut(area, breaks) + relevel(factor(district), "docks") + splines::ns(area, 2) + months(sold),
    houses, weights = area / sum(area)
  )
  expect_equal(predict(kept, houses[1:20, ]), predict(kept, houses)[1:20], tolerance = 1e-5)
})

test_that("a term that cannot be served is refused, with what to write", {
  refusals <- c(
    "area * garden" = "area \\* garden: the network finds interactions", "area:garden" = "with \\+",
    ".^2" = "interactions", "area - 1" = "intercept", "0 + area" = "intercept", "s(area)" = "plain column",
    "area + survival::strata(district)" = "plain column", "area + cluster(district)" = "\\(1 \\| column\\)",
    "(area | district)" = "only an intercept", "(1 | district / garden)" = "one variable",
    ". - prize" = "prize: it is taken away", "log(.)" = "only be added", "aera" = "cannot evaluate aera",
    "area + mean(area)" = "each of the 200 rows"
  )
  for (terms in names(refusals)) expect_refusal(slabnet(paste("price ~", terms), houses), refusals[[terms]])
  expect_refusal(slabnet(~area, houses), "needs a target")
})

test_that("thousands of columns need no table of terms", {
  names <- paste0("snp", 1:20000)
  expect_named(read_formula(y ~ . - snp2, c("y", names))$inputs, names[-2])
  expect_named(read_formula(reformulate(names[1:3000], "y"), names)$inputs, names[1:3000])
})

test_that("offsets add up on the scale of the link, as in glm", {
  set.seed(3)
  policies <- data.frame(age = runif(400), years = runif(400, 0.5, 4), cars = sample(3, 400, TRUE))
  policies$claims <- rpois(400, policies$years * policies$cars * exp(policies$age))
  formula <- claims ~ age + offset(log(years)) + offset(log(cars))
  counts <- fit(formula, policies, family = "count")
  predicted <- predict(counts, policies)
  expect_lt(mean(abs(log(predicted / fitted(glm(formula, poisson, policies))))), 0.1)
  expect_equal(predict(counts, transform(policies, years = 2 * years)), 2 * predicted, tolerance = 1e-4)
  expect_refusal(predict(counts, policies["age"]), "offset")

  rates <- fit(claims ~ age, policies, exposure = years * cars)
  expected <- predict(rates, policies) / (policies$years * policies$cars)
  expect_equal(predict(rates, policies["age"], exposure = 1), expected, tolerance = 1e-4)
})

test_that("Surv takes each coding of the event, as in coxph", {
  skip_if_not_installed("survival")
  lung <- survival::lung[c("time", "status", "age", "sex", "ph.ecog")]
  durations <- fit(survival::Surv(time, status) ~ ., lung)
  expect_identical(roles(durations)[1:3], c(time = "target", status = "event", age = "input"))
  curves <- predict(durations, lung, type = "survival", times = c(180, 365))
  expected <- summary(survival::survfit(survival::Surv(time, status) ~ 1, lung), times = c(180, 365))
  expect_true(all(abs(colMeans(curves) - expected$surv) < 2 * expected$std.err))
  outcome <- survival::Surv(lung$time, lung$status == 2)
  apart <- fit(x = lung[3:5], y = outcome)
  expect_identical(predict(apart, lung), predict(durations, lung))
  expect_identical(quiet(score(apart, lung[3:5], outcome)), quiet(score(durations, lung)))
  expect_refusal(slabnet(survival::Surv(time - 1, time, status) ~ age, lung), "only right censoring")
})

test_that("there may be several groupings, and an order has a naive score", {
  chicks <- as.data.frame(ChickWeight)[ChickWeight$Time < 10, ]
  nested <- fit(weight ~ Time + (1 | Diet) + (1 | Chick), chicks)
  expect_identical(unname(roles(nested)[c("Diet", "Chick")]), c("group", "group"))
  expect_identical(fit(weight ~ Time, chicks, group = c("Diet", "Chick"))$bytes, nested$bytes)
  flow <- fit(flow ~ year, data.frame(year = 1:60, flow = Nile[1:60]), order = "year")
  expect_identical(summary(flow)$held_out$fit, c("model", "linear", "constant", "naive"))
})

test_that("a random intercept is a group", {
  grouped <- fit(weight ~ Time + (1 | Chick), ChickWeight[1:120, ])
  expect_identical(roles(grouped)[["Chick"]], "group")
  expect_identical(fit(weight ~ Time, ChickWeight[1:120, ], group = Chick)$bytes, grouped$bytes)
  expect_warning(predict(grouped, data.frame(Time = 4)), "new group")
})

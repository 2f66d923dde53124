#' Predict new rows
#'
#' Columns are matched by name, and others are skipped. A matrix without names goes by position. A warning
#' counts the cells that are unlike the training rows.
#'
#' @param object A model from [slabnet()].
#' @param newdata A data frame, a matrix or a sparse matrix.
#' @param type What to give. The default is `"class"` for classes, and otherwise `"response"`.
#'   * `"response"`: the mean, the median of a duration, or the probability of the positive one of two
#'     classes. For more classes it is the same as `"prob"`.
#'   * `"class"`: the likeliest class.
#'   * `"prob"`: a matrix with the probability of each class.
#'   * `"quantile"`: a matrix with the `quantiles` of a new observation.
#'   * `"survival"`: a matrix with the probability of lasting longer than each of `times`.
#' @param interval `"prediction"` gives the interval for a new observation of a number. `"confidence"` gives
#'   the credible interval of each class's probability.
#' @param level The probability in the interval.
#' @param spread Whether to add `sd_model`, the uncertainty of the mean, and `sd_noise`, the scatter about it.
#' @param quantiles,times The levels for `type = "quantile"`, and the times for `type = "survival"`.
#' @param threads How many threads to use. The default is one per core.
#' @param ... `exposure`, `offset` or `group`, where `newdata` lacks the model's column for it.
#'   `exposure = 1` predicts a rate.
#' @return One value or row for each row of `newdata`. With `interval` or `spread` it is a data frame of
#'   `prediction`, `lower`, `upper` and so on. With several targets it is a matrix, or for classes a data
#'   frame, whose columns start with the targets' names.
#' @examples
#' model <- slabnet(Volume ~ ., trees, effort = "quick")
#' predict(model, head(trees))
#' predict(model, head(trees), interval = "prediction", level = 0.8)
#'
#' flowers <- slabnet(Species ~ ., iris, effort = "quick")
#' predict(flowers, iris[c(1, 51, 101), ], type = "prob")
#' @export
predict.slabnet <- function(object, newdata, type = NULL, interval = "none", level = 0.9, ..., spread = FALSE,
                            quantiles = NULL, times = NULL, threads = NULL) {
  has_classes <- length(object$targets[[1]]$labels) > 0
  type <- prediction_type(type, has_classes, quantiles, times)
  fields <- added_fields(interval, spread, has_classes)
  is_frame <- length(fields) > 0
  has_interval <- "lower" %in% fields
  found <- ask(
    "predict", object, new_table(object, newdata, parent.frame(), ...),
    level = if (has_interval) level, intervals = has_interval, spread = spread, quantiles = quantiles,
    at = times, threads = threads
  )
  parts <- if (has_classes) {
    Map(class_columns, found$targets, object$targets, type, is_frame)
  } else {
    fields <- c(if (is_frame || type == "response") "prediction", fields)
    lapply(found$targets, number_columns, fields, quantiles, times)
  }
  is_single <- type %in% c("response", "class") && all(lengths(parts) == 1)
  gather(stats::setNames(parts, names(object$targets)), is_single, is_frame || type == "class")
}

added_fields <- function(interval, spread, has_classes) {
  interval <- one_of(interval, c("none", if (has_classes) "confidence" else "prediction"), "interval")
  if (!isFALSE(spread) && has_classes) refuse_argument("spread", "is for numbers, not classes")
  c(if (interval != "none") c("lower", "upper"), if (!isFALSE(spread)) c("sd_model", "sd_noise"))
}

prediction_type <- function(type, has_classes, quantiles, times) {
  needs <- list(quantile = quantiles, survival = times)
  given <- names(needs)[lengths(needs) > 0]
  choices <- if (has_classes) c("class", "prob", "response") else c("response", names(needs))
  type <- one_of(type %||% c(intersect(given, choices), choices)[1], choices, "type")
  for (other in c(setdiff(given, type), setdiff(intersect(type, names(needs)), given))) {
    argument <- c(quantile = "quantiles", survival = "times")[[other]]
    refuse_argument(argument, "and type = ", quoted(other), " go together, and are not for classes")
  }
  type
}

number_columns <- function(found, fields, quantiles, times) {
  listed <- c(found$quantiles, found$survival)
  names(listed) <- c(sprintf("q_%s", quantiles), sprintf("survival_%s", times))
  c(found[fields], listed)
}

class_columns <- function(found, target, type, is_frame) {
  classes <- classes_of(target)
  named <- function(columns, prefix = "") stats::setNames(columns, paste0(prefix, classes))[order(classes)]
  prediction <- list(prediction = classes[found$class])
  if (is_frame) {
    ends <- c(named(found$lower, "lower_"), named(found$upper, "upper_"))
    c(prediction, named(found$probabilities, "p_"), ends)
  } else if (type == "class") {
    prediction
  } else if (type == "response" && length(classes) == 2) {
    found$probabilities[2]
  } else {
    named(found$probabilities)
  }
}

# Each target's list of columns, as one vector, matrix or data frame.
gather <- function(parts, is_single, is_frame) {
  columns <- do.call(c, unname(parts))
  if (length(parts) > 1) {
    prefixes <- rep(names(parts), lengths(parts))
    names(columns) <- if (is_single) prefixes else paste0(prefixes, "_", names(columns))
  } else if (is_single) {
    return(columns[[1]])
  }
  if (is_frame) {
    return(list2DF(columns))
  }
  matrix(unlist(columns, use.names = FALSE), ncol = length(columns), dimnames = list(NULL, names(columns)))
}

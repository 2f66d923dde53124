#' Fit a sparse Bayesian network to a table
#'
#' With no tuning, gives predictions, intervals, and the probability that each column matters.
#'
#' @section Formulas:
#' A formula says which columns the model reads. The network finds curves and interactions itself.
#'
#' | Term | Meaning |
#' |---|---|
#' | `a + b`, `.`, `. - id` | Inputs, as in [lm()]. |
#' | `log(a)`, `I(a / b)`, `factor(a)` | A computed input, which `predict` computes again. |
#' | `offset(log(years))` | Added on the scale of the link, as in [glm()]. Name the `family` too. |
#' | `Surv(time, event) ~` | A duration with right censoring, as in `coxph`. |
#' | `cbind(a, b) ~` | Several targets. It does not mean successes and failures. |
#' | `(1 \| patient)` | Related rows, as `group = patient` says. Several may be nested or crossed. |
#'
#' Interactions, `- 1`, smooths, random slopes, `strata()`, `cluster()` and `tt()` are refused, with what to
#' write instead. So is a term that depends on the other rows, such as `rank(a)` or `I(a - mean(a))`, though
#' `scale`, `poly` and splines keep their constants. `.` leaves out a column that is itself the weights, the
#' offset, the exposure or a group.
#'
#' @section Columns:
#' | Type | As an input | As the target |
#' |---|---|---|
#' | Numeric | A number | Its values choose the `family`. Two values are classes. |
#' | Factor | Categories | Classes. Of two levels the second is positive, as in [glm()]. |
#' | Ordered factor | Categories | Ordinal classes |
#' | Logical | Two categories | Two classes, predicted as logicals |
#' | Character | As in a file: numbers or dates if it spells them, or else text | Classes |
#' | `Date`, `POSIXct` | A time: its trend, season, weekday and hour | |
#' | `difftime` | Seconds | Seconds |
#'
#' `NA` in an input is a blank, which the model learns from, so its row stays. A row whose target is `NA` is
#' left out, with a warning.
#'
#' @section Weights and repeats:
#' `weights` says how much a row counts beside the others. Its scale does not matter, and it never adds
#' evidence. `repeats` says that a row stands for so many separate observations.
#'
#' If you come from [glm()], you want `repeats` where your weights were counts of cases, as in a binomial or
#' Poisson model of a frequency table. You want `weights` where they were survey weights or precisions. For
#' `cbind(successes, failures)`, make a row for each outcome and give its count as `repeats`.
#'
#' @section Conditions:
#' An error has the class `slabnet_error`, with the `argument`, `row` and `column` at fault where there is
#' one. A warning has the class `slabnet_warning`. An interrupt stops the fit, and gives no model.
#'
#' @param formula A formula, such as `price ~ .`. A table in this place is taken for `x`.
#' @param data A data frame, or a matrix with names, in which to look for the formula's variables.
#' @param ... Options, by name, such as `effort = "quick"`, `family = "count"` or `keep = "dose"`.
#'   [slabnet_options()] lists them all. Columns are named with or without quotes. `weights`, `repeats`,
#'   `exposure`, `offset` and `group` may also be a vector, or an expression in the columns. Without `seed`,
#'   one is drawn from R's generator, so [set.seed()] governs the fit.
#' @param x,y In place of a formula: the inputs as a data frame, a matrix or a sparse matrix, and the target
#'   as a vector, a factor, a `Surv` object or a table of several targets.
#' @param verbose `TRUE` shows progress and what the fit decides, as messages. `FALSE` shows nothing. The
#'   default shows a bar in an interactive session, once a fit has taken a second.
#' @return A model of the class `slabnet`, which [saveRDS()] and [write_slab()] can store. It holds no
#'   training rows unless `keep_rows = TRUE`.
#' @seealso [predict.slabnet()], [inclusion()], [summary.slabnet()], [plot.slabnet()], [effects.slabnet()],
#'   [explain()], [contrast()], [score()], [report()] and [cross_validate()].
#' @examples
#' set.seed(1)
#' model <- slabnet(Ozone ~ ., airquality, effort = "quick")
#' model
#' predict(model, head(airquality), interval = "prediction")
#'
#' # A table of counts
#' slabnet(Survived ~ ., as.data.frame(Titanic), repeats = Freq, effort = "quick")
#'
#' slabnet(x = as.matrix(iris[1:4]), y = iris$Species, effort = "quick")
#' @export
slabnet <- function(formula = NULL, data = NULL, ..., x = NULL, y = NULL, verbose = NULL) {
  call <- match.call()
  design <- design_of_call(call, formula, data, x, y, parent.frame(), ...)
  fit <- await_fit("fit", fit_request(design), verbose)
  model <- new_model(fit$result, design, without_values(call))
  summary <- native("summary", about(model))
  warn(c(summary$warnings, fit$losses))
  model
}

#' Cross-validate a fit
#'
#' Scores each row by a whole fit that never saw it. Classes are spread evenly over the folds, the rows of a
#' `group` stay in one fold, and with `order` the folds roll forward.
#'
#' @inheritParams slabnet
#' @param folds How many folds, and so how many fits.
#' @return A data frame with a row for each `target` and `metric`. It has the `value` over all rows, its
#'   `standard_error`, and the value in each fold. Folds share training rows, so the error is a rough guide.
#' @examples
#' cross_validate(Species ~ ., iris, folds = 3, effort = "quick")
#' @export
cross_validate <- function(formula = NULL, data = NULL, ..., x = NULL, y = NULL, folds = 5, verbose = NULL) {
  design <- design_of_call(match.call(), formula, data, x, y, parent.frame(), ...)
  run <- await_fit("cross_validate", c(fit_request(design), request(folds = folds)), verbose)
  whole <- run$result$score
  of_folds <- lapply(seq_along(whole$folds), function(fold) {
    sprintf("fold %d: %s", fold, unlist(whole$folds[[fold]]$warnings))
  })
  warn(unique(c(run$warnings, run$losses, unlist(of_folds))))
  of_target <- function(at) {
    scores <- records(lapply(c(list(whole), whole$folds), function(score) by_target(score)[[at]]))
    metrics <- setdiff(names(scores), c("name", "positive"))
    values <- unname(t(as.matrix(scores[metrics])))
    errors <- unlist(records(run$result$errors[at], metrics), use.names = FALSE)
    folds <- stats::setNames(as.data.frame(values[, -1]), paste0("fold_", seq_along(whole$folds)))
    target <- design$targets[at]
    data.frame(target, metric = metrics, value = values[, 1], standard_error = errors, folds)
  }
  do.call(rbind, lapply(seq_along(design$targets), of_target))
}

by_target <- function(score) score[["targets"]] %||% list(score)

# A table in the formula's place is `x`, as in slabnet(x, y).
design_of_call <- function(call, formula, data, x, y, env, ...) {
  if (is.null(x) && is_table(formula)) {
    if (!is.null(data) && !is.null(y)) refuse("give a formula and `data`, or else `x` and `y`")
    return(read_design(NULL, NULL, formula, y %||% data, call[["y"]] %||% call[["data"]], env, ...))
  }
  if (!is.null(x) && !is.null(formula %||% data)) refuse("give a formula and `data`, or else `x` and `y`")
  read_design(formula, data, x, y, call[["y"]], env, ...)
}

# `call` without the tables and environments that do.call() and the like put into one.
without_values <- function(call) {
  strip <- function(part) {
    if (is.call(part)) {
      as.call(lapply(as.list(unclass(part)), strip))
    } else if (is.name(part) || is.null(part) || (is.atomic(part) && length(part) < 10 && !is.object(part))) {
      part
    } else {
      as.name(paste0("<", class(part)[1], ">"))
    }
  }
  if (is.function(call[[1]])) call[[1]] <- quote(slabnet)
  strip(call)
}

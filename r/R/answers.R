# What a model can tell beyond predictions.

#' Which columns matter
#'
#' Inclusion is the probability that a column's effect stands out from the background. It says that the column
#' predicts the target, not that it causes it. A method that gives no such probability gives `NA`.
#'
#' @param model A model from [slabnet()].
#' @param fdr Selects only as many columns as keep the expected share of false picks within this.
#' @return `inclusion` gives a named vector. `columns` gives a data frame with each column's `name`, its
#'   `inclusion`, whether it is `selected`, its `importance` as a share of the target's standard deviation,
#'   the Monte Carlo `inclusion_error` and more. Correlated columns of which at least one matters share a
#'   `set`, with that `set_probability`. Columns that the fit left out are in neither.
#' @examples
#' model <- slabnet(mag ~ ., quakes[1:200, ], effort = "quick")
#' inclusion(model)
#' columns(model, fdr = 0.1)
#' @export
inclusion <- function(model) {
  found <- columns(model)
  stats::setNames(found$inclusion, found$name)
}

#' @rdname inclusion
#' @export
columns <- function(model, fdr = NULL) {
  found <- native("columns", c(about(model), request(fdr = fdr)))
  table <- records(found$columns)
  for (at in seq_along(found$columns[[1]][["inclusion_by_target"]])) {
    name <- paste0(names(model$targets)[at], "_inclusion")
    table[[name]] <- vapply(found$columns, function(column) column$inclusion_by_target[[at]], 0)
  }
  members <- lapply(found$sets, function(set) unlist(set$columns))
  table$set <- rep(seq_along(members), lengths(members))[match(table$name, unlist(members))]
  table$set_probability <- records(found$sets, "probability")$probability[table$set]
  table
}

#' What each column does
#'
#' Effects are averages over rows that are simulated from the training table, and are no evidence of cause.
#'
#' @param object A model from [slabnet()].
#' @param columns The columns to describe. The default is all.
#' @param type What to give.
#'   * `"curves"`: the partial dependence, centred on zero. Each point has its `value` if it is a number or a
#'     time in seconds, its `label`, and the `effect` from `lower` to `upper`.
#'   * `"shares"`: the share of the prediction's variance that each column explains alone (`first_order`) and
#'     with others (`total`), and its mean `slope`.
#'   * `"interactions"`: the `share` that takes both columns of a pair.
#'   * `"terms"`: for a text, each `term` that moves the prediction most, and its `effect`.
#' @param target One of several targets, or a class. The default is each, or the positive one of two classes.
#' @param level The probability in each credible interval.
#' @param points The most points on a curve.
#' @param ratios Whether to give curves as ratios to each column's base level. It needs a log link.
#' @param ... Not used.
#' @inheritParams predict.slabnet
#' @return A data frame, whose `target` names the target or the class.
#' @examples
#' model <- slabnet(Volume ~ ., trees, effort = "quick")
#' effects(model, "Girth", points = 5)
#' effects(model, type = "shares")
#' @importFrom stats effects
#' @export
effects.slabnet <- function(object, columns = NULL, type = "curves", ..., target = NULL, level = 0.9,
                            points = 33, ratios = FALSE, threads = NULL) {
  refuse_dots(...)
  type <- one_of(type, c("curves", "shares", "interactions", "terms"), "type")
  found <- ask(
    "effects", object,
    columns = columns, target = target, level = level, points = points, ratios = ratios, threads = threads
  )
  rows_in <- switch(type,
    curves = curve_rows, shares = share_rows, interactions = interaction_rows, terms = term_rows
  )
  rows <- lapply(found$responses, function(response) {
    lapply(rows_in(response), function(row) c(list(target = response$name), row))
  })
  estimates <- function(...) paste0(rep(c(...), each = 3), c("", "_lower", "_upper"))
  records(do.call(c, rows), c("target", "column", switch(type,
    curves = c("value", "label", "effect", "lower", "upper"),
    shares = estimates("first_order", "total", "slope"),
    interactions = c("other", estimates("share")),
    terms = c("term", "effect")
  )))
}

# The fields `names` of `row`, each of which has a mean and an interval.
estimates_in <- function(row, names) {
  spread <- function(name) {
    stats::setNames(row[[name]] %||% vector("list", 3), paste0(name, c("", "_lower", "_upper")))
  }
  do.call(c, lapply(names, spread))
}

curve_rows <- function(response) {
  of_column <- function(column) {
    lapply(column$curve, function(point) c(list(column = column$name, effect = point$mean), point))
  }
  do.call(c, lapply(response$columns, of_column))
}

term_rows <- function(response) {
  of_column <- function(column) lapply(column$terms, function(term) c(list(column = column$name), term))
  do.call(c, lapply(response$columns, of_column))
}

share_rows <- function(response) {
  lapply(response$columns, function(column) {
    c(list(column = column$name), estimates_in(column, c("first_order", "total", "slope")))
  })
}

interaction_rows <- function(response) {
  lapply(response$interactions, function(pair) {
    c(stats::setNames(pair$columns, c("column", "other")), estimates_in(pair, "share"))
  })
}

#' Explain each prediction
#'
#' Splits each row's prediction, less a baseline, into one contribution per column. The contributions are
#' Shapley values, estimated by sampling, and add up exactly.
#'
#' @param model A model from [slabnet()].
#' @param target One of several targets, or a class. The default is the first target, the positive one of two
#'   classes, or else each row's likeliest class.
#' @param gradients Whether to give the derivative by each numeric column instead.
#' @param spread Whether to add each figure's posterior standard deviation, as `sd_<column>`.
#' @param passes More passes take longer, and share out interactions more exactly.
#' @inheritParams predict.slabnet
#' @return A data frame with a row for each row of `newdata`: any `class` that is explained, the `prediction`,
#'   the `baseline`, and a column for each input. If an input has one of those names, slabnet's own gets a
#'   leading `_`.
#' @examples
#' model <- slabnet(Volume ~ ., trees, effort = "quick")
#' explain(model, head(trees))
#' @export
explain <- function(model, newdata, ..., target = NULL, gradients = FALSE, spread = FALSE, passes = NULL,
                    threads = NULL) {
  found <- ask(
    "explain", model, new_table(model, newdata, parent.frame(), ...),
    target = target, gradients = gradients, spread = spread, passes = passes, threads = threads
  )
  inputs <- vapply(found$columns, `[[`, "", "name")
  field <- function(name) lapply(found$columns, `[[`, name)
  # An input keeps its name.
  own <- function(columns) {
    while (any(taken <- names(columns) %in% inputs)) {
      names(columns)[taken] <- paste0("_", names(columns)[taken])
    }
    columns
  }
  leading <- c(if (length(model$targets[[1]]$labels) > 0) "class", "prediction", if (!gradients) "baseline")
  blank <- rep(NA_real_, length(found$prediction))
  spreads <- lapply(if (spread) field("sd"), function(sd) if (length(sd) > 0) sd else blank)
  names(spreads) <- if (spread) sprintf("sd_%s", inputs)
  list2DF(c(own(found[leading]), stats::setNames(field("mean"), inputs), own(spreads)))
}

#' The effect of changing one column
#'
#' Predicts every row with `column` at both values, and gives the change. Fit with `keep = column`, or
#' selection shrinks it. The change is a causal effect only without hidden confounding: every common cause of
#' the column and the target must be an input, and no input a consequence of the column.
#'
#' @param model A model from [slabnet()].
#' @param column The name of the column to change.
#' @param from,to The value that it starts from, and the one that it goes to.
#' @param target One of several targets, or a class. The default is the first target, or the positive one of
#'   two classes.
#' @param level The probability in the credible interval.
#' @param rows Whether to give the change in each row.
#' @param by The name of a column of `newdata`, for each of whose values to give a row.
#' @inheritParams predict.slabnet
#' @return A data frame with the mean `difference`, its interval from `lower` to `upper`, and the number of
#'   `rows` that it is the mean over. With `by`, each value is under `group`.
#' @examples
#' model <- slabnet(len ~ ., ToothGrowth, keep = "supp", effort = "quick")
#' contrast(model, ToothGrowth, "supp", from = "VC", to = "OJ")
#' contrast(model, ToothGrowth, "supp", from = "VC", to = "OJ", by = "dose")
#' @export
contrast <- function(model, newdata, column, from, to, ..., target = NULL, level = 0.9, rows = FALSE,
                     by = NULL, threads = NULL) {
  if (!isFALSE(rows) && !is.null(by)) refuse("give `rows` or `by`, not both", argument = "by")
  is_number <- isTRUE(model$columns$kind[match(column, model$columns$name)] == "number")
  cell <- function(value) if (is.logical(value) && is_number) as.double(value) else value
  found <- ask(
    "contrast", model, new_table(model, newdata, parent.frame(), ..., by = by),
    column = column, from = cell(from), to = cell(to), target = target, level = level, rows = rows, by = by,
    threads = threads
  )
  change <- c("difference", "lower", "upper")
  if (!isFALSE(rows)) {
    records(found[["each_row"]], change)
  } else if (is.null(by)) {
    records(list(found), c(change, "rows"))
  } else {
    cbind(group = group_names(found[["groups"]]), records(found[["groups"]], c(change, "rows")))
  }
}

group_names <- function(groups) {
  names <- records(groups, "name")$name
  replace(names, !nzchar(names), NA)
}

#' Score a model, and write a report
#'
#' `score` compares predictions with what happened. `report` also writes one self-contained HTML page, with
#' the scores, calibration, inclusion, effects and diagnostics. Both are best given rows that the model has
#' not seen.
#'
#' @param model A model from [slabnet()].
#' @param y The targets, if `newdata` does not hold them.
#' @param by The name of a column of `newdata`, for each of whose values to give a row.
#' @param file Where to write the page.
#' @param title The page's heading. The default names the targets.
#' @param ... `weights`, `repeats`, `exposure`, `offset` or `group`, where `newdata` lacks the model's column
#'   for it.
#' @inheritParams predict.slabnet
#' @return A data frame with a row for each `target`, and with `by` for each `group`. It has the number of
#'   `rows`, the mean `log_likelihood`, and the errors that suit the family. `report` gives it invisibly.
#' @examples
#' is_test <- seq_len(nrow(iris)) %% 3 == 0
#' model <- slabnet(Sepal.Length ~ ., iris[!is_test, ], effort = "quick")
#' score(model, iris[is_test, ], by = "Species")
#' report(model, iris[is_test, ], tempfile(fileext = ".html"))
#' @export
score <- function(model, newdata, y = NULL, ..., by = NULL, threads = NULL) {
  table <- new_table(model, newdata, parent.frame(), ..., y = y, is_labelled = TRUE, by = by)
  found <- ask("score", model, table, by = by, threads = threads)
  if (is.null(by)) {
    return(score_table(model, list(found)))
  }
  groups <- found[["groups"]]
  cbind(group = rep(group_names(groups), each = length(model$targets)), score_table(model, groups))
}

#' @rdname score
#' @export
report <- function(model, newdata, file, y = NULL, ..., title = NULL, threads = NULL) {
  path <- as_path(file)
  table <- new_table(model, newdata, parent.frame(), ..., y = y, is_labelled = TRUE)
  found <- ask("report", model, table, title = title, threads = threads)
  native("write", list(path = path, bytes = charToRaw(found$page)), about_file = TRUE)
  warn(found$score[["warnings"]])
  invisible(score_table(model, list(found$score)))
}

# A row for each target in each of `scores`.
score_table <- function(model, scores) {
  table <- records(do.call(c, lapply(scores, by_target)))
  cbind(target = rep(names(model$targets), length(scores)), table[names(table) != "name"])
}

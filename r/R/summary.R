#' Describe a model
#'
#' @param object,x A model from [slabnet()], or for the last method its summary.
#' @param ... Not used.
#' @return `summary` gives a list with the fields of the command's `inspect --json`, such as `family`,
#'   `settings`, `diagnostics`, `notices` and `warnings`. Three are data frames:
#'   * `held_out`: the score on rows that the scored draws had not seen, beside a ridge regression (`linear`)
#'     and a `constant`. With `order`, `naive` is the value a season before, or the last one.
#'   * `columns`: the role of each training column, and what it was read as.
#'   * `inclusion`: what [columns()] gives.
#' @examples
#' model <- slabnet(Volume ~ ., trees, effort = "quick")
#' summary(model)
#' summary(model)$held_out
#' @export
summary.slabnet <- function(object, ...) {
  found <- native("summary", about(object))
  fits <- intersect(c("model", "linear", "constant", "naive"), names(found$held_out))
  if (!is.null(found$held_out)) {
    scores <- score_table(object, unname(found$held_out[fits]))
    found$held_out <- cbind(fit = rep(fits, each = length(object$targets)), scores)
  }
  found$columns <- records(found$columns)
  found$inclusion <- columns(object)
  found$dense_share <- native("columns", about(object))$dense_share
  for (field in c("shortfalls", "notices", "warnings")) found[[field]] <- reword(found[[field]])
  structure(found, class = "summary.slabnet")
}

#' @rdname summary.slabnet
#' @export
print.slabnet <- function(x, ...) {
  found <- summary(x)
  show_fit(found)
  table <- ranked(found$inclusion)
  selected <- table$name[table$selected]
  more <- if (length(selected) > 20) paste(" and", length(selected) - 20, "more")
  shown <- if (length(selected) > 0) toString(utils::head(selected, 20)) else "none"
  show_lines("", paste0("Selected ", length(selected), " of ", nrow(table), " columns: ", shown, more))
  if (length(found$warnings) > 0) show_lines(paste("summary() has the warnings:", length(found$warnings)))
  invisible(x)
}

#' @rdname summary.slabnet
#' @export
print.summary.slabnet <- function(x, ...) {
  show_fit(x)
  table <- ranked(x$inclusion)
  shown <- utils::head(table, max(20, sum(table$selected)))
  show_lines("", "Columns:")
  show_table(shown[c("name", "inclusion", "importance", "selected")])
  if (nrow(shown) < nrow(table)) show_lines(paste("and", nrow(table) - nrow(shown), "more, in columns()"))
  for (set in split(table, table$set)) {
    names <- toString(set$name)
    show_lines(sprintf("At least one of these matters: %s (probability %.3f)", names, set$set_probability[1]))
  }
  remarks <- c(sprintf("Note: %s", x$notices), sprintf("Warning: %s", setdiff(x$warnings, x$shortfalls)))
  if (length(remarks) > 0) show_lines("", remarks)
  invisible(x)
}

ranked <- function(table) table[order(-table$inclusion, -table$importance), ]

show_fit <- function(found) {
  targets <- records(found$targets)
  show_lines(
    paste("slabnet model of", toString(sprintf("%s (%s)", targets$name, targets$family))),
    sprintf("%.0f rows, %.0f draws, method \"%s\"", found$rows, found$draws, found$method),
    sprintf("Warning: %s", found$shortfalls)
  )
  if (!is.null(found$held_out)) {
    show_lines("", "On held-out rows:")
    hidden <- c("rows", if (nrow(targets) == 1) "target")
    show_table(found$held_out[setdiff(names(found$held_out), hidden)])
  }
}

show_lines <- function(...) writeLines(printable(c(...)))

show_table <- function(table) print(table, digits = 3, row.names = FALSE)

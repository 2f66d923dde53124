# From new rows to the table that a model reads.

# `...` may give the cells of a column that is no input, as in `exposure = 1`. `by` is a column to add.
new_table <- function(model, newdata, env, ..., y = NULL, is_labelled = FALSE, by = NULL) {
  if (missing(newdata) || is.null(newdata)) {
    refuse("give the rows as `newdata`, since a model keeps none", argument = "newdata")
  }
  data <- new_variables(model, newdata)
  rows <- if (is_table(newdata)) nrow(newdata) else NROW(data[[1]])
  roles <- c("input", "group", "left out", "exposure", "offset")
  if (is_labelled) roles <- c(roles, "target", "event", "weight", "repeats")
  wanted <- model$columns$name[model$columns$role %in% roles]

  recipes <- model$recipes[!names(model$recipes) %in% setdiff(model$columns$name, wanted)]
  made <- c(
    given_cells(model, data, rows, env, ...),
    if (is_labelled) observed(model, y %||% follow(model$response, data)),
    Filter(Negate(is.null), lapply(recipes, follow, data))
  )
  columns <- flatten(c(made, data))
  columns <- columns[!duplicated(names(columns))]
  is_read <- names(columns) %in% c(wanted, by)
  # The library forgives a name's case and padding, and says which column is missing.
  if (!all(wanted %in% names(columns))) {
    is_read <- is_read | (vapply(columns, is_convertible, NA) & !names(columns) %in% model$columns$name)
  }
  if (!any(is_read)) refuse("`newdata` has none of the model's columns", argument = "newdata")
  is_number <- model$columns$kind %in% "number" | model$columns$role %in% measures
  as_table(columns[is_read], model$columns$name[is_number])
}

# Columns without names go by position.
new_variables <- function(model, newdata) {
  data <- as_variables(newdata, "newdata")
  if (length(data) == 0) refuse("`newdata` has no columns", argument = "newdata")
  if (is.null(names(data))) {
    if (length(data) != length(model$positions)) {
      expected <- if (is.null(model$positions)) "needs them" else paste("has", length(model$positions))
      refuse_argument("newdata", "has ", length(data), " columns without names, and the model ", expected)
    }
    names(data) <- model$positions
  }
  with_names(data)
}

given_cells <- function(model, data, rows, env, ...) {
  given <- read_options(data, env, ...)
  cells <- list()
  for (keyword in names(given)) {
    option <- given[[keyword]]
    name <- unlist(model$settings[[keyword]])
    if (!option$is_special) refuse("there is no argument `", option$argument, "`", argument = option$argument)
    if (length(name) != 1) {
      reason <- if (is.null(name)) "was fitted without it" else "has several, so put them in `newdata`"
      refuse("cannot take `", option$argument, "`: the model ", reason, argument = option$argument)
    }
    is_name <- is.character(option$value) && length(option$value) == 1 && option$value %in% names(data)
    cells[[name]] <- if (is_name) data[[option$value]] else per_row(option, rows)
  }
  cells
}

# The response `value`, under the model's names for its columns.
observed <- function(model, value) {
  if (is.null(value)) {
    return(list())
  }
  columns <- target_columns(value, NULL)
  names <- c(names(model$targets), if (inherits(value, "Surv")) model$settings[["event"]])
  if (length(columns) != length(names)) {
    refuse("`y` has ", length(columns), " columns, and the model needs ", length(names), argument = "y")
  }
  if (setequal(names(columns), names)) columns else stats::setNames(columns, names)
}

# From the arguments of a fit to one table of named columns, and the options that say what each is for.
#
# A design has the `data` that was given, the `variables` that the fit gets, the `recipes` of those that are
# computed, and the `options`.

read_design <- function(formula, data, x, y, y_term, env, ...) {
  design <- if (is.null(x)) design_of_formula(formula, data, y, env) else design_of_table(x, y, y_term)
  given <- read_options(design$data, env, ...)
  if (!is.null(given[["target"]])) refuse("name the target in the formula, or give it as `y`")
  for (keyword in names(given)) design <- add_option(design, keyword, given[[keyword]], env)
  if (length(design$targets) == 1) {
    design$options <- c(design$options, implied_by(design$variables[[design$targets]], design$options))
  }
  design$options$seed <- design$options[["seed"]] %||% sample.int(.Machine$integer.max, 1)
  design
}

# What the library gets. Columns keep the order of the data, so the order of terms makes no difference.
fit_request <- function(design) {
  variables <- design$variables[order(match(names(design$variables), names(design$data)))]
  options <- spell_options(design$options)
  numbers <- unlist(options[c("number", "increasing", "decreasing", measures)])
  list(table = as_table(flatten(variables), numbers), options = options)
}

design_of_formula <- function(formula, data, y, env) {
  if (is.character(formula) && length(formula) == 1) formula <- stats::as.formula(formula, env)
  if (!inherits(formula, "formula") || !is.null(y)) refuse("give a formula and `data`, or else `x` and `y`")
  env <- environment(formula) %||% env
  data <- if (is.null(data)) list() else with_names(as_variables(data, "data"))
  terms <- read_formula(formula, names(data))
  response <- as_response(formula[[2]])
  value <- evaluate(response, data, env)
  design <- list(data = data, variables = list(), recipes = list(), rows = NROW(value))
  design$explicit <- terms$explicit
  if (is.call(response)) design$response <- new_recipe(response, value, names(data), env)

  is_column <- vapply(terms$inputs, is.name, NA) & names(terms$inputs) %in% names(data)
  design$variables <- data[names(terms$inputs)[is_column]]
  for (term in terms$inputs[!is_column]) design <- add_term(design, label_of(term), term, env)
  design <- add_targets(design, value, response, is_apart = FALSE)
  if (length(terms$offsets) > 0) {
    total <- Reduce(function(one, other) call("+", one, other), terms$offsets)
    design <- add_special(design, "offset", total, env)
  }
  for (term in terms$groups) design <- add_special(design, "group", term, env)
  design
}

design_of_table <- function(x, y, y_term) {
  if (is.null(y)) refuse("`x` needs `y`, the target", argument = "y")
  data <- with_names(as_variables(x, "x"))
  design <- list(data = data, variables = data, recipes = list(), rows = NROW(y), positions = names(data))
  add_targets(design, y, y_term, is_apart = TRUE)
}

# `is_apart` says that the targets did not come from the data, so a column of the same name is another.
add_targets <- function(design, value, term, is_apart) {
  columns <- target_columns(value, term)
  if (is_apart) names(columns) <- vapply(names(columns), free_name, "", design = design)
  design$variables[names(columns)] <- columns
  design$targets <- if (inherits(value, "Surv")) names(columns)[1] else names(columns)
  design$options <- list(target = design$targets)
  if (inherits(value, "Surv")) design$options$event <- names(columns)[2]
  design
}

free_name <- function(name, design) {
  while (name %in% c(names(design$data), names(design$variables))) name <- paste0(name, "_")
  name
}

add_term <- function(design, name, term, env, is_predictor = TRUE) {
  value <- evaluate(term, design$data, env)
  if (NROW(value) != design$rows) {
    refuse(label_of(term), " must have a value for each of the ", design$rows, " rows, but has ", NROW(value))
  }
  design$variables[[name]] <- value
  if (!identical(term, as.name(name))) {
    design$recipes[[name]] <- new_recipe(term, value, names(design$data), env)
    if (is_predictor) check_recipe(design$recipes[[name]], term, value, design$data, env)
  }
  design
}

# Makes `term` a column that is no input, such as the weights. If the formula spells it out, it is both.
add_special <- function(design, keyword, term, env) {
  name <- label_of(term)
  if (name %in% design$explicit) name <- free_name(paste0(keyword, "(", name, ")"), design)
  design$options[[keyword]] <- c(design$options[[keyword]], name)
  add_term(design, name, term, env, is_predictor = !keyword %in% c("weight", "repeats"))
}

add_option <- function(design, keyword, option, env) {
  if (!is.null(design$options[[keyword]])) {
    refuse_argument(option$argument, "is given by the formula or by `y` already; leave one out")
  }
  if (has_cells(option, design$rows, names(design$data))) {
    return(add_cells(design, keyword, option, env))
  }
  names <- if (option$names_columns && is.character(option$value)) option$value
  if (option$is_special && all(names %in% names(design$data))) {
    for (name in names) design <- add_special(design, keyword, as.name(name), env)
    return(design)
  }
  for (name in intersect(setdiff(names, names(design$variables)), names(design$data))) {
    refuse_argument(option$argument, "names ", quoted(name), ", which is not in the formula")
  }
  design$options[[keyword]] <- option$value
  design
}

# For `weights = 1 / variance`, `weights = houses$count` or any other vector.
add_cells <- function(design, keyword, option, env) {
  term <- option$term
  value <- per_row(option, design$rows)
  name <- name_of(term, option$argument)
  if (identical(design$data[[name]], value)) {
    return(add_special(design, keyword, as.name(name), env))
  }
  needs <- if (is.call(term)) new_recipe(term, value, names(design$data), env)$needs
  if (length(needs) > 0 && all(needs %in% names(design$data))) {
    return(add_special(design, keyword, term, env))
  }
  name <- free_name(if (head_of(term) == "$") name else option$argument, design)
  design$variables[[name]] <- value
  design$options[[keyword]] <- name
  design
}

per_row <- function(option, rows) {
  value <- if (length(option$value) == 1) rep(option$value, rows) else option$value
  if (NROW(value) != rows || NCOL(value) != 1) {
    refuse_argument(option$argument, "must name a column or have a value for each of the ", rows, " rows")
  }
  value
}

# A recipe makes a column such as log(x) from the columns of any table. It is saved with the model, so it
# keeps only what its call needs: a formula's own environment may hold the training rows.

# `term` in the `variables` of a table.
evaluate <- function(term, variables, env) {
  tryCatch(
    eval(term, variables[intersect(all.vars(term), names(variables))], env),
    error = function(cause) refuse("cannot evaluate ", label_of(term), ": ", conditionMessage(cause))
  )
}

# `value` is what `term` gave in training, from which scale() and splines take their constants.
new_recipe <- function(term, value, columns, env) {
  is_per_row <- function(name) name %in% columns || NROW(get0(name, env)) == NROW(value)
  needs <- Filter(is_per_row, all.vars(term))
  call <- stats::makepredictcall(value, term)
  list(call = call, needs = needs, env = detached(setdiff(all.names(call), needs), env, NROW(value)))
}

# An environment with only the values of `names` in `env`, less those that could hold the training `rows`.
# These and packages' functions are found as in any call.
detached <- function(names, env, rows, callers = character()) {
  own <- new.env(parent = topenv(env))
  for (name in names[!startsWith(names, "..")]) {
    value <- get0(name, env)
    if (is.function(value) && !name %in% callers) {
      home <- environment(value)
      if (is.null(home) || isNamespace(home)) next
      free <- setdiff(all.names(body(value)), names(formals(value)))
      free <- union(free, unlist(lapply(formals(value), all.names)))
      value <- utils::removeSource(value)
      environment(value) <- detached(free, home, rows, c(callers, name))
    }
    if (is.function(value) || is_constant(value, rows)) own[[name]] <- value
  }
  own
}

is_constant <- function(value, rows) {
  cells <- function(part) if (is.atomic(part)) length(part) else Inf
  !is.null(value) && sum(rapply(list(value), cells)) < rows
}

# Refuses a term such as x - mean(x) or rank(x), which would mean something else in each table of new rows.
check_recipe <- function(recipe, term, value, data, env) {
  variables <- sapply(recipe$needs, function(name) data[[name]] %||% get0(name, env), simplify = FALSE)
  rows <- NROW(value)
  agrees <- function(at) {
    found <- tryCatch(suppressWarnings(follow(recipe, lapply(variables, rows_of, at))), error = identity)
    # Some terms fail on a few rows, as relevel() does, and will say so then.
    if (inherits(found, "error")) length(at) < rows else is_same(found, rows_of(value, at))
  }
  for (at in list(seq_len(rows), seq_len(rows %/% 2), 1, rows)) {
    if (rows > 1 && !agrees(at)) {
      refuse_term(term, "it cannot be computed from a new row alone; make it a column of `data`")
    }
  }
}

rows_of <- function(x, at) if (is_table(x)) x[at, , drop = FALSE] else x[at]

is_same <- function(one, other) {
  cells <- function(x) if (is.factor(x)) as.character(x) else as.vector(unclass(x))
  isTRUE(all.equal(cells(one), cells(other), check.attributes = FALSE))
}

# The recipe's column, or NULL if `variables` lack what it needs. Nothing per row is looked for elsewhere.
follow <- function(recipe, variables) {
  if (length(recipe$needs) > 0 && all(recipe$needs %in% names(variables))) {
    evaluate(recipe$call, variables[recipe$needs], recipe$env)
  }
}

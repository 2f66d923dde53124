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
  list(call = call, needs = needs, env = detached(setdiff(all.names(call), needs), env))
}

# An environment with only the values of `names` in `env`. Packages' functions are found as in any call.
detached <- function(names, env, callers = character()) {
  own <- new.env(parent = topenv(env))
  for (name in names[!startsWith(names, "..")]) {
    value <- get0(name, env)
    if (is.function(value) && !name %in% callers) {
      home <- environment(value)
      if (is.null(home) || isNamespace(home)) next
      free <- setdiff(all.names(body(value)), names(formals(value)))
      free <- union(free, unlist(lapply(formals(value), all.names)))
      value <- utils::removeSource(value)
      environment(value) <- detached(free, home, c(callers, name))
    }
    if (!is.null(value)) own[[name]] <- value
  }
  own
}

# The recipe's column, or NULL if `variables` lack what it needs. Nothing per row is looked for elsewhere.
follow <- function(recipe, variables) {
  if (!is.null(recipe) && all(recipe$needs %in% names(variables))) {
    evaluate(recipe$call, variables[recipe$needs], recipe$env)
  }
}

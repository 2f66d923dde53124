# Targets: their columns, what their types say about the fit, and their classes as R had them.

# The columns of the response `value`, which `term` gave. A duration's events come after it.
target_columns <- function(value, term) {
  if (inherits(value, "Surv")) {
    if (attr(value, "type") != "right") {
      refuse(
        "only right censoring can be fitted, as in Surv(time, event), and this is of the type ",
        quoted(attr(value, "type"))
      )
    }
    return(stats::setNames(unname(as_variables(value, "y")), duration_names(term)))
  }
  if (!is_table(value)) {
    return(stats::setNames(list(value), name_of(term, "y")))
  }
  columns <- as_variables(value, "y")
  if (length(columns) == 1 && is.null(names(columns))) names(columns) <- name_of(term, "y")
  with_names(columns)
}

# cbind() would turn factors into their codes, so its parts are evaluated one by one.
as_response <- function(term) {
  if (head_of(term) != "cbind") {
    return(term)
  }
  parts <- as.list(term)[-1]
  given <- names(parts) %||% character(length(parts))
  names(parts) <- ifelse(nzchar(given), given, vapply(parts, label_of, ""))
  as.call(c(quote(data.frame), parts, check.names = FALSE))
}

duration_names <- function(term) {
  parts <- if (head_of(term) == "Surv") as.list(match.call(function(time, time2, event, ...) NULL, term))
  c(name_of(parts[["time"]], "time"), name_of(parts[["event"]] %||% parts[["time2"]], "status"))
}

# What to call the column that `term` gives. `houses$price` gives "price".
name_of <- function(term, default) {
  if (head_of(term) == "$") term <- term[[3]]
  if (is.language(term) && !any(c("[", "[[") %in% all.names(term))) label_of(term) else default
}

# The options that a factor implies, where `given` does not say otherwise.
implied_by <- function(target, given) {
  family <- given[["family"]] %||% "auto"
  if (!is.factor(target) || !is.null(given[["levels"]])) {
    return(list())
  }
  if (is.ordered(target) && (identical(family, "auto") || identical(family, "ordinal"))) {
    return(list(levels = setdiff(levels(target), c(NA, "", given[["missing"]]))))
  }
  # As in glm, the second level is the success.
  used <- setdiff(levels(droplevels(target)), c(NA, "", given[["missing"]]))
  if (length(used) == 2 && is.null(given[["positive"]])) list(positive = used[2]) else list()
}

# A vector with no cells, which keeps a target's type and levels. A private model keeps no unused level.
prototype <- function(target, labels, is_private) {
  if (is.factor(target)) {
    levels <- levels(target)
    if (is_private) levels <- levels[on_texts("as_categories", levels) %in% labels]
    factor(character(), levels, ordered = is.ordered(target), exclude = NULL)
  } else if (is.logical(target)) {
    logical()
  }
}

# A target's classes in the library's order, as a factor with the training levels, or as logicals.
classes_of <- function(target) {
  like <- target$prototype
  if (is.logical(like)) {
    return(as.logical(target$labels))
  }
  if (is.null(like)) {
    return(factor(target$labels, target$labels, ordered = target$family == "ordinal"))
  }
  at <- match(target$labels, on_texts("as_categories", levels(like)))
  # `levels` may have named classes that the factor lacked.
  levels <- c(levels(like), target$labels[is.na(at)])
  labels <- ifelse(is.na(at), target$labels, levels[at])
  is_ordinal <- target$family == "ordinal"
  if (is_ordinal) levels <- union(labels, levels)
  factor(labels, levels, ordered = is_ordinal || is.ordered(like), exclude = NULL)
}

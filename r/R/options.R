# A fit's options, which all come from the library's table.

options_table <- function() records(native("constants")$options)

#' The options of a fit
#'
#' Lists every option that [slabnet()] and [cross_validate()] take through `...`. They are the flags of the
#' command `slabnet fit`, with `_` for `-`.
#'
#' @return A data frame with each option's `argument`, the kind of `value` that it takes, and its `help`.
#' @examples
#' options <- slabnet_options()
#' options$argument
#' options[options$argument == "effort", ]
#' @export
slabnet_options <- function() {
  table <- options_table()
  table$value[!nzchar(table$value)] <- "TRUE, FALSE"
  table$value <- ifelse(nzchar(table$words), table$words, table$value)
  list2DF(table[table$keyword != "target", c("argument", "value", "help")])
}

# The arguments in `...` that are not NULL, by the library's keywords. Each has its `value` and its `term`.
# Those that name columns are looked for in `variables` first, as `weights` is by `glm`.
read_options <- function(variables, env, ...) {
  table <- options_table()
  terms <- as.list(substitute(list(...)))[-1]
  arguments <- names(terms) %||% character(length(terms))
  if (!all(nzchar(arguments))) refuse("each option must be given by name, as in effort = \"quick\"")
  keywords <- c(table$keyword, arguments)[match(arguments, c(table$argument, arguments))]
  if (again <- anyDuplicated(keywords)) refuse("`", arguments[again], "` is given twice")
  options <- lapply(seq_along(terms), function(at) {
    row <- match(keywords[at], table$keyword)
    term <- terms[[at]]
    is_in_table <- isTRUE(table$names_columns[row]) && any(all.vars(term) %in% names(variables))
    value <- if (is.na(row)) {
      # The name is refused later. Its value, as in subset = age > 50, might fail first.
      NA
    } else if (is_in_table) {
      columns_named(term, variables) %||% evaluate(term, variables, env)
    } else {
      ...elt(at)
    }
    list(value = value, term = term, argument = arguments[at], is_special = isTRUE(table$is_special[row]),
         names_columns = isTRUE(table$names_columns[row]))
  })
  Filter(function(option) length(option$value) > 0, stats::setNames(options, keywords))
}

# The names in `age` or `c(age, dose)`, if all are among `variables`.
columns_named <- function(term, variables) {
  parts <- if (head_of(term) == "c") as.list(term)[-1] else list(term)
  names <- vapply(parts, label_of, "")
  if (all(vapply(parts, is.name, NA) & names %in% names(variables))) names
}

# Whether an option gives a column's cells, and not its name.
has_cells <- function(option, rows, columns) {
  value <- option$value
  option$is_special && !(is.character(value) && (length(value) != rows || all(value %in% columns)))
}

spell_options <- function(values) {
  # The library knows glm's families by name, and says which of its own to use.
  family <- values[["family"]]
  if (is.function(family)) family <- tryCatch(family(), error = function(cause) family)
  if (inherits(family, "family")) values$family <- family$family
  do.call(request, values, quote = TRUE)
}

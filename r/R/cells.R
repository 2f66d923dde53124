# R's tables and vectors, in the form that the library takes.

is_table <- function(x) length(dim(x)) == 2

# A data frame, a list of columns or a matrix, as a list of its variables. A matrix's may have no names.
as_variables <- function(x, argument) {
  if (inherits(x, "Matrix")) x <- as_dense(x)
  if (is.matrix(x)) {
    # .subset passes over any class without a copy of the whole.
    rows <- seq_len(nrow(x))
    return(stats::setNames(lapply(seq_len(ncol(x)), function(at) unname(.subset(x, rows, at))), colnames(x)))
  }
  if (!is.list(x)) {
    refuse_argument(argument, "must be a data frame or a matrix, not ", class(x)[1])
  }
  stats::setNames(lapply(seq_along(x), function(at) x[[at]]), names(x))
}

# The library holds every cell, so a sparse matrix saves no memory.
as_dense <- function(x) {
  most <- native("constants")$most_cells
  if (prod(dim(x)) > most) {
    sizes <- formatC(c(dim(x), most), format = "d", big.mark = ",")
    refuse(
      "this sparse matrix of ", sizes[1], " by ", sizes[2], " would take ", round(8e-9 * prod(dim(x)), 1),
      " GB with its zeros, and the limit is ", sizes[3], " cells; pass factors as they are, without dummy ",
      "columns, or use fewer rows or columns at a time"
    )
  }
  as.matrix(x)
}

# Names the variables that have no name, as `as.data.frame` does, and refuses a name that two have.
with_names <- function(variables) {
  names <- names(variables) %||% character(length(variables))
  unnamed <- is.na(names) | !nzchar(names)
  names[unnamed] <- paste0("V", which(unnamed))
  if (again <- anyDuplicated(names)) {
    refuse("two columns are named ", quoted(names[again]), "; rename one", column = names[again])
  }
  stats::setNames(variables, names)
}

# Puts the columns of each matrix among `variables` in its place, under the names that `lm` gives them.
flatten <- function(variables) {
  parts <- lapply(seq_along(variables), function(at) {
    if (!is_table(variables[[at]])) {
      return(variables[at])
    }
    name <- names(variables)[at]
    columns <- as_variables(variables[[at]], name)
    endings <- if (length(columns) == 1) "" else names(columns) %||% seq_along(columns)
    stats::setNames(columns, paste0(name, endings, recycle0 = TRUE))
  })
  do.call(c, parts) %||% list()
}

is_convertible <- function(x) {
  is_plain <- typeof(x) %in% c("logical", "integer", "double", "character") && length(dim(x)) < 2
  is_plain || inherits(x, "POSIXlt")
}

# The roles of the numbers that are no inputs.
measures <- c("weight", "repeats", "exposure", "offset")

# The table for src/rust. Logicals are categories, as in `lm`, but for those that `numbers` names.
as_table <- function(columns, numbers = NULL) {
  table <- Map(as_column, columns, names(columns), names(columns) %in% numbers)
  stats::setNames(table, as_utf8(names(columns)))
}

as_column <- function(x, name, as_number) {
  if (!is_convertible(x)) {
    refuse(
      "column ", quoted(name), " is of the type ", typeof(x), "; convert it to numbers, text or dates, or ",
      "leave it out",
      column = name
    )
  }
  if (is.logical(x) && !as_number) x <- factor(x, c(FALSE, TRUE))
  # The library reads digits exactly, and the bits of these are no doubles.
  if (inherits(x, "integer64")) x <- as.character(x)
  if (is.factor(x)) {
    list(kind = "categories", cells = as.integer(x), levels = as_utf8(levels(x), name))
  } else if (is.character(x)) {
    distinct <- unique(as.character(x))
    list(kind = "text", cells = match(x, distinct), levels = as_utf8(distinct, name))
  } else {
    as_measures(x)
  }
}

as_measures <- function(x) {
  if (inherits(x, "Date")) {
    list(kind = "dates", cells = 86400 * as.double(x))
  } else if (inherits(x, "POSIXt")) {
    x <- as.POSIXct(x)
    # Some versions of R give UTC no offset.
    offsets <- as.POSIXlt(unique(x[is.finite(x)]))$gmtoff %||% 0L
    list(kind = "times", cells = as.double(x), offsets = unique(replace(offsets, is.na(offsets), 0L)))
  } else if (inherits(x, "difftime")) {
    list(kind = "durations", cells = as.double(x, units = "secs"))
  } else {
    list(kind = "numbers", cells = as.double(unclass(x)))
  }
}

# NA becomes the empty text, which is the library's blank.
as_utf8 <- function(texts, column = NULL) {
  texts <- enc2utf8(replace(texts, is.na(texts), ""))
  if (!all(validUTF8(texts))) {
    refuse(
      if (is.null(column)) "a name or a value" else paste("column", quoted(column)),
      " holds text that is not valid in its encoding; convert it with iconv()",
      column = column
    )
  }
  texts
}

# Values as the command would get them, with every digit of a number.
spell <- function(x) {
  if (inherits(x, "POSIXt")) x <- format(as.POSIXct(x), "%Y-%m-%dT%H:%M:%OS6Z", tz = "UTC")
  if (inherits(x, "difftime")) x <- as.double(x, units = "secs")
  texts <- as.character(x)
  if (is.double(x) && !is.object(x)) {
    is_long <- is.finite(x) & (as.double(texts) != x | x == round(x))
    texts[is_long] <- sprintf("%.17g", x[is_long])
  }
  as_utf8(texts)
}

# The arguments that are not NULL, spelled.
request <- function(...) {
  given <- Filter(Negate(is.null), list(...))
  for (name in names(given)[!vapply(given, is_convertible, NA)]) {
    refuse_argument(name, "must be a vector, not ", class(given[[name]])[1])
  }
  lapply(given, spell)
}

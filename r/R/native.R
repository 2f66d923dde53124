# Calling the library, and turning what it says into R's conditions.

#' @useDynLib slabnet, .registration = TRUE, .fixes = "C_"
NULL

`%||%` <- function(value, default) if (is.null(value)) default else value

# Sends a verb to src/rust. A message about a file is left as it is, since a path may look like a flag.
native <- function(verb, request = list(), about_file = FALSE) {
  reply <- .Call(C_call, verb, request)
  error <- reply$error
  if (!is.null(error)) {
    message <- if (about_file) error$message else reword(error$message)
    refuse(message, argument = error$argument, row = error$row, column = error$column)
  }
  reply$value
}

# The same for a verb that runs on another thread. `watch` gets its progress. An interrupt stops it.
await <- function(verb, request, watch = identity, about_file = FALSE) {
  task <- list(task = native(verb, request, about_file))
  on.exit(native("stop", task))
  repeat {
    news <- native("poll", task, about_file)
    watch(news)
    if (!is.null(news$result)) {
      return(news$result)
    }
    # R looks for an interrupt here.
    Sys.sleep(0)
  }
}

on_texts <- function(verb, texts) native(verb, list(texts = as_utf8(as.character(unlist(texts)))))

# The library's messages, with arguments where the command has flags.
reword <- function(messages) on_texts("reword", messages)

# A column's name must not steer the terminal.
printable <- function(texts) on_texts("printable", texts)

quoted <- function(texts) paste(encodeString(texts, quote = '"'), collapse = ", ")

refuse <- function(..., argument = NULL, row = NULL, column = NULL) {
  stop(errorCondition(paste0(...), argument = argument, row = row, column = column, class = "slabnet_error"))
}

refuse_argument <- function(argument, ...) refuse("`", argument, "` ", ..., argument = argument)

warn <- function(messages) {
  for (message in printable(reword(messages))) warning(warningCondition(message, class = "slabnet_warning"))
}

# `match.arg`, with an error that names the argument.
one_of <- function(value, choices, argument) {
  at <- if (is.character(value) && length(value) == 1) pmatch(value, choices) else NA
  if (is.na(at)) refuse_argument(argument, "must be one of ", quoted(choices))
  choices[at]
}

# A method must take `...`, where a misspelt argument would vanish.
refuse_dots <- function(...) {
  if (...length() > 0) {
    name <- c(...names(), "")[1]
    refuse("there is no argument ", if (nzchar(name)) paste0("`", name, "`") else "in that position")
  }
}

as_path <- function(file) {
  if (!is.character(file) || length(file) != 1 || is.na(file)) refuse_argument("file", "must be one path")
  as_utf8(path.expand(file))
}

# Lists of fields, as the rows of a data frame. A field that a row lacks is NA, and nested ones are left out.
records <- function(rows, fields = NULL) {
  scalars <- function(row) names(row)[!vapply(row, is.list, NA)]
  fields <- fields %||% unique(unlist(lapply(rows, scalars)))
  column <- function(field) unlist(lapply(rows, function(row) row[[field]] %||% NA_real_)) %||% numeric()
  list2DF(sapply(fields, column, simplify = FALSE))
}

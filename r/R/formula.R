# Reading a formula. `stats::terms` would do, but its time and memory grow with the square of the columns.

label_of <- function(term) if (is.name(term)) as.character(term) else deparse1(term)

# The name of the function that `term` calls, without its package, or "".
head_of <- function(term) if (is.call(term)) sub(".*::", "", deparse1(term[[1]])) else ""

labelled <- function(terms) stats::setNames(terms, vapply(terms, label_of, ""))

# The right side of `formula`, as lists of `inputs`, `offsets` and `groups`. `.` stands for `columns`.
read_formula <- function(formula, columns) {
  if (length(formula) != 3) {
    refuse("the formula needs a target on its left, as in price ~ .", argument = "formula")
  }
  terms <- expand_terms(formula[[3]], setdiff(columns, all.vars(formula[[2]])), columns)
  heads <- vapply(terms, head_of, "")
  inner <- function(head, at) labelled(lapply(terms[heads == head], `[[`, at))
  list(
    inputs = terms[!heads %in% c("offset", "|")],
    offsets = inner("offset", 2),
    groups = inner("|", 3),
    # The inputs that were spelled out, and did not come in by the dot.
    explicit = names(expand_terms(formula[[3]], character(), columns, has_dot = FALSE))
  )
}

expand_terms <- function(sum, dot, columns, has_dot = TRUE) {
  # A loop, since a sum of thousands of names is nested too deeply to recurse into.
  parts <- list()
  while (head_of(sum) %in% c("+", "-")) {
    parts[[length(parts) + 1]] <- list(is_added = head_of(sum) == "+", term = sum[[length(sum)]])
    sum <- if (length(sum) == 3) sum[[2]] else 1
  }
  terms <- list()
  for (part in c(list(list(is_added = TRUE, term = sum)), rev(parts))) {
    found <- if (identical(part$term, as.double(part$is_added))) {
      list()
    } else if (head_of(part$term) == "(") {
      expand_terms(part$term[[2]], dot, columns, has_dot)
    } else if (identical(part$term, quote(.))) {
      if (length(columns) == 0) refuse("`.` in a formula needs `data`", argument = "data")
      stats::setNames(lapply(dot, as.name), dot)
    } else {
      labelled(list(checked_term(part$term)))
    }
    terms <- if (part$is_added) c(terms, found) else without_terms(terms, found, columns, has_dot)
  }
  terms[!duplicated(names(terms))]
}

without_terms <- function(terms, removed, columns, is_checked) {
  # A misspelt name would leave in the column that was meant.
  for (label in if (is_checked) setdiff(names(removed), c(names(terms), columns))) {
    refuse_term(removed[[label]], "it is taken away, but is neither a term nor a column of `data`")
  }
  terms[!names(terms) %in% names(removed)]
}

checked_term <- function(term) {
  head <- head_of(term)
  if (!is.language(term)) refuse_term(term, "the model always has an intercept, and a constant is no input")
  if (head %in% c("|", "||") && !is_plain_group(term)) {
    refuse_term(term, "a group has only an intercept, and is one variable, as in (1 | school) + (1 | pupil)")
  }
  if (head == "offset" && length(term) != 2) refuse_term(term, "an offset is one value for each row")
  reason <- switch(head,
    ":" = , "*" = , "^" = , "/" = , "%in%" =
      "the network finds interactions itself, so join the columns with +, or wrap arithmetic in I()",
    s = , te = , ti = , t2 = , lo = , pspline = , ridge =
      "the network finds curves and shrinks them itself, so give the plain column",
    strata = "give the plain column, which can change the shape of the survival curve",
    cluster = , frailty = , Error = "write (1 | column) for related rows",
    tt = "no input can change with time"
  )
  if (!is.null(reason)) refuse_term(term, reason)
  if (is.call(term) && "." %in% all.vars(term)) refuse_term(term, "`.` can only be added or taken away")
  term
}

is_plain_group <- function(term) {
  head_of(term) == "|" && identical(term[[2]], 1) && !head_of(term[[3]]) %in% c("+", "-", ":", "*", "/", "(")
}

refuse_term <- function(term, reason) {
  refuse("cannot fit the term ", label_of(term), ": ", reason, argument = "formula")
}

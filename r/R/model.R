# The fitted model. It holds the bytes of its file, since a pointer does not outlive its process.

new_model <- function(pointer, design = NULL, call = NULL) {
  summary <- native("summary", list(model = pointer))
  columns <- records(summary$columns, c("name", "role", "kind"))
  targets <- lapply(summary$targets, function(target) {
    labels <- as.character(unlist(target$labels))
    like <- prototype(design$variables[[target$name]], labels, summary$settings$private)
    list(family = target$family, labels = labels, prototype = like)
  })
  inputs <- columns$name[columns$role %in% c("input", "left out", "ignored")]
  model <- list(
    call = call,
    targets = stats::setNames(targets, records(summary$targets)$name),
    columns = columns,
    settings = summary$settings,
    rows = summary$rows,
    positions = if (is.null(design)) inputs else design[["positions"]],
    recipes = design[["recipes"]],
    response = design[["response"]],
    bytes = native("to_bytes", list(model = pointer)),
    cache = list2env(list(pointer = pointer), parent = emptyenv())
  )
  structure(model, class = "slabnet")
}

# The start of a request about `model`.
about <- function(model) {
  if (!inherits(model, "slabnet")) refuse("this is ", class(model)[1], ", not a model from slabnet()")
  cache <- model$cache
  if (!native("is_live", list(model = cache$pointer))) {
    cache$pointer <- native("from_bytes", list(bytes = model$bytes))
  }
  list(model = cache$pointer)
}

# Puts a question to the model, and raises the warnings in its answer.
ask <- function(verb, model, table = NULL, ...) {
  answer <- await(verb, c(about(model), list(table = table), request(...)))
  warn(answer[["warnings"]])
  answer
}

#' Write and read model files
#'
#' A `.slab` file moves between R, Python and the command, and predicts the same in each. If writing fails, an
#' earlier file is left as it was.
#'
#' The file holds no R code. A term such as `log(area)` is a column of that name in it, which a reader of the
#' file must supply. Nor does it hold a target's unused levels. [saveRDS()] keeps both.
#'
#' @param model A model from [slabnet()].
#' @param file The path of the file.
#' @return `read_slab` gives the model. `write_slab` gives `model`, invisibly.
#' @examples
#' model <- slabnet(Volume ~ ., trees, effort = "quick")
#' file <- tempfile(fileext = ".slab")
#' write_slab(model, file)
#' predict(read_slab(file), head(trees))
#' @export
write_slab <- function(model, file) {
  warn(native("save", c(about(model), path = as_path(file)), about_file = TRUE))
  invisible(model)
}

#' @rdname write_slab
#' @export
read_slab <- function(file) new_model(await("load", list(path = as_path(file)), about_file = TRUE))

#' @importFrom stats nobs
#' @export
nobs.slabnet <- function(object, ...) object$rows

# The default methods would give NULL, whose sum of squares is 0.
#' @importFrom stats fitted
#' @export
fitted.slabnet <- function(object, ...) refuse("a model keeps no rows; use predict(model, data)")

#' @importFrom stats residuals
#' @export
residuals.slabnet <- fitted.slabnet

#' @importFrom stats coef
#' @export
coef.slabnet <- function(object, ...) refuse("a network has no coefficients; use effects() or contrast()")

# Showing how far a fit has come.

# Runs a fit or a cross-validation. Gives its `result`, and the `losses` and `warnings` that came on the way.
await_fit <- function(verb, request, verbose) {
  if (!is.null(verbose) && !isTRUE(verbose) && !isFALSE(verbose)) {
    refuse_argument("verbose", "must be TRUE, FALSE or NULL")
  }
  display <- new_display(verbose)
  on.exit(display$clear())
  losses <- warnings <- character()
  result <- await(verb, request, function(news) {
    losses <<- c(losses, news$losses)
    warnings <<- c(warnings, news$warnings)
    display$update(news)
  })
  list(result = result, losses = losses, warnings = warnings)
}

# Draws a bar in a console, and elsewhere says each stage once.
new_display <- function(verbose, has_bar = interactive() && !isFALSE(verbose)) {
  # A fit that ends sooner needs no bar, unless one was asked for.
  patience <- if (isTRUE(verbose)) 0 else 1
  started <- Sys.time()
  line <- ""
  stages <- character()
  clear <- function() {
    if (nzchar(line)) message("\r", strrep(" ", nchar(line)), "\r", appendLF = FALSE)
    line <<- ""
  }
  update <- function(news) {
    for (notice in if (isTRUE(verbose)) printable(reword(news$notices))) {
      clear()
      message("note: ", notice)
    }
    seconds <- as.double(Sys.time() - started, units = "secs")
    stage <- news$stage %||% "preparing"
    if (has_bar && seconds >= patience) {
      bar <- strrep("=", floor(30 * news$done))
      line <<- sprintf("%-10s [%-30s] %3.0f%%  %.0fs", stage, bar, 100 * news$done, seconds)
      message("\r", line, appendLF = FALSE)
    } else if (isTRUE(verbose) && !stage %in% stages) {
      stages <<- c(stages, stage)
      message(stage)
    }
  }
  list(update = update, clear = clear)
}

#' Plot a model
#'
#' @param x A model from [slabnet()].
#' @param type `"inclusion"` draws a bar for each of the 30 likeliest columns, or their importance if the
#'   method gives no inclusion. `"effects"` draws each column's curve with its credible band.
#' @param columns The columns to draw. For effects, the default is the nine that explain most.
#' @param ... For effects, other arguments of [effects.slabnet()]. Otherwise, those of [graphics::barplot()].
#' @return The data frame that was drawn, invisibly.
#' @examples
#' model <- slabnet(Sepal.Length ~ ., iris, effort = "quick")
#' plot(model)
#' plot(model, "effects")
#' @export
plot.slabnet <- function(x, type = "inclusion", columns = NULL, ...) {
  plots <- list(inclusion = plot_inclusion, effects = plot_effects)
  invisible(plots[[one_of(type, names(plots), "type")]](x, columns, ...))
}

plot_inclusion <- function(model, chosen, ...) {
  table <- ranked(columns(model))
  for (name in setdiff(chosen, table$name)) refuse_argument("columns", "names no input: ", quoted(name))
  table <- if (is.null(chosen)) utils::head(table, 30) else table[table$name %in% chosen, ]
  has_inclusion <- !anyNA(table$inclusion)
  heights <- if (has_inclusion) table$inclusion else table$importance
  margins <- graphics::par("mai")
  margins[2] <- min(max(graphics::strwidth(table$name, "inches")) + 0.4, graphics::par("fin")[1] / 2)
  before <- graphics::par("mar")
  on.exit(graphics::par(mar = before))
  graphics::par(mai = margins)
  defaults <- list(
    height = rev(heights), names.arg = rev(table$name), horiz = TRUE, las = 1, border = NA,
    col = rev(ifelse(table$selected, "steelblue", "grey75")),
    xlim = c(0, if (has_inclusion) 1 else max(heights, 0.01, na.rm = TRUE)),
    xlab = if (has_inclusion) "Inclusion probability" else "Importance"
  )
  do.call(graphics::barplot, utils::modifyList(defaults, list(...)))
  if (has_inclusion) graphics::abline(v = 0.5, lty = 2)
  table
}

plot_effects <- function(model, chosen, ...) {
  table <- effects(model, chosen, ...)
  if (nrow(table) == 0) refuse("no column has a curve to draw; for text, see effects(type = \"terms\")")
  if (is.null(chosen)) table <- table[table$column %in% utils::head(unique(table$column), 9), ]
  names <- unique(table$column)
  if (length(names) > 1) {
    # Setting `mfrow` changes the others.
    before <- graphics::par("mfrow", "cex", "mex", "mar")
    on.exit(graphics::par(before))
    graphics::par(mfrow = grDevices::n2mfrow(length(names)), mar = c(4, 4, 1, 1))
  }
  limits <- range(table[c("effect", "lower", "upper")], finite = TRUE)
  for (name in names) {
    plot_curves(table[table$column == name, ], model$columns$kind[model$columns$name == name], limits)
  }
  table
}

# One column's panel, with a curve for each target or class. A blank is drawn only among categories.
plot_curves <- function(points, kind, limits) {
  is_text <- kind == "text"
  labels <- unique(points$label)
  points$at <- if (is_text) match(points$label, labels) else points$value
  points <- points[!is.na(points$at), ]
  curves <- split(points, factor(points$target, unique(points$target)))
  ends <- range(points$at) + if (is_text) c(-0.5, 0.5) else 0
  graphics::plot(
    if (kind == "time") .POSIXct(ends, "UTC") else ends, limits,
    type = "n", xaxt = if (is_text) "n" else "s", xlab = points$column[1],
    ylab = if (length(curves) == 1) paste("Effect on", names(curves)) else "Effect"
  )
  if (is_text) graphics::axis(1, seq_along(labels), ifelse(nzchar(labels), labels, "NA"))
  colours <- grDevices::hcl.colors(length(curves), "Dark 3", rev = TRUE)
  Map(if (is_text) draw_points else draw_band, curves, colours)
  if (length(curves) > 1) graphics::legend("topleft", names(curves), col = colours, lwd = 2, bty = "n")
}

draw_points <- function(curve, colour) {
  graphics::segments(curve$at, curve$lower, y1 = curve$upper, col = colour)
  graphics::points(curve$at, curve$effect, pch = 19, col = colour)
}

draw_band <- function(curve, colour) {
  shade <- grDevices::adjustcolor(colour, 0.25)
  graphics::polygon(c(curve$at, rev(curve$at)), c(curve$lower, rev(curve$upper)), col = shade, border = NA)
  graphics::lines(curve$at, curve$effect, lwd = 2, col = colour)
}

# Freezes what difR gives for observed-score DIF tests on simulated data with planted DIF.
# Run from this folder: Rscript difr.R
#
# Without the packages, set DIFR_SOURCES to a folder with the R files of difR and deltaPlotR, and a
# file VERSIONS with lines such as "difR: 5.0". difr.json was made that way, from difR 5.0 and
# deltaPlotR 1.0. difMH, difLogistic, difGMH, deltaPlot and its helper adjustExtreme were cut down
# to the branches that run here; the other functions were whole.
suppressMessages({library(mirt); library(jsonlite)})
installed <- function(names) sapply(names, function(p) format(packageVersion(p)), simplify = FALSE)
sources <- Sys.getenv("DIFR_SOURCES")
if (nzchar(sources)) {
  for (file in list.files(sources, "[.][Rr]$", full.names = TRUE)) source(file)
  versions <- as.list(read.dcf(file.path(sources, "VERSIONS"))[1, ])
} else {
  suppressMessages({library(difR); library(deltaPlotR)})
  versions <- installed(c("difR", "deltaPlotR"))
}

# Group 0 is the reference. `shifts` and `slopes` have a row for each group and a column an item.
simulate <- function(sizes, means, shifts, slopes) {
  group <- sample(rep(seq_along(sizes) - 1, sizes))
  ability <- rnorm(length(group), means[group + 1])
  easiness <- sample(seq(-1.5, 1.5, length.out = ncol(shifts)))
  logits <- slopes[group + 1, ] * outer(ability, easiness, "+") + shifts[group + 1, ]
  list(group = group, items = (logits + rlogis(length(logits)) > 0) * 1,
       outside = pmin(pmax(round(5 + 2 * ability + rnorm(length(group))), 1), 9))
}
padded <- function(n, rest, ...) {
  t(sapply(list(NULL, ...), function(first) c(first, rep(rest, n - length(first)))))
}
set.seed(11)
small <- simulate(c(350, 250), c(0, -0.4), padded(12, 0, c(-1.1, -0.9, -0.7)),
                  padded(12, 1.2, c(1.2, 1.2, 1.2, 0.1, 3)))
# Large enough for the likelihood to underflow in difR's R-squared, for some items.
large <- simulate(c(800, 500), c(0, 0.3), padded(16, 0, c(0.9, 0.8, 0.6, -0.5)),
                  padded(16, 1.1, c(1.1, 1.1, 1.1, 1.1, 0.4, 2.4)))
three <- simulate(c(400, 250, 250), c(0, -0.3, 0.2), padded(10, 0, c(-1, -0.8), c(0, -0.8, 0.9)),
                  padded(10, 1.2, NULL, NULL))
ANCHORS <- 7:12

# `suspects` has a row for each round of purification.
decision <- function(fit) {
  stopifnot(!fit$purification || fit$convergence)
  c(list(p = fit$p.value, p_adjusted = fit$adjusted.p,
         flagged = I(if (is.character(fit$DIFitems)) integer() else fit$DIFitems)),
    if (fit$purification) list(suspects = unname(rbind(fit$difPur))))
}
mh <- function(d, adjust = "BH", ...) {
  fit <- difMH(d$items, d$group, 1, p.adjust.method = adjust, ...)
  c(list(statistic = fit$MH, odds_ratio = fit$alphaMH, log_variance = fit$varLambda), decision(fit))
}
logistic <- function(d, type = "both", ...) {
  fit <- difLogistic(d$items, d$group, 1, type = type, p.adjust.method = "BH", ...)
  last <- if (type == "udif") 3 else 4
  c(list(statistic = fit$Logistik, delta_r2 = fit$deltaR2,
         coefficient = fit$parM0[, last], se = fit$seM0[, last]), decision(fit))
}
gmh <- function(d, ...) {
  fit <- difGMH(d$items, d$group, 1:2, p.adjust.method = "BH", ...)
  c(list(statistic = fit$GMH), decision(fit))
}

# difR leaves out Tarone's correction. This is the amount that it takes off the statistic.
tarone <- function(d, item, odds_ratio) {
  cells <- table(d$group, 1 - d$items[, item], rowSums(d$items))
  parts <- apply(cells, 3, function(seen) {
    if (min(rowSums(seen), colSums(seen)) == 0) return(c(0, 0))
    fitted <- function(excess) seen - excess * c(1, -1, -1, 1)
    gap <- function(excess) {
      m <- fitted(excess)
      m[1, 1] * m[2, 2] - odds_ratio * m[1, 2] * m[2, 1]
    }
    excess <- uniroot(gap, c(-min(seen[1, 2], seen[2, 1]), min(diag(seen))), tol = 1e-12)$root
    c(excess, 1 / sum(1 / fitted(excess)))
  })
  sum(parts[1, ])^2 / sum(parts[2, ])
}

compact <- function(d) {
  list(group = d$group, outside = d$outside, answers = apply(d$items, 1, paste, collapse = ""))
}
# difStd, difBD, difSIBTEST and difTID hand their work to stdPDIF, breslowDay, sibTest and deltaPlot.
two_groups <- function(d) {
  all <- seq_len(ncol(d$items))
  each_way <- function(run) list(none = run(), iterative = run(purify = TRUE))
  tests <- c(joint = "both", uniform = "udif", nonuniform = "nudif")
  plain <- mh(d)
  sib <- function(...) {
    fit <- sibTest(as.data.frame(d$items), d$group, ...)
    list(beta = fit$Beta, se = fit$SE, statistic = fit$X2, df = fit$df, p = fit$p.value)
  }
  std <- function(...) stdPDIF(d$items, d$group, ...)$resStd
  delta <- deltaPlot(cbind(d$group, d$items), group = 1, focal.name = 1)
  list(
    data = compact(d),
    mh = c(each_way(function(...) mh(d, ...)),
           list(holm = mh(d, "holm", purify = TRUE), anchors = mh(d, anchor = ANCHORS),
                score = mh(d, match = d$outside))),
    logistic = c(lapply(tests, function(type) each_way(function(...) logistic(d, type, ...))),
                 list(anchors = logistic(d, anchor = ANCHORS), score = logistic(d, match = d$outside))),
    std = list(none = std(), anchors = std(anchor = ANCHORS), score = std(match = d$outside)),
    breslow_day = list(statistic = breslowDay(d$items, d$group)$res[, 1],
                       tarone = sapply(all, function(j) tarone(d, j, plain$odds_ratio[j]))),
    sibtest = list(none = sib(), anchors = sib(anchor = ANCHORS)),
    crossing = sib(type = "nudif"),
    delta = list(reference = delta$Deltas[, 1], focal = delta$Deltas[, 2], distance = c(delta$Dist)))
}

write_json(list(
  small = two_groups(small), large = two_groups(large),
  three = list(data = compact(three)[c("group", "answers")],
               gmh = list(none = gmh(three), iterative = gmh(three, purify = TRUE))),
  versions = c(versions, installed("mirt"), R = format(getRversion()))
), "difr.json", auto_unbox = TRUE, digits = I(12), na = "null")

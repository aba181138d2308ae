# Freezes what R's mirt gives on simulated data, for tests/irt/test_against_mirt.py.
# Run from the repository root: Rscript tests/oracles/mirt.R
suppressMessages(library(mirt))
set.seed(20)

draw <- function(ability, n_scores, guessing = 0, slope = 1.3) {
  answers <- sapply(n_scores, function(k) {
    latent <- slope * exp(rnorm(1, 0, 0.25)) * (ability - rnorm(1, 0, 0.7)) + rlogis(length(ability))
    score <- findInterval(latent, if (k == 2) 0 else seq(-1.5, 1.5, length.out = k - 1))
    pmax(score, runif(length(ability)) < guessing)
  })
  colnames(answers) <- paste0("q", seq_along(n_scores))
  answers
}
blank <- function(answers, share) replace(answers, runif(length(answers)) < share, NA)

settings <- list(
  SE = TRUE, SE.type = "Oakes", TOL = 1e-8, quadpts = 101, verbose = FALSE,
  technical = list(NCYCLES = 20000, theta_lim = c(-9, 9))
)
single <- function(answers, itemtype, model = 1, ...) {
  do.call(mirt, c(list(answers, model, itemtype = itemtype, ...), settings))
}
several <- function(answers, groups, itemtype, shared) {
  invariance <- c(colnames(answers)[shared], "free_means", "free_var")
  do.call(multipleGroup, c(
    list(answers, 1, group = factor(groups), itemtype = itemtype, invariance = invariance), settings
  ))
}

# An item is its slope, its intercepts above score 0 and, in the 3PL, its logit of guessing.
freeze <- function(fit, answers, groups = NULL) {
  tables <- coef(fit, printSE = TRUE)
  if (is.null(groups)) tables <- list(tables)
  by_group <- lapply(unname(tables), function(table) {
    items <- lapply(unname(table[colnames(answers)]), function(item) {
      kept <- grepl("^(a1|d|d[1-9])$", colnames(item)) |
        (colnames(item) == "logit(g)" & is.finite(item["SE", ]))
      list(estimate = unname(item["par", kept]), se = unname(item["SE", kept]))
    })
    list(items = items, moments = table$GroupPars["par", ], moments_se = table$GroupPars["SE", ])
  })
  scores <- fscores(fit, full.scores.SE = TRUE, quadpts = 101, theta_lim = c(-9, 9))
  list(
    answers = apply(replace(answers, is.na(answers), "."), 2, paste, collapse = ""),
    groups = paste(groups, collapse = ""), loglik = extract.mirt(fit, "logLik"),
    by_group = by_group, abilities = unname(scores[1:20, ])
  )
}

binary <- blank(draw(rnorm(600), rep(2, 10)), 0.04)
lucky <- draw(rnorm(3000), rep(2, 8), guessing = 0.25, slope = 2.2)
mixed <- blank(draw(rnorm(600), c(2, 2, 2, 3, 3, 4, 5, 5)), 0.1)
groups <- rep(0:2, each = 300)
ability <- rnorm(900, c(0, -0.6, 0.4)[groups + 1], c(1, 1.3, 0.8)[groups + 1])
three <- draw(ability, rep(2, 10))
three[groups == 2, 9:10] <- NA
three_mixed <- draw(ability, c(4, 2, 3, 3, 4, 2))
weights <- exp(rnorm(600, 0, 0.5))
weights <- weights / mean(weights)
# A log-normal density in the slope, with its location raised by the variance, is a normal density
# in the log slope.
priors <- mirt.model("F = 1-10\nPRIOR = (1-10, a1, lnorm, 0.25, 0.5)")
ordinal <- function(answers, type) ifelse(apply(answers, 2, max, na.rm = TRUE) > 1, type, "2PL")

cases <- list(
  rasch = freeze(single(binary, "Rasch"), binary),
  two = freeze(single(binary, "2PL"), binary),
  weighted = c(freeze(single(binary, "2PL", survey.weights = weights), binary), list(weights = weights)),
  three = freeze(single(lucky, "3PL"), lucky),
  priors = freeze(single(binary, "2PL", priors), binary),
  graded = freeze(single(mixed, ordinal(mixed, "graded")), mixed),
  gpcm = freeze(single(mixed, ordinal(mixed, "gpcm")), mixed),
  groups = freeze(several(three, groups, "2PL", 3:10), three, groups),
  graded_groups = freeze(
    several(three_mixed, groups, ordinal(three_mixed, "graded"), 2:6), three_mixed, groups
  )
)
jsonlite::write_json(
  c(list(mirt = as.character(packageVersion("mirt"))), cases), "tests/oracles/mirt.json",
  digits = I(10), auto_unbox = TRUE, na = "null"
)

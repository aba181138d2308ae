# Freezes the DIF tests of R's mirt on simulated data, for tests/detection/test_irt_oracles.py.
# Run from the repository root: Rscript tests/oracles/irt_dif.R
suppressMessages(library(mirt))
set.seed(31)

focal <- rep(0:1, c(500, 400))
draw <- function(n_scores) {
  ability <- rnorm(length(focal), -0.5 * focal, 1 + 0.2 * focal)
  answers <- sapply(seq_along(n_scores), function(j) {
    shifted <- ability - rnorm(1, 0, 0.6) - 0.5 * focal * (j == 1)
    latent <- 1.4 * exp(rnorm(1, 0, 0.2)) * shifted + rlogis(length(focal))
    findInterval(latent, if (n_scores[j] == 2) 0 else seq(-1, 1, length.out = n_scores[j] - 1))
  })
  colnames(answers) <- paste0("Q", seq_along(n_scores))
  answers
}
blank <- function(answers) replace(answers, runif(length(answers)) < 0.08, NA)

settings <- list(TOL = 1e-6, quadpts = 61, verbose = FALSE, technical = list(NCYCLES = 20000))
fit <- function(answers, itemtype, anchors) {
  invariance <- c(colnames(answers)[anchors], "free_means", "free_var")
  do.call(multipleGroup, c(
    list(answers, 1, group = factor(focal), itemtype = itemtype, invariance = invariance), settings
  ))
}

# Items 1 and 2 are tested by making them equal, and the anchors by freeing them.
freeze <- function(answers, type, parameters) {
  itemtype <- ifelse(apply(answers, 2, max, na.rm = TRUE) > 1 | type == "Rasch", type, "2PL")
  anchors <- 3:ncol(answers)
  baseline <- fit(answers, itemtype, anchors)
  test <- function(scheme, items) {
    do.call(DIF, c(list(baseline, parameters, scheme = scheme, items2test = items), settings))
  }
  tests <- rbind(test("add", 1:2), test("drop", anchors))
  list(
    answers = apply(replace(answers, is.na(answers), "."), 2, paste, collapse = ""),
    statistic = abs(tests$X2), df = abs(tests$df)
  )
}

binary <- draw(rep(2, 7))
mixed <- blank(draw(c(4, 2, 3, 2, 4, 3)))
ordinal <- c("a1", "d", "d1", "d2", "d3")
cases <- list(
  rasch = freeze(binary, "Rasch", "d"),
  `2pl` = freeze(binary, "2PL", c("a1", "d")),
  graded = freeze(mixed, "graded", ordinal),
  gpcm = freeze(mixed, "gpcm", ordinal)
)
rmsd <- lapply(unname(RMSD_DIF(fit(binary, "2PL", 1:7))), function(group) group$P.1)
jsonlite::write_json(
  c(list(mirt = as.character(packageVersion("mirt")), focal = focal, rmsd = rmsd), cases),
  "tests/oracles/irt_dif.json", digits = I(8), auto_unbox = TRUE
)

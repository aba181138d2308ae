# Freezes multipleGroup of R's mirt on simulated data, for tests/detection/test_latent_oracle.py.
# Run from the repository root: Rscript tests/oracles/multiple_group.R
suppressMessages(library(mirt))
set.seed(47)

focal <- rep(0:1, c(1400, 1100))
n_scores <- c(2, 2, 2, 2, 2, 3, 2, 2, 4, 2, 2, 2)
anchors <- 5:12
ability <- rnorm(length(focal), -0.6 * focal, 1 + 0.2 * focal)
answers <- sapply(seq_along(n_scores), function(j) {
  slope <- 1.3 * exp(rnorm(1, 0, 0.2)) * (1 - 0.4 * focal * (j == 2))
  latent <- slope * (ability - rnorm(1, -0.3, 0.6)) - 0.6 * focal * (j %in% c(1, 3))
  cuts <- if (n_scores[j] == 2) 0 else seq(-1, 1, length.out = n_scores[j] - 1)
  findInterval(latent + rlogis(length(focal)), cuts)
})
colnames(answers) <- paste0("Q", seq_along(n_scores))

fit <- multipleGroup(
  answers, 1, group = factor(focal), itemtype = ifelse(n_scores > 2, "graded", "2PL"),
  invariance = c(colnames(answers)[anchors], "free_means", "free_var"), SE = TRUE, TOL = 1e-7,
  quadpts = 61, verbose = FALSE, technical = list(NCYCLES = 20000)
)

# Focal minus reference, in slope and in intercept, with the covariance of the two.
values <- mod2values(fit)
covariance <- vcov(fit)
row_of <- function(parnum) grep(paste0("\\.", parnum, "(\\.|$)"), rownames(covariance))
gaps <- lapply(1:4, function(j) {
  contrast <- matrix(0, 2, nrow(covariance))
  gap <- c(0, 0)
  for (part in 1:2) {
    parnums <- values$parnum[values$item == paste0("Q", j) & values$name == c("a1", "d")[part]]
    gap[part] <- diff(values$value[parnums])
    for (group in 1:2) contrast[part, row_of(parnums[group])] <- c(-1, 1)[group]
  }
  list(gap = gap, covariance = contrast %*% covariance %*% t(contrast))
})
moments <- values[values$item == "GROUP" & values$group == "1", ]
jsonlite::write_json(
  list(
    mirt = as.character(packageVersion("mirt")), focal = paste(focal, collapse = ""),
    answers = apply(answers, 2, paste, collapse = ""), gaps = gaps,
    moments = moments$value, moment_errors = sqrt(diag(covariance))[sapply(moments$parnum, row_of)]
  ),
  "tests/oracles/multiple_group.json", digits = I(8), auto_unbox = TRUE
)

# Freezes what R's survey package gives for a weighted regression on simulated data.
# Run from this folder: Rscript survey.R
suppressMessages({library(survey); library(jsonlite)})
set.seed(11)
n <- 240
cluster <- sort(sample(24, n, replace = TRUE))
d <- data.frame(cluster, stratum = (cluster - 1) %/% 2, focal = rbinom(n, 1, 0.4),
                x = round(rnorm(n), 2), weight = round(runif(n, 1, 5), 2))
d$item <- rbinom(n, 2, plogis(0.5 * d$x + 0.4 * d$focal + rnorm(24)[cluster]))

gap <- function(design) {
  fit <- svyglm(item ~ focal + x, design)
  list(estimate = coef(fit)[["focal"]], se = SE(fit)[[2]], df = degf(design))
}
designs <- list(
  weights = svydesign(~1, weights = ~weight, data = d),
  strata = svydesign(~1, strata = ~stratum, weights = ~weight, data = d),
  clusters = svydesign(~cluster, weights = ~weight, data = d),
  both = svydesign(~cluster, strata = ~stratum, weights = ~weight, data = d)
)
designs$fay <- as.svrepdesign(designs$both, type = "Fay", fay.rho = 0.5, mse = TRUE)
write_json(list(data = d, fay_factors = weights(designs$fay, "replication"),
                results = lapply(designs, gap), survey = as.character(packageVersion("survey"))),
           "survey.json", dataframe = "columns", auto_unbox = TRUE, digits = NA)

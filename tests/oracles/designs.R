# Freezes what R's survey package gives for subpopulations and replicate weights, on simulated data.
# Run from this folder: Rscript designs.R
suppressMessages({library(survey); library(jsonlite)})
set.seed(12)
n <- 400
school <- sort(rep_len(1:40, n))
d <- data.frame(school, stratum = (school - 1) %/% 5, zone = (school - 1) %/% 2,
                group = sample(c("R", "F", "X"), n, TRUE, c(0.5, 0.4, 0.1)), w = round(runif(n, 1, 5), 2))
d$group[d$school %in% c(4, 17, 18)] <- "X"
d$urban <- as.integer(d$school %% 5 < 2)
d$focal <- as.integer(d$group == "F")
effect <- rnorm(40)[school] * (1 + d$focal) + 0.8 * d$focal * (d$stratum %% 2)
for (item in paste0("Q", 1:4)) d[[item]] <- rbinom(n, 1, plogis(effect + rnorm(n)))

gap <- function(design, urban) {
  part <- if (urban) subset(design, group != "X" & urban == 1) else subset(design, group != "X")
  fit <- svyglm(Q1 ~ focal, part)
  list(estimate = coef(fit)[["focal"]], se = SE(fit)[[2]], df = degf(part))
}
designs <- list(
  weights = svydesign(~1, weights = ~w, data = d),
  strata = svydesign(~1, strata = ~stratum, weights = ~w, data = d),
  clusters = svydesign(~school, weights = ~w, data = d),
  both = svydesign(~school, strata = ~stratum, weights = ~w, data = d)
)
paired <- svydesign(~school, strata = ~zone, weights = ~w, data = d)
replicated <- list(
  two_a_zone = as.svrepdesign(paired, type = "JKn", mse = TRUE),
  jk1 = as.svrepdesign(designs$clusters, type = "JK1", mse = TRUE),
  brr = as.svrepdesign(paired, type = "BRR", mse = TRUE),
  fay = as.svrepdesign(paired, type = "Fay", fay.rho = 0.3, mse = TRUE),
  bootstrap = as.svrepdesign(paired, type = "subbootstrap", replicates = 30, mse = TRUE)
)
# Normal multipliers, as in the generalised bootstrap, are negative for some.
normal <- matrix(round(rnorm(40 * 30, 1), 2), 40)
replicated$negative <- svrepdesign(data = d, repweights = normal[school, ] * d$w, weights = ~w,
                                   type = "bootstrap", combined.weights = TRUE, mse = TRUE)
# A total is linear, so its replicate variance is exact.
total <- function(design) {
  factors <- weights(design, "analysis") / d$w
  list(factors = round(factors[!duplicated(school), ], 10),
       se = SE(svytotal(~Q1, subset(design, group != "X")))[[1]])
}
write_json(list(data = d, all = lapply(designs, gap, FALSE), urban = lapply(designs, gap, TRUE),
                replicates = lapply(replicated, total), survey = as.character(packageVersion("survey"))),
           "designs.json", dataframe = "columns", auto_unbox = TRUE, digits = NA)

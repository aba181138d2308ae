# Freezes the equations of Wu et al. (2017), by survival::clogit and glm, on simulated data.
# Run from this folder: Rscript clogit.R
suppressMessages({library(survival); library(jsonlite)})
set.seed(7)
sizes <- c(rep(2:5, 20), 40, 80)
set <- rep(seq_along(sizes), sizes)
n <- length(set)
focal <- rbinom(n, 1, 0.4)
ability <- rnorm(n) + 0.5 * rnorm(length(sizes))[set] + 0.4 * focal
answers <- sapply(1:6, function(j) rbinom(n, 1, plogis(ability + (j - 3) / 3 - (j == 2) * focal)))

terms <- function(fit, names) unname(c(t(coef(summary(fit))[names, grep("^(coef|Estimate|se|Std)", colnames(coef(summary(fit)))), drop = FALSE])))
item <- function(j) {
  y <- answers[, j]
  rest <- drop(scale(rowSums(answers[, -j])))
  exact <- glm.control(epsilon = 1e-14)
  c(terms(glm(y ~ rest * focal, binomial, control = exact), c("focal", "rest:focal")),
    terms(glm(y ~ focal, binomial, control = exact), "focal"),
    terms(clogit(y ~ rest * focal + strata(set), method = "exact"), c("focal", "rest:focal")),
    terms(clogit(y ~ focal + strata(set), method = "exact"), "focal"))
}
results <- as.data.frame(t(sapply(1:6, item)))
names(results) <- paste0(rep(c("dif_b2", "dif_b3", "raw_b1", "bias_b2", "bias_b3", "impact_b1"), each = 2), c("", "_se"))
data <- data.frame(set, focal, Q = answers)
write_json(list(data = data, results = results, survival = as.character(packageVersion("survival"))),
           "clogit.json", dataframe = "columns", auto_unbox = TRUE, digits = NA)

# Freezes what R gives for observed-score DIF tests on simulated pupils in schools.
# Run from this folder: Rscript observed.R
suppressMessages({library(survey); library(mirt); library(jsonlite)})
set.seed(5)
n <- 1500
school <- sort(sample(40, n, replace = TRUE))
d <- data.frame(school, stratum = (school - 1) %/% 2, weight = round(runif(n, 1, 5), 1),
                focal = rbinom(n, 1, plogis(rnorm(40, -0.3))[school]))
d$origin <- d$focal * sample(2, n, replace = TRUE)
ability <- rnorm(n) - 0.3 * d$focal
for (j in 1:8) {
  shift <- d$focal * c(0.5, -0.4, rep(0, 6))[j] + rnorm(40, 0, 0.4)[school]
  slope <- if (j == 3) 1.2 - 0.8 * d$focal else 1
  cuts <- if (j %in% c(2, 4)) c(-1, 0, 1.2) else (j - 5) / 5
  d[[paste0("Q", j)]] <- findInterval(slope * ability + shift + rlogis(n), cuts)
}
items <- d[paste0("Q", 1:8)]
saved <- d
d$total <- rowSums(items)

linearised <- svydesign(~school, strata = ~stratum, weights = ~weight, data = d)
fay <- as.svrepdesign(linearised, type = "Fay", fay.rho = 0.5, mse = TRUE)
term <- function(fit, name) c(coef(fit)[[name]], sqrt(vcov(fit)[name, name]))
exact <- list(reltol = 1e-14)
regressions <- function(design) list(
  binary = term(svyglm(Q1 ~ total + focal, design, family = quasibinomial()), "focal"),
  slope = term(svyglm(Q3 ~ total * focal, design, family = quasibinomial()), "total:focal"),
  ordinal = term(svyolr(factor(Q2) ~ total + focal, design, control = exact), "focal"))
log_odds_ratio <- function(w, data) {
  cells <- xtabs(w ~ focal + Q1 + total, data)
  size <- apply(cells, 3, sum)
  log(sum(cells[1, 2, ] * cells[2, 1, ] / size) / sum(cells[1, 1, ] * cells[2, 2, ] / size))
}
replicated <- withReplicates(fay, log_odds_ratio)
working <- regTermTest(svyglm(Q1 ~ total + focal, linearised, family = quasibinomial()), ~focal,
                       method = "LRT", df = degf(linearised))
general <- function(group) sapply(items, function(item) {
  test <- mantelhaen.test(table(group, item, d$total), correct = FALSE)
  c(test$statistic, test$parameter)
})
sib <- lapply(1:8, function(j) SIBTEST(items, d$focal, suspect_set = j, focal_name = 1))
part <- function(name, row) sapply(sib, function(x) x[[name]][row])
write_json(list(
  data = saved, fay_factors = weights(fay, "replication")[!duplicated(school), ],
  linearised = regressions(linearised), fay = regressions(fay),
  log_odds_ratio = c(coef(replicated), SE(replicated)), working_lrt_p = working$p,
  gmh = general(d$focal), gmh_three = general(d$origin),
  sibtest = list(beta = part("beta", 1), se = part("SE", 1), statistic = part("X2", 1)),
  crossing = list(beta = part("beta", 2), statistic = part("X2", 2), p = part("p", 2)),
  versions = sapply(c("survey", "mirt"), function(p) as.character(packageVersion(p)))
), "observed.json", dataframe = "columns", auto_unbox = TRUE, digits = 10)

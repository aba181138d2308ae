# Freezes MatchIt's propensity scores, optimal matchings, weights and balance on simulated data.
# Run from this folder: Rscript matchit.R
suppressMessages({library(MatchIt); library(optmatch); library(jsonlite)})
set.seed(3)
TIGHT <- 1e-9

# Everyone has a propensity of their own.
n <- 300
people <- data.frame(age = round(rnorm(n, 15, 1), 3), income = round(rlnorm(n, 0, 0.5), 3),
                     girl = rbinom(n, 1, 0.5), region = sample(c("east", "north", "west"), n, TRUE),
                     track = sample(4, n, TRUE))
people$focal <- with(people, rbinom(n, 1, plogis(
  0.2 + 0.6 * (age - 15) - 0.8 * income + 0.4 * girl + 0.7 * (region == "west") - 0.8 * (track == 2))))
answers <- function(ability, shifts) {
  items <- sapply(seq_along(shifts), function(j) {
    rbinom(length(ability), 1, plogis(ability + (j - 4) / 4 + shifts[[j]]))
  })
  apply(items, 1, paste, collapse = "")
}
people$answers <- answers(rnorm(n), rep(0, 4))
model <- focal ~ age + income + girl + region + factor(track)

exactly <- list(control = glm.control(epsilon = 1e-14))
run <- function(formula, data, method = "full", ...) {
  matchit(formula, data, method = method, distance.options = exactly, ...)
}
sets_of <- function(fit) as.integer(fit$subclass)
total_distance <- function(fit) {
  sum(sapply(split(seq_along(fit$treat), fit$subclass), function(members) {
    sides <- split(fit$distance[members], fit$treat[members])
    sum(abs(outer(sides[[1]], sides[[2]], "-")))
  }))
}
matching <- function(...) {
  tight <- run(model, people, tol = TIGHT, ...)
  list(sets = sets_of(tight), tight = total_distance(tight),
       default = total_distance(run(model, people, ...)))
}
matchings <- list(
  free = matching(),
  max_reference = matching(max.controls = 3),
  max_focal = matching(min.controls = 1 / 2),
  both_limits = matching(max.controls = 2, min.controls = 1 / 2),
  exact = matching(exact = ~region),
  caliper = matching(caliper = 0.05),
  pair = matching(method = "optimal"))

# The first row of a summary is the propensity score itself.
balance <- function(table) {
  list(term = rownames(table)[-1], mean_focal = table[-1, 1], mean_reference = table[-1, 2],
       smd = table[-1, 3], variance_ratio = table[-1, 4])
}
att <- run(model, people, tol = TIGHT)
ate <- run(model, people, tol = TIGHT, estimand = "ATE")
stopifnot(identical(sets_of(att), sets_of(ate)), identical(sets_of(att), matchings$free$sets))
# MatchIt has no overlap weights, so its summary is handed those of its own sets.
overlap <- ate
overlap$weights[] <- abs(people$focal - ave(people$focal, ate$subclass))

# Few kinds of people, so that many matchings are optimal and the order of the rows picks one.
n <- 400
tied <- data.frame(books = sample(25, n, TRUE), region = sample(c("east", "north", "west"), n, TRUE))
tied$focal <- with(tied, rbinom(n, 1, plogis(0.6 - 0.08 * books + 0.6 * (region == "west"))))
tied$answers <- answers(rnorm(n) + 0.05 * (tied$books - 13),
                        lapply(c(-1.2, -0.6, 0.6, -0.6, 0, 0, 0, 0), `*`, tied$focal))
orders <- replicate(6, simplify = FALSE, {
  rows <- sample(n)
  fit <- run(focal ~ books + region, tied[rows, ], tol = TIGHT)
  list(rows = rows, sets = sets_of(fit), tight = total_distance(fit))
})

write_json(list(
  people = people, tied = tied, orders = orders, matchings = matchings,
  propensity = list(all = att$distance,
                    numeric = run(focal ~ age + income, people, NULL)$distance,
                    categorical = run(focal ~ region + factor(track), people, NULL)$distance),
  weights = list(att = att$weights, ate = ate$weights),
  before = list(att = balance(summary(att)$sum.all), ate = balance(summary(ate)$sum.all)),
  after = list(att = balance(summary(att)$sum.matched), ate = balance(summary(ate)$sum.matched),
               overlap = balance(summary(overlap)$sum.matched)),
  versions = lapply(c(R = "base", MatchIt = "MatchIt", optmatch = "optmatch"),
                    function(p) as.character(packageVersion(p)))
), "matchit.json", dataframe = "columns", auto_unbox = TRUE, digits = I(13), na = "null")

# Score and refit tests, terms by period, level differences, sandwich errors, cross-validation and double lift.
# To write selection.json again:  python -m tests.references.write selection
library(sandwich)
arguments <- commandArgs(trailingOnly = TRUE)
book <- read.csv(file.path(arguments[1], "large.csv"))[1:6000, ]
row <- seq_len(nrow(book)) - 1
book <- transform(
  book, band = cut(age, c(-Inf, 30, 50, Inf), right = FALSE), year = factor(row %% 3), policy = row %/% 4, fold = row %% 5,
  claimed = claims > 0, size = amount / claims, cost = amount / years
)
close <- glm.control(1e-13, 200)
fitters <- list(
  poisson = function(f, d) glm(update(f, claims ~ . + offset(log(years))), poisson, d, control = close),
  negative_binomial = function(f, d) {
    glm(update(f, claims ~ . + offset(log(years))), MASS::negative.binomial(1 / 0.4), d, control = close)
  },
  gamma = function(f, d) glm(update(f, size ~ .), Gamma("log"), d[d$claims > 0, ], weights = claims, control = close),
  lognormal = function(f, d) glm(update(f, log(size) ~ .), gaussian, d[d$claims > 0, ], weights = claims),
  tweedie = function(f, d) glm(update(f, cost ~ .), statmod::tweedie(1.5, 0), d, weights = years, control = close),
  binomial = function(f, d) glm(update(f, claimed ~ .), binomial, d, control = close)
)
describe <- function(name) {
  fit <- function(f) fitters[[name]](f, book)
  fixed <- name %in% c("poisson", "negative_binomial", "binomial")
  test <- function(small, large) {
    found <- if (fixed) anova(small, large, test = "Chisq", dispersion = 1) else anova(small, large, test = "F")
    list(fall = found$Deviance[2], df = found$Df[2], p = found[2, ncol(found)])
  }
  addition <- function(small, large) c(test(small, large), rao = anova(small, large, test = "Rao")$Rao[2])
  main <- fit(~ zone + band + value)
  apart <- fit(~ year + year:zone + band + value)
  covariance <- vcov(main, dispersion = if (fixed) 1)
  difference <- c(0, -1, 1, 0, 0, 0, 0)
  z <- sum(difference * coef(main)) / sqrt(drop(difference %*% covariance %*% difference))
  list(
    column = addition(main, fit(~ zone + band + value + factor(discount))),
    pair = test(main, fit(~ zone * band + value)),
    pair_alone = addition(fit(~ zone + band), fit(~ zone * band)),
    by_year = test(fit(~ year + zone + band + value), apart),
    zone_d_in_last_year = unname(coef(summary(apart, dispersion = if (fixed) 1))["year2:zoned", 1:2]),
    b_against_c = if (fixed) 2 * pnorm(-abs(z)) else 2 * pt(-abs(z), main$df.residual),
    robust = unname(sqrt(diag(vcovHC(main, type = "HC0")))),
    clustered = unname(sqrt(diag(vcovCL(main, cluster = main$data$policy, type = "HC0"))))
  )
}
folds <- sapply(0:4, function(k) {
  held <- book[book$fold == k, ]
  seen <- range(book$value[book$fold != k])  # A curve is flat beyond the values that it was fitted on.
  held$value <- pmin(pmax(held$value, seen[1]), seen[2])
  mean <- predict(fitters$poisson(~ zone + band + value, book[book$fold != k, ]), held, type = "response")
  sum(poisson()$dev.resids(held$claims, mean, 1)) / sum(held$years)
})
rates <- sapply(c(~zone, ~ zone + band + value), function(f) fitted(fitters$poisson(f, book)) / book$years)
pool <- signif(rates[, 2] / rates[, 1], 11)
running <- function(x) c(0, cumsum(tapply(x, pool, sum)))
edges <- approx(running(book$years) / sum(book$years), running(book$claims), 0:10 / 10, rule = 2)$y
jsonlite::write_json(list(
  families = sapply(names(fitters), describe, simplify = FALSE),
  folds = folds, fold_error = sd(folds) / sqrt(5), double_lift_actual = diff(edges) / (sum(book$years) / 10)
), arguments[2], auto_unbox = TRUE, digits = NA, pretty = TRUE)

# Residuals, influence, variance inflation, intervals, profiles and classification, by R.
# To write diagnostics.json again:  python -m tests.references.write diagnostics
library(statmod)
arguments <- commandArgs(trailingOnly = TRUE)
book <- read.csv(file.path(arguments[1], "large.csv"))[1:2000, ]
book <- transform(book, band = cut(age, c(-Inf, 30, 50, Inf), right = FALSE), size = amount / claims, trials = claims + prior)
paid <- subset(book, claims > 0)
close <- glm.control(1e-14, 200)
first <- function(x) unname(head(x, 25))
normal <- function(lower, upper = lower) list(lower = first(qnorm(pmax(lower, 1e-300))), upper = first(qnorm(upper)))

describe <- function(fit, quantile) list(
  deviance = first(resid(fit)), pearson = first(resid(fit, "pearson")), standardised = first(rstandard(fit)),
  leverage = first(hatvalues(fit)), cooks = first(cooks.distance(fit)), quantile = quantile,
  top = as.integer(names(sort(-cooks.distance(fit)))[1:5]), gvif = unname(car::vif(fit)[, 1])
)
counts <- glm(claims ~ zone + band + value + offset(log(years)), poisson, book, control = close)
spread <- MASS::glm.nb(claims ~ zone + band + value + offset(log(years)), book, control = glm.control(1e-12, 100))
events <- glm(cbind(claims, prior) ~ zone + band + value, binomial, book, control = close)
severity <- function(family) glm(size ~ zone + band + value, family, paid, weights = claims, control = close, mustart = rep(mean(size), length(size)))
amounts <- severity(Gamma("identity"))
skewed <- severity(inverse.gaussian("log"))
logs <- lm(log(size) ~ zone + band + value, paid, weights = claims)

premium <- function(power) glm(amount / years ~ zone + band + value, tweedie(power, 0), book, weights = years, control = close)
compound <- function(fit, power, dispersion, of) {
  phi <- dispersion / book$years
  claims <- fitted(fit)^(2 - power) / (phi * (2 - power))
  scale <- phi * (power - 1) * fitted(fit)^(power - 1)
  sums <- rowSums(sapply(1:60, function(n) dpois(n, claims) * of(fit$y, n * (2 - power) / (power - 1), scale = scale)))
  list(none = exp(-claims), some = ifelse(fit$y > 0, sums, 0))
}
likeliest <- function(fit, power) optimize(function(log_dispersion) {
  found <- compound(fit, power, exp(log_dispersion), dgamma)
  sum(log(ifelse(fit$y > 0, found$some, found$none)))
}, log(summary(fit)$dispersion) + c(-1.5, 1), maximum = TRUE, tol = 1e-7)
cost <- premium(1.5)
below <- compound(cost, 1.5, exp(likeliest(cost, 1.5)$maximum), pgamma)
profile <- function(power) likeliest(premium(power), power)$objective
peak <- optimize(profile, c(1.2, 1.7), maximum = TRUE, tol = 1e-5)
end <- function(range) uniroot(function(power) peak$objective - profile(power) - qchisq(0.95, 1) / 2, range, tol = 1e-5)$root

box <- MASS::boxcox(amount ~ zone + band + value, data = paid, lambda = seq(-1, 1, 1e-4), plotit = FALSE, interp = FALSE)
by_discount <- function(x) unname(tapply(x, book$discount, sum))
outcome <- c(rep(1, sum(book$claims)), rep(0, sum(book$prior)))
tied <- glm(cbind(claims, prior) ~ zone + band, binomial, book, control = close)
chance <- signif(c(rep(fitted(tied), book$claims), rep(fitted(tied), book$prior)), 10)
roc <- pROC::roc(outcome, chance, direction = "<", quiet = TRUE)
zone_b <- subset(paid, zone == "b")
flat <- glm(size ~ 1, Gamma("log"), paid, weights = claims, control = close)
shape <- sum(zone_b$claims) / summary(flat)$dispersion

jsonlite::write_json(list(
  families = list(
    poisson = describe(counts, normal(ppois(book$claims - 1, fitted(counts)), ppois(book$claims, fitted(counts)))),
    negative_binomial = describe(spread, normal(pnbinom(book$claims - 1, spread$theta, mu = fitted(spread)), pnbinom(book$claims, spread$theta, mu = fitted(spread)))),
    binomial = describe(events, normal(pbinom(book$claims - 1, book$trials, fitted(events)), pbinom(book$claims, book$trials, fitted(events)))),
    gamma = describe(amounts, normal(pnorm(qres.gamma(amounts)))),
    inverse_gaussian = describe(skewed, normal(pinvgauss(paid$size, fitted(skewed), dispersion = summary(skewed)$dispersion / paid$claims))),
    lognormal = describe(glm(log(size) ~ zone + band + value, gaussian, paid, weights = claims), normal(pnorm(resid(logs, "pearson") / sigma(logs)))),
    tweedie = describe(cost, normal(ifelse(cost$y > 0, below$none + below$some, 0), below$none + below$some))
  ),
  residuals_by_discount = list(mean = unname(tapply(resid(counts, "pearson"), book$discount, mean)),
    p_value = anova(lm(resid(counts, "pearson") ~ factor(book$discount)))[1, 5]),
  normality = ks.test(qres.gamma(amounts), "pnorm", exact = FALSE)$p.value,
  poisson_limits = t(mapply(function(x, t) poisson.test(x, t)$conf.int, by_discount(book$claims), by_discount(fitted(counts)))),
  binomial_limits = binom.test(sum(book$claims[book$zone == "b"]), sum(book$trials[book$zone == "b"]))$conf.int / (sum(book$claims) / sum(book$trials)),
  gamma_limits = weighted.mean(zone_b$size, zone_b$claims) / fitted(flat)[[1]] / qgamma(c(0.975, 0.025), shape, shape),
  power = c(peak$maximum, end(c(1.2, peak$maximum)), end(c(peak$maximum, 1.7))),
  box_cox = c(box$x[which.max(box$y)], range(box$x[box$y > max(box$y) - qchisq(0.95, 1) / 2])), box_cox_peak = max(box$y),
  classification = c(list(auc = as.numeric(roc$auc)), pROC::coords(roc, 0.2, input = "threshold", ret = c("sensitivity", "specificity", "precision")))
), arguments[2], auto_unbox = TRUE, digits = I(10))

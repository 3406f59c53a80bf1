# Curves, interactions, fixed levels and the further families and links, by stock R.
# To write families.json again:  python -m tests.references.write families
library(splines)
arguments <- commandArgs(trailingOnly = TRUE)
book <- read.csv(file.path(arguments[1], "large.csv"))[1:3000, ]
book <- transform(book, band = cut(age, c(-Inf, 30, 50, Inf), right = FALSE), claimed = claims > 0, size = amount / claims)
paid <- subset(book, claims > 0)
close <- glm.control(1e-14, 200)

describe <- function(fit, rate, aic = AIC(fit)) list(
  deviance = deviance(fit), parameters = fit$rank, rates = unname(head(rate, 20)), aic = aic,
  zone_b = unname(coef(summary(fit))["zoneb", 1:2])
)
frequency <- function(terms, extra = 0) {
  book$known <- log(book$years) + extra
  fit <- glm(reformulate(c(terms, "offset(known)"), "claims"), poisson, book, control = close)
  describe(fit, fitted(fit) / book$years)
}
severity <- function(family) {
  fit <- glm(size ~ zone + band, family, paid, weights = claims, control = close, mustart = rep(mean(size), length(size)))
  describe(fit, fitted(fit), NULL)
}
binary <- function(link) {
  fit <- glm(claimed ~ zone + band, binomial(link), book, control = close, mustart = rep(0.3, nrow(book)))
  describe(fit, fitted(fit))
}
counts <- MASS::glm.nb(claims ~ zone + band + offset(log(years)), book, control = glm.control(1e-12, 100))
plain <- glm(claims ~ zone + band + offset(log(years)), poisson, book, control = close)
logs <- lm(log(size) ~ zone + band, paid, weights = claims)
squares <- lm(size ~ zone + band, paid, weights = claims)
book$held <- book$zone
book$held[book$zone == "d"] <- "a"
fixed <- glm(claims ~ zone + offset(known), poisson, transform(book, known = log(years) + log(1.5) * (zone == "d"), zone = held), control = close)
grouped <- glm(claims ~ I(zone %in% c("b", "d")) + I(zone == "c") + band + offset(log(years)), poisson, book, control = close)

jsonlite::write_json(list(
  polynomial = frequency(c("zone", "poly(value, 4)")),
  spline = frequency(c("zone", "ns(age, knots = c(35, 50), Boundary.knots = c(25, 70))")),
  log_spline = frequency(c("zone", "ns(log(value), knots = log(10), Boundary.knots = log(c(3, 25)))")),
  piecewise = frequency(c("zone", "age", "pmax(age - 30, 0)", "pmax(age - 55, 0)")),
  factor_by_bands = frequency("zone * band"),
  factor_by_spline = frequency("zone * ns(age, knots = 45, Boundary.knots = c(18, 79))"),
  factor_by_line = frequency("zone * I(value - 10)"),
  fixed = describe(fixed, fitted(fixed) / book$years),
  negative_binomial = describe(counts, fitted(counts) / book$years),
  gamma_identity = severity(Gamma("identity")), gamma_reciprocal = severity(Gamma("inverse")),
  inverse_gaussian = severity(inverse.gaussian("log")), gaussian_log = severity(gaussian("log")),
  gaussian = describe(squares, fitted(squares)),
  lognormal = describe(logs, exp(fitted(logs)) * weighted.mean(exp(resid(logs)), paid$claims), AIC(logs) + 2 * sum(log(paid$size))),
  logit = binary("logit"), binomial_log = binary("log"),
  alpha = 1 / counts$theta, likelihood_ratio = 2 * as.numeric(logLik(counts) - logLik(plain)),
  grouping_p_value = anova(grouped, plain, test = "Chisq")[2, 5]
), arguments[2], auto_unbox = TRUE, digits = NA, null = "null", pretty = TRUE)

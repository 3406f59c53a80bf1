# Coefficients, deviance tables, likelihoods, lift and the Cameron-Trivedi test, by stock R.
# To write glm.json again:  python -m tests.references.write glm
library(statmod)
arguments <- commandArgs(trailingOnly = TRUE)
read_book <- function(name) {
  book <- read.csv(file.path(arguments[1], paste0(name, ".csv")))
  transform(book, band = cut(age, c(-Inf, 30, 50, Inf), right = FALSE), value = value - 10)
}

# At the maximum-likelihood dispersion, which logLik() does not use.
most_likely <- function(density, guess) {
  total <- function(log_dispersion) sum(density(exp(log_dispersion)))
  grid <- log(guess) + seq(-2, 4, 0.5)
  best <- grid[which.max(sapply(grid, total))]
  optimize(total, best + c(-0.5, 0.5), maximum = TRUE, tol = 1e-8)$objective
}

# Tweedie's density from its definition: a Poisson number of Gamma amounts.
tweedie_density <- function(y, mu, phi, power) {
  claims <- mu^(2 - power) / (phi * (2 - power))
  density <- -claims
  paid <- y > 0
  scale <- (phi * (power - 1) * mu^(power - 1))[paid]
  most <- ceiling(30 + 2 * max(y^(2 - power) / (phi * (2 - power))))
  total <- -Inf
  for (n in seq_len(min(most, 400))) {
    term <- dpois(n, claims[paid], log = TRUE) + dgamma(y[paid], n * (2 - power) / (power - 1), scale = scale, log = TRUE)
    total <- pmax(total, term) + log1p(exp(-abs(total - term)))
  }
  density[paid] <- total
  density
}

ranked <- function(rate, exposure, actual) {
  pools <- rowsum(cbind(exposure, actual), signif(rate, 11))
  x <- c(0, cumsum(pools[, 1])) / sum(exposure)
  y <- c(0, cumsum(pools[, 2]))
  list(
    gini = 1 - sum(diff(x) * (head(y, -1) + tail(y, -1))) / sum(actual),
    lift = diff(approx(x, y, 0:10 / 10, rule = 2)$y) / (sum(exposure) / 10)
  )
}

# glm.fit() can diverge for a power near 2, so it starts where damped Newton steps end.
started_well <- function(power) {
  function(x, y, weights, offset, family, control, ...) {
    beta <- c(log(weighted.mean(y, weights)), rep(0, ncol(x) - 1))
    for (iteration in 1:40) {
      mu <- drop(exp(x %*% beta + offset))
      scale <- weights * mu^(1 - power)
      step <- solve(crossprod(x, x * scale * ((2 - power) * mu + (power - 1) * y)), crossprod(x, scale * (y - mu)))
      beta <- beta + drop(step) / max(1, abs(x %*% step))
      if (max(abs(step)) < 1e-13) break
    }
    glm.fit(x, y, weights, start = beta, offset = offset, family = family, control = control)
  }
}

reference <- function(book, family, power = NA) {
  counts <- family %in% c("poisson", "quasi_poisson")
  if (family == "gamma") book <- book[book$claims > 0, ]
  book$volume <- if (family == "gamma") book$claims else book$years
  control <- glm.control(1e-14, 200)
  model <- if (counts) {
    chosen <- if (family == "poisson") poisson() else quasipoisson()
    glm(claims ~ zone + band + value + offset(log(years * discount)), chosen, book, control = control)
  } else {
    chosen <- if (family == "gamma") Gamma("log") else tweedie(power, 0)
    glm(amount / volume ~ zone + band + value + offset(log(discount)), chosen, book,
      weights = volume, control = control, method = started_well(if (family == "gamma") 2 else power))
  }
  y <- model$y
  mu <- fitted(model)
  dispersion <- summary(model)$dispersion
  sequential <- anova(model, test = if (family == "poisson") "Chisq" else "F")[-1, ]
  without <- list(update(model, ~ . - zone), update(model, ~ . - band), update(model, ~ . - value))
  df <- sapply(without, df.residual) - model$df.residual
  change <- sapply(without, deviance) - deviance(model)
  found <- list(
    coefficients = unname(coef(summary(model))), deviance = deviance(model), null_deviance = model$null.deviance,
    dispersion = dispersion, df_residual = model$df.residual,
    sequential = cbind(sequential$Df, sequential$Deviance, sequential[[ncol(sequential)]]),
    # drop1() would scale its F by the deviance, where anova() uses Pearson's dispersion.
    drop_one = cbind(df, change, pf(change / df / dispersion, df,
      if (family == "poisson") Inf else model$df.residual, lower.tail = FALSE)),
    log_likelihood = switch(family,
      poisson = as.numeric(logLik(model)),
      quasi_poisson = NA,
      gamma = most_likely(function(phi) dgamma(y, book$volume / phi, book$volume / phi / mu, log = TRUE), dispersion),
      tweedie = most_likely(function(phi) tweedie_density(y, mu, phi / book$volume, power), dispersion)
    )
  )
  if (counts) {
    found$cameron_trivedi_t <- coef(summary(lm(I(((y - mu)^2 - y) / mu) ~ 0 + mu)))[3]
    c(found, ranked(mu / book$years, book$years, y))
  } else {
    c(found, ranked(mu, book$volume, book$amount))
  }
}

cases <- function(book) {
  list(
    poisson = reference(book, "poisson"), quasi_poisson = reference(book, "quasi_poisson"),
    gamma = reference(book, "gamma"), "tweedie 1.05" = reference(book, "tweedie", 1.05),
    "tweedie 1.5" = reference(book, "tweedie", 1.5), "tweedie 1.95" = reference(book, "tweedie", 1.95)
  )
}
numbers <- list(small = cases(read_book("small")), large = cases(read_book("large")))
jsonlite::write_json(numbers, arguments[2], auto_unbox = TRUE, digits = I(12), na = "null", pretty = TRUE)

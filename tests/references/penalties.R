# Elastic net for Poisson, Gamma, Tweedie and binomial by glmnet, and a random-effect shrinkage by mgcv.
# To write penalties.json again:  python -m tests.references.write penalties
library(glmnet)
arguments <- commandArgs(trailingOnly = TRUE)
book <- read.csv(file.path(arguments[1], "large.csv"))[1:3000, ]
book$band <- cut(book$age, c(-Inf, 30, 50, Inf), right = FALSE)
glmnet.control(epsnr = 1e-13, mxitnr = 200)

net <- function(rows, y, w, family, alpha, lambda, x = NULL) {
  spread <- sqrt(weighted.mean((rows$value - weighted.mean(rows$value, w))^2, w))
  if (is.null(x)) x <- model.matrix(~ zone + band + I(value / spread), rows)[, -1]
  fit <- glmnet(x, y, family, w, alpha = alpha, lambda = lambda * c(10, 3, 1), standardize = FALSE, thresh = 1e-16)
  list(alpha = alpha, lambda = lambda, rates = unname(head(predict(fit, x, type = "response")[, 3], 30)))
}
paid <- subset(book, claims > 0)
steps <- sapply(c(25, 30, 35, 40, 50, 60, 70), function(cut) book$age >= cut) + 0
book$group <- factor(book$age)
shrunk <- mgcv::gam(claims ~ zone + s(group, bs = "re") + offset(log(years)), poisson, book, method = "REML")

jsonlite::write_json(list(
  poisson = net(book, book$claims / book$years, book$years, quasipoisson(), 0.7, 0.01),
  gamma = net(paid, paid$amount / paid$claims, paid$claims, Gamma("log"), 1, 0.01),
  tweedie = net(book, book$amount / book$years, book$years, statmod::tweedie(1.5, 0), 0.5, 0.4),
  binomial = net(book, as.numeric(book$claims > 0), rep(1, nrow(book)), binomial(), 0, 0.02),
  fused = net(book, book$claims / book$years, book$years, quasipoisson(), 1, 0.004, steps),
  credibility = list(spread = 1 / sqrt(shrunk$sp[[1]] / shrunk$smooth[[1]]$S.scale), rates = unname(head(fitted(shrunk) / book$years, 30)))
), arguments[2], auto_unbox = TRUE, digits = NA, pretty = TRUE)

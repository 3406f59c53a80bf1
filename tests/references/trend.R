# Trend lines, smoothing, ARIMA and the tests of a series, on R's own Seatbelts and LakeHuron data.
# To write trend.json again:  python -m tests.references.write trend
belts <- data.frame(month = format(seq(as.Date("1969-01-01"), by = "month", length.out = 192)),
                    drivers = as.numeric(Seatbelts[, "drivers"]), kms = as.numeric(Seatbelts[, "kms"]))
d <- transform(belts, rate = drivers / kms, t = (0:191) / 12, season = factor(0:191 %% 12))
y <- ts(log(d$rate), frequency = 12)

span <- function(n, weighted) {
  rows <- tail(d, n)
  w <- if (weighted) rows$kms else rep(1, n)
  seasonal <- n >= 16
  if (!seasonal) rows$rate <- rows$rate / exp(tail(predict(lm(log(rate) ~ t + season, d), type = "terms")[, "season"], n))
  e <- lm(if (seasonal) log(rate) ~ t + season else log(rate) ~ t, rows, weights = w)
  l <- lm(if (seasonal) rate ~ t + C(season, sum) else rate ~ t, rows, weights = w)
  list(exponential = expm1(coef(e)[["t"]]), lower = expm1(confint(e)["t", 1]), exponential_r_squared = summary(e)$r.squared,
       linear = coef(l)[["t"]] / (coef(l)[[1]] + coef(l)[["t"]] * max(rows$t)))
}
bands <- function(p) exp(cbind(c(p$pred), c(p$pred - qnorm(.975) * p$se), c(p$pred + qnorm(.975) * p$se)))
line <- lm(log(rate) ~ t + season, d, weights = kms)
future <- data.frame(t = (192:203) / 12, season = factor(0:11))
airline <- arima(y, c(0, 1, 1), c(0, 1, 1))
holed <- replace(y, c(100, 101, 190), NA)

lake <- log(c(LakeHuron))
differences <- as.numeric(tseries::adf.test(lake)$p.value > 0.05)
orders <- subset(expand.grid(p = 0:2, d = differences, q = 0:2), p + q <= 3)
aic <- apply(orders, 1, function(order) arima(100 * lake, order, xreg = seq_along(lake), method = "ML")$aic)

jsonlite::write_json(list(
  belts = belts,
  lake = list(level = c(LakeHuron), order = unname(unlist(orders[which.min(aic), ]))),
  weighted = lapply(c(8, 12, 16, 20, 192), span, TRUE),
  unweighted = lapply(c(8, 12, 16, 20, 192), span, FALSE),
  line = unname(exp(predict(line, future, interval = "prediction", weights = mean(tail(d$kms, 12))))),
  simple = unname(exp(predict(HoltWinters(y, beta = FALSE, gamma = FALSE), 12, TRUE))[, c(1, 3, 2)]),
  holt = exp(c(predict(arima(y, c(0, 1, 1), xreg = 1:192), 12, newxreg = 193:204)$pred)),
  # Holt-Winters whose slope and seasons stay still is this ARIMA.
  holt_winters = bands(predict(arima(y, c(0, 1, 1), xreg = model.matrix(~ t + season, d)[, -1]), 12,
                               newxreg = model.matrix(~ t + season, future)[, -1])),
  airline = bands(predict(airline, 12)),
  holed = bands(predict(arima(holed, c(1, 1, 0), xreg = 1:192), 12, newxreg = 193:204)),
  acf = c(acf(diff(y), 24, plot = FALSE)$acf)[-1],
  pacf = c(pacf(diff(y), 24, plot = FALSE)$acf),
  adf = unname(tseries::adf.test(diff(y, 12))$statistic),
  ljung_box = unname(Box.test(weighted.residuals(line), 24, "Ljung-Box")$statistic),
  airline_p = Box.test(residuals(airline)[-(1:13)], 24, "Ljung-Box", fitdf = 2)$p.value
), commandArgs(trailingOnly = TRUE)[2], auto_unbox = TRUE, digits = NA)

# The trails of step(). To write stepwise.json again:  python -m tests.references.write stepwise
arguments <- commandArgs(trailingOnly = TRUE)
book <- read.csv(file.path(arguments[1], "large.csv"))[1:2500, ]
book <- transform(
  book, age = cut(age, c(-Inf, 30, 50, Inf), right = FALSE), discount = factor(discount), prior = factor(prior)
)
trail <- function(start, direction, k = 2) {
  model <- glm(update(start, claims ~ . + offset(log(years))), poisson, book)
  scope <- update(formula(model), ~ . + zone + discount + prior)
  steps <- step(model, list(lower = ~ offset(log(years)), upper = scope), direction = direction, k = k, trace = 0)$anova
  list(moves = I(as.character(steps$Step)[-1]), values = I(steps$AIC))
}
jsonlite::write_json(list(
  forward = trail(~ age + value, "forward"),
  backward = trail(~ age + value + zone + prior + age:prior, "backward"),
  both = trail(~ age + value + prior + age:prior, "both"),
  bic = trail(~ age + value + prior + age:prior, "both", log(nrow(book)))
), arguments[2], auto_unbox = TRUE, digits = NA, pretty = TRUE)

# Hierarchical clustering by hclust, and principal components by prcomp.
# To write segments.json again:  python -m tests.references.write segments
arguments <- commandArgs(trailingOnly = TRUE)
book <- read.csv(file.path(arguments[1], "small.csv"))
distances <- dist(book[1:40, c("value", "years")])
trees <- lapply(c(ward = "ward.D2", complete = "complete", average = "average", single = "single"), function(method) {
  tree <- hclust(distances, method)
  list(heights = tree$height, groups = unname(cutree(tree, 5)))
})
found <- prcomp(book[1:200, c("age", "value", "years", "discount")], scale. = TRUE)

jsonlite::write_json(list(
  trees = trees,
  variances = found$sdev^2,
  loadings = unname(t(found$rotation)),
  scores = unname(predict(found, book[201:205, ]))
), arguments[2], auto_unbox = TRUE, digits = NA)

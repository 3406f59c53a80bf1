# Rscript make.R. The workbooks beside it are REPORT in test_formats.py, saved by LibreOffice.
policies <- data.frame(
  code = c("007", "012", ""), zone = c("Zürich", "NA", "Bern"), premium = c(1.234, NA, 300),
  cover = as.Date(c("2024-01-31", "1959-12-31", NA)),
  logged = as.POSIXct(c("2024-01-31 23:59:00", "1959-12-31 12:00:00", NA), tz = "UTC"),
  compact = structure(c(23406, 0, NA), format.sas = "YYMMDDN8"),
  start_date = c(23406, 23407, NA)
)
haven::write_sas(policies, "policies.sas7bdat")

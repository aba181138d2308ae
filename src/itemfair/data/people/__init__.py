"""Who is analysed: groups, filters, covariates and the survey design."""

library(testthat)
library(slabnet)

test_check("slabnet")

# Usage: Rscript rmcfs.R TABLE.csv SUBSETS. Prints the seconds for one tree, on one thread.
options(java.parameters = "-Xmx8g")
suppressMessages(library(rmcfs))
# It cannot parse the version of some recent Java builds.
assignInNamespace("get.JavaVersion", function() 11, "rmcfs")
arguments <- commandArgs(trailingOnly = TRUE)
table <- as.data.frame(data.table::fread(arguments[1]))
table$class <- as.factor(table$class)

seconds <- function(n_subsets) {
  system.time(capture.output(mcfs(
    class ~ ., table, projections = n_subsets, cutoffMethod = "mean", cutoffPermutations = 0,
    finalCV = FALSE, finalRuleset = FALSE, mode = 1, threadsNumber = 1, seed = 0
  )))[["elapsed"]]
}

# The difference of two runs leaves out starting Java and handing it the table.
n_subsets <- as.integer(arguments[2])
invisible(seconds(n_subsets))
cat("\n", (seconds(3 * n_subsets) - seconds(n_subsets)) / (2 * n_subsets * 5), "\n")

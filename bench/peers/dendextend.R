# Usage: Rscript dendextend.R TASK A.csv B.csv, with SciPy linkages. Prints seconds, then the result.
suppressMessages(library(dendextend))
arguments <- commandArgs(trailingOnly = TRUE)

read_tree <- function(path) {
  linkage <- as.matrix(read.csv(path, header = FALSE))
  n <- nrow(linkage) + 1
  nodes <- unname(linkage[, 1:2])
  merge <- ifelse(nodes < n, -(nodes + 1), nodes - n + 1)
  leaves <- function(node) if (node < 0) -node else c(leaves(merge[node, 1]), leaves(merge[node, 2]))
  tree <- list(merge = merge, height = unname(linkage[, 3]), order = leaves(n - 1), labels = paste0("x", 1:n))
  as.dendrogram(structure(tree, class = "hclust"))
}

a <- read_tree(arguments[2])
b <- read_tree(arguments[3])
seconds <- system.time(result <- switch(arguments[1],
  Bk = unlist(Bk(a, b)),
  gamma = cor_bakers_gamma(a, b),
  untangle = untangle(a, b, method = "step2side")
))[["elapsed"]]
if (arguments[1] == "untangle") result <- entanglement(result)
cat(seconds, sprintf("%.15g", result), "\n")

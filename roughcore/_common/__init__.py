"""What all methods share: results, the greedy search, threads and progress."""

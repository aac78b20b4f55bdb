"""Self-contained HTML pages: the answer, then the evidence, then how to repeat it."""

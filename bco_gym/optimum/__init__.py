"""The best tilts against two-point gradient descent on a ball, by dynamic programming."""

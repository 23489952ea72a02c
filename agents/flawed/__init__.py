"""The opponents of the RL benchmark. Each is Algorithm 1 with one part done badly."""

def step_size(gain, mu, t):
    return gain / (mu * t)

"""The built-in attacks, one a file. Installed as `bco_gym.adversaries`."""

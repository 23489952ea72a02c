"""`train`: train a policy for either seat."""

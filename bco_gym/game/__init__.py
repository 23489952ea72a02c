"""The rules, the regret accounts, and the loop that seats two players at them."""

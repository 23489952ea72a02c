"""The rules, the regret accounts, and the loop in which two players take turns."""

"""FROZEN: the fitting that `forecast`, `gambler` and the `bend` of `phases` do for themselves.

A stored result holds only the names of these attacks, so each replay fits them again. Any change
to a number, a draw or the order of a sum in this folder changes stored episodes. The search stores
the predictor that it gets here as data, so a better fit for it belongs in a file of its own.
"""

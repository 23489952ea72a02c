"""`reproduce`: test the paper's claims, and those about the project's own bound."""

"""`tail`: estimate how rarely regret passes a threshold."""

"""What an agent sees and does, and the saved policies and outside models that act."""

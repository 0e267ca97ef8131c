"""How accurate a trained model is, and what training takes."""

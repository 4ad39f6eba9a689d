"""Fast, repeatable topic models and search by meaning."""

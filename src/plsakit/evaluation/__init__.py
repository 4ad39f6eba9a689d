"""How good topics and rankings are, and how many topics to ask for."""

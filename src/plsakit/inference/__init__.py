"""EM: its one loop, the ways of choosing β, folding in and held-out scoring. Nothing here imports scikit-learn."""

"""Heads: modules that map a sequence of features and a state to features and a state."""

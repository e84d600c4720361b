"""Autoregressive sequence models."""

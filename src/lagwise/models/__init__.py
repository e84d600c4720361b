"""Networks, objectives, baselines and the rollout that they share."""

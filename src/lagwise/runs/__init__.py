"""Training, prediction and comparison as functions, and the folder that a run leaves."""

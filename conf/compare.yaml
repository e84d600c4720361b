# Rank every run under a folder on validation, and write leaderboard.csv there.
dir: outputs

"""The backtest, its metrics, its intervals and its verdict."""

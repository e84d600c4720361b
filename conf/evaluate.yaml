# Backtest a saved run on rows that it has not seen. What is null comes from the run.
run: null  # a run or sweep folder; by default the newest run under outputs/
out: null  # a folder for the results; by default a new one under outputs/
trust: false  # true allows a run whose head is not part of lagwise
data:
  path: null
  time: null
  series: null
  target: null
  decimal: null
  date_format: null
  encoding: null

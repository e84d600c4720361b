# Forecast from the end of a file with a saved run. What is null comes from the run.
run: null  # a run or sweep folder; by default the newest run under outputs/
out: null  # a CSV file for the forecast
trust: false  # true allows a run whose head is not part of lagwise
levels: null
data:
  path: null
  horizon: null
  time: null
  series: null
  target: null
  decimal: null
  date_format: null
  encoding: null

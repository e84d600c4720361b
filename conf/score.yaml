# The likeliest next tokens or, with a continuation, its log_probability (natural log).
run: null  # a run or sweep folder; by default the newest run under outputs/
trust: false  # true allows a run whose head is not part of lagwise
prompt: null
continuation: null
top_k: 10  # next tokens to show; out= holds them all
out: null  # a JSON file for the result

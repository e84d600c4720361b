# Continue a text: lagwise generate prompt="To be"
run: null  # a run or sweep folder; by default the newest run under outputs/
trust: false  # true allows a run whose head is not part of lagwise
prompt: null
length: 200  # tokens to add
temperature: 1.0  # 0 always takes the likeliest token
top_k: null  # draw from only so many of the likeliest tokens
top_p: null  # draw from only the likeliest tokens that together hold this probability
seed: null  # a number makes the text repeatable

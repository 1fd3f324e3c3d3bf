# @package _global_
# The steering paper's: a reply's first program is run, it has 2,000 tokens, and GSM-Hard has no hint
protocol:
  first_block: true
  gsm_hard_hint: null
model:
  max_tokens: 2000 # a preset that has a limit of its own, as for thinking, keeps it

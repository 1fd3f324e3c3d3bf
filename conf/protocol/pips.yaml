# @package _global_
# The PIPS paper's: no answer in text when synthesis fails, and the plain fit of the switch
protocol:
  fallback: false
fit:
  penalty: 1

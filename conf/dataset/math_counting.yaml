# MATH test set: Counting & Probability
defaults:
  - math

subject: Counting & Probability
sample: null

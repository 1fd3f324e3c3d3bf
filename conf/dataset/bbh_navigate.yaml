# BIG-Bench Hard: navigate
defaults:
  - bbh

tasks: navigate

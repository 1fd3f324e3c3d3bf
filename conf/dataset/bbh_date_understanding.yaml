# BIG-Bench Hard: date understanding
defaults:
  - bbh

tasks: date_understanding

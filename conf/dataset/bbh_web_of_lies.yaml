# BIG-Bench Hard: web of lies
defaults:
  - bbh

tasks: web_of_lies

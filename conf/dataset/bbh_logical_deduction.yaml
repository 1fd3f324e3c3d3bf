# BIG-Bench Hard: logical deduction seven objects
defaults:
  - bbh

tasks: logical_deduction_seven_objects

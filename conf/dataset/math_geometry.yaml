# MATH test set: Geometry
defaults:
  - math

subject: Geometry
sample: null

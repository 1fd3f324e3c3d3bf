# No loops: every first attempt stands
validations: 0
corrections: 0
k: 0
turns: 0
refinements: 0
samples: 0

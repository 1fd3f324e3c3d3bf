# Each strategy's own loop budgets
validations: null
corrections: null
k: null
turns: null
refinements: null
samples: null

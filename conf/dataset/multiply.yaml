# Generated products of whole numbers
_target_: thinkrun.pipeline.tasks.multiply.multiply
digits: [[1, 2, 4], [1, 3, 4], [1, 2, 2, 4]] # the length of each factor; one list, or several that take turns
signs: true
size: 300
data_seed: ${data_seed}
grader: number

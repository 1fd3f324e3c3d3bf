# Generated: assign lifters to boxes within a budget of steps
_target_: thinkrun.pipeline.tasks.puzzles.boxlift.boxlift
levels:
  - {boxes: 10, lifters: 3, weights: [10, 100], capacities: [40, 80]}
  - {boxes: 15, lifters: 4, weights: [20, 200], capacities: [30, 120]}
  - {boxes: 20, lifters: 5, weights: [30, 300], capacities: [40, 160]}
  - {boxes: 25, lifters: 6, weights: [40, 400], capacities: [50, 200]}
size: 300
data_seed: ${data_seed}
grader:
  _target_: thinkrun.pipeline.tasks.puzzles.boxlift.BoxLiftChecker

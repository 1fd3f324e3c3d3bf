# Generated: pass boxes through a grid to their targets
_target_: thinkrun.pipeline.tasks.puzzles.boxnet.boxnet
grids: [[1, 2], [2, 2], [2, 4]] # rows and columns
size: 300
data_seed: ${data_seed}
grader:
  _target_: thinkrun.pipeline.tasks.puzzles.boxnet.BoxNetChecker

# Generated: a path that visits some rectangles and avoids others
_target_: thinkrun.pipeline.tasks.puzzles.path_plan.path_plan
levels: [[1, 0], [1, 6], [2, 2], [2, 5], [3, 4], [4, 3]] # rectangles to visit and to avoid
size: 300
data_seed: ${data_seed}
grader:
  _target_: thinkrun.pipeline.tasks.puzzles.path_plan.PathChecker

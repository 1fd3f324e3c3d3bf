# Generated: make 24 from four numbers (all 1,362 solvable puzzles)
_target_: thinkrun.pipeline.tasks.puzzles.game24.game24
highest: 13
path: null # a CSV file with the column Puzzles, in place of generating
grader:
  _target_: thinkrun.pipeline.tasks.puzzles.game24.Game24Checker

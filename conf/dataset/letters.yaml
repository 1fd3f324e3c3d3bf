# Generated: count and locate a letter in a word
_target_: thinkrun.pipeline.tasks.puzzles.letters.letters
lengths: [[10, 15], [15, 20], [20, 25]]
size: 300
data_seed: ${data_seed}
grader:
  _target_: thinkrun.pipeline.tasks.puzzles.letters.LettersChecker

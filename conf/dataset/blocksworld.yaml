# Generated: rearrange stacks of blocks
_target_: thinkrun.pipeline.tasks.puzzles.blocksworld.blocksworld
levels: [[2, 3], [3, 3], [3, 4], [4, 3], [4, 4], [4, 5]] # blocks and stacks
size: 300
data_seed: ${data_seed}
grader:
  _target_: thinkrun.pipeline.tasks.puzzles.blocksworld.BlocksworldChecker

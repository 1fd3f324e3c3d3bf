# AIME 2025: all 30 problems
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: NVIDIA-NeMo/Skills/8b18f3992854bcb668095228a146e214c567b370/nemo_skills/dataset/aime25/test.txt
sha256: b672f9c6660b68dd42f5fc705b17405f24eaa9991c98991d63463c6b683468a8
path: ${in_data_dir:aime25}
answer_format: an integer from 0 to 999
tags: []
grader: number

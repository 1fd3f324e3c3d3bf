# AIME and HMMT of 2024 and 2025: 256 problems
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: NVIDIA-NeMo/Skills/8b18f3992854bcb668095228a146e214c567b370/nemo_skills/dataset/comp-math-24-25/test.txt
sha256: c83c51386c1bb15e26b665caf880e8158e57585bffb3579a824f93eec4c49190
path: ${in_data_dir:comp_math}
tags: [subset_for_metrics as contest]
grader: math

# @package _global_
# Text against Python as a native tool, at three reasoning efforts
defaults:
  - override /model: gpt-oss-120b
  - override /dataset: aime

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      strategy: cot,python_tool
      model.reasoning_effort: low,medium,high

# @package _global_
# IIPC against its baselines on MATH and AIME
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: math,aime
      strategy: cot,pot,cumulative_reasoning,macm,iipc

# @package _global_
# Text against code on a few small and large products, with the tiny model
defaults:
  - override /dataset: multiply

dataset:
  digits: [[1, 1], [3, 3]]
  signs: false
limit: 4
switch:
  criteria: [A program is more likely than prose to give the right answer.] # ten would be slow here

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      strategy: cot,pot,iipc,pips

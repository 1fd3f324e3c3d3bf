# @package _global_
# PIPS with and without its switch, its revisions and its symbols
defaults:
  - override /dataset: bbeh
  - override /strategy: pips

strategy:
  fallback: false
sandbox:
  timeout: 10
split: test

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      switch.rule: null,always_code
      budget.k: 30,0
      strategy.symbols: true,false

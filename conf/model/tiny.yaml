# SmolLM2-135M in this process: no key and no bill, but it only shows the machinery
defaults:
  - local

name: HuggingFaceTB/SmolLM2-135M-Instruct
max_tokens: 128
examples: true
notice: The tiny model only shows the machinery, and its scores say nothing about strategies. See `thinkrun list model`.

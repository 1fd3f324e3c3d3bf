# Any Hugging Face chat model or folder, in this process; choose it with model.name
engine: local
name: Qwen/Qwen3-4B-Instruct-2507
price: {input: 0, output: 0}
unsupported: [reasoning_effort]

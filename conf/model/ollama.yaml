# A model served by Ollama on this machine; choose it with model.name
name: qwen3:4b-instruct
api: ollama
base_url: http://localhost:11434/v1
stream: true
price: {input: 0, output: 0}
unsupported: [top_k, min_p, chat_template_kwargs]

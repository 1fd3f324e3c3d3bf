# OpenAI GPT-4.1 mini
name: gpt-4.1-mini
base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
price: {input: 0.40, output: 1.60}
max_tokens_field: max_completion_tokens

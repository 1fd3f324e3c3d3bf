# OpenAI GPT-4o mini
name: gpt-4o-mini
base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
price: {input: 0.15, output: 0.60}
max_tokens_field: max_completion_tokens

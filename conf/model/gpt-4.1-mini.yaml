# OpenAI GPT-4.1 mini, until 2027-01-14; then gpt-6-luna
name: gpt-4.1-mini
base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
stream: true
price: {input: 0.40, output: 1.60, cached_input: 0.10}
dates: {priced: 2026-12-26, retires: 2027-01-14}
successor: gpt-6-luna
max_tokens_field: max_completion_tokens

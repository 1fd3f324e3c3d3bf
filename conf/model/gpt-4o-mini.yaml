# OpenAI GPT-4o mini, until 2027-01-14; then gpt-6-luna
name: gpt-4o-mini
base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
stream: true
price: {input: 0.15, output: 0.60, cached_input: 0.075}
priority_factor: 1.67
dates: {priced: 2026-12-26, retires: 2027-01-14}
successor: gpt-6-luna
max_tokens_field: max_completion_tokens

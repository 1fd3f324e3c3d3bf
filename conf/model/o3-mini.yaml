# OpenAI o3-mini, shut down; use gpt-5.6-terra
name: o3-mini
base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
stream: true
price: {input: 1.10, output: 4.40, cached_input: 0.55}
dates: {priced: 2026-12-26, retires: 2026-10-23}
successor: gpt-5.6-terra
max_tokens_field: max_completion_tokens
max_tokens: 32000
reasoning_effort: medium
temperature: null
unsupported: [temperature, top_p]

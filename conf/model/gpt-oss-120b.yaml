# OpenAI's open gpt-oss-120b, a reasoning model, through Groq
name: openai/gpt-oss-120b
base_url: https://api.groq.com/openai/v1
api_key_env: GROQ_API_KEY
stream: true
price: {input: 0.33, output: 0.71, cached_input: 0.165}
dates: {priced: 2026-12-26}
max_tokens_field: max_completion_tokens
max_tokens: 32000
reasoning_effort: medium
temperature: null

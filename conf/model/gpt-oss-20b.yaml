# OpenAI's open gpt-oss-20b, a reasoning model, through Groq
name: openai/gpt-oss-20b
base_url: https://api.groq.com/openai/v1
api_key_env: GROQ_API_KEY
stream: true
price: {input: 0.17, output: 0.36, cached_input: 0.09}
dates: {priced: 2026-12-26}
max_tokens_field: max_completion_tokens
max_tokens: 32000
reasoning_effort: medium
temperature: null

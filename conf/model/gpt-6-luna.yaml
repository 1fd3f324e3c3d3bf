# OpenAI GPT-6 Luna, a cheap reasoning model
name: gpt-6-luna
api: responses
base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
stream: true
timeout: 2400 # it can think, or wait in the flex tier's queue, without a word
price: {input: 0.10, output: 0.50, cached_input: 0.01, cache_write: 0.125}
long_prompt: {above: 272000, input: 2, output: 1.5}
dates: {priced: 2026-12-26}
max_tokens_field: max_completion_tokens
max_tokens: 32000
reasoning_effort: medium
temperature: null
unsupported: [temperature, top_p, stop]

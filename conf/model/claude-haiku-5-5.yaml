# Anthropic Claude Haiku 5.5, a reasoning model
name: claude-haiku-5-5
api: anthropic
base_url: https://api.anthropic.com/v1
api_key_env: ANTHROPIC_API_KEY
stream: true
price: {input: 0.10, output: 0.50, cached_input: 0.01, cache_write: 0.125}
long_prompt: {above: 100000, input: 5, output: 5}
dates: {priced: 2026-12-26}
max_tokens: 32000
reasoning_effort: medium
temperature: null
unsupported: [temperature, top_p, top_k, seed, presence_penalty, frequency_penalty]

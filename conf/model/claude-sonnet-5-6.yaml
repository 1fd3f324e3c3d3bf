# Anthropic Claude Sonnet 5.6, a reasoning model that always thinks
name: claude-sonnet-5-6
api: anthropic
base_url: https://api.anthropic.com/v1
api_key_env: ANTHROPIC_API_KEY
stream: true
price: {input: 2.00, output: 10.00, cached_input: 0.10, cache_write: 2.50}
dates: {priced: 2026-12-31}
max_tokens: 32000
reasoning_effort: medium
temperature: null
unsupported: [temperature, top_p, top_k, seed, presence_penalty, frequency_penalty, reasoning_effort=none]

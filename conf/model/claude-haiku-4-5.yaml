# Anthropic Claude Haiku 4.5, through chat completions, which give no thinking and cache no prompt
name: claude-haiku-4-5
base_url: https://api.anthropic.com/v1
api_key_env: ANTHROPIC_API_KEY
stream: true
price: {input: 1.00, output: 5.00, cached_input: 0.10, cache_write: 1.25}
dates: {priced: 2026-12-26}
unsupported: [reasoning_effort, seed, presence_penalty, frequency_penalty]

# Anthropic Claude Sonnet 4.6, through chat completions, which give no thinking and cache no prompt
name: claude-sonnet-4-6
base_url: https://api.anthropic.com/v1
api_key_env: ANTHROPIC_API_KEY
stream: true
price: {input: 3.00, output: 15.00, cached_input: 0.30, cache_write: 3.75}
dates: {priced: 2026-12-26}
unsupported: [reasoning_effort, seed, presence_penalty, frequency_penalty]

# Google Gemini 3.5 Flash-Lite
name: gemini-3.5-flash-lite
base_url: https://generativelanguage.googleapis.com/v1beta/openai
api_key_env: GEMINI_API_KEY
stream: true
price: {input: 0.30, output: 2.50, cached_input: 0.03}
priority_factor: 1.8
dates: {priced: 2026-12-26}
max_tokens: 32000
temperature: null
unsupported: [temperature, top_p, top_k]

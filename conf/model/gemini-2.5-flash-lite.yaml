# Google Gemini 2.5 Flash-Lite, closed to new keys; use gemini-3.5-flash-lite
name: gemini-2.5-flash-lite
base_url: https://generativelanguage.googleapis.com/v1beta/openai
api_key_env: GEMINI_API_KEY
stream: true
price: {input: 0.10, output: 0.40, cached_input: 0.01}
priority_factor: 1.8
dates: {priced: 2026-12-26}
successor: gemini-3.5-flash-lite
notice: Google has closed gemini-2.5-flash-lite to new keys. Its successor is model=gemini-3.5-flash-lite.

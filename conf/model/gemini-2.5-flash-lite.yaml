# Google Gemini 2.5 Flash-Lite
name: gemini-2.5-flash-lite
base_url: https://generativelanguage.googleapis.com/v1beta/openai
api_key_env: GEMINI_API_KEY
price: {input: 0.10, output: 0.40}

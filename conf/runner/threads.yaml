# Threads on this machine
backend: threads
